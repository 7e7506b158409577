package aio_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/aio-go/aio"
)

func TestSentinelsMatchThoseOfContext(t *testing.T) {
	wantIs(t, aio.ErrCancelled, context.Canceled)
	wantIs(t, aio.ErrTimeout, context.DeadlineExceeded)
}

func TestTimersFireByDueTimeAndThenInTheOrderSet(t *testing.T) {
	type sleeper struct{ seconds, index int }
	var woke []sleeper
	run(t, func(co *aio.Co) error {
		rng := rand.New(rand.NewPCG(1, 2))
		return co.Group(func(g *aio.Group) error {
			var tasks []*aio.Task[struct{}]
			for i := range 3000 {
				s := sleeper{1 + rng.IntN(50), i}
				tasks = append(tasks, g.Go(func(co *aio.Co) error {
					start := time.Now()
					co.Sleep(time.Duration(s.seconds) * sec)
					wantElapsed(t, start, time.Duration(s.seconds)*sec)
					woke = append(woke, s)
					return nil
				}))
			}
			co.Yield()
			for _, i := range rng.Perm(3000)[:1000] {
				tasks[i].Cancel()
			}
			return nil
		})
	})
	want(t, "woken", len(woke), 2000)
	want(t, "in order", slices.IsSortedFunc(woke, func(a, b sleeper) int {
		return slices.Compare([]int{a.seconds, a.index}, []int{b.seconds, b.index})
	}), true)
}

func TestTimerCountsFromWhenItIsSet(t *testing.T) {
	elapsed := run(t, func(co *aio.Co) error {
		time.Sleep(time.Minute) //aiovet:ignore this stands for a long computation
		co.Sleep(sec)
		return nil
	})
	want(t, "elapsed", elapsed, time.Minute+sec)
}

func TestLongestDurationDoesNotOverflow(t *testing.T) {
	run(t, func(co *aio.Co) error {
		co.Sleep(sec)
		want(t, "error", co.Timeout(time.Hour, nap(co, math.MaxInt64)), aio.ErrTimeout)
		return co.Timeout(math.MaxInt64, nap(co, time.Hour))
	})
}

func TestTimeoutInterruptsABusyLoopInRealTime(t *testing.T) {
	err := aio.Run(context.Background(), func(co *aio.Co) error {
		return co.Timeout(ms, func() error {
			for {
				co.Yield()
			}
		})
	})
	want(t, "error", err, aio.ErrTimeout)
}

func TestOnlyTheOutermostExpiredTimeoutReturns(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var nest func(n int) error
		nest = func(n int) error {
			if n == 0 {
				return hang(co)
			}
			err := co.Timeout(sec, func() error { return nest(n - 1) })
			want(t, "level that returned", n, 10_000)
			return err
		}
		want(t, "error", nest(10_000), aio.ErrTimeout)
		want(t, "Cancelling", co.Cancelling(), 0)
		return nil
	})
}

func TestWaitForReturnsAResultThatArrivesAsItTimesOut(t *testing.T) {
	run(t, func(co *aio.Co) error {
		f := aio.NewFuture[int](co)
		co.After(sec, func() { _ = f.SetResult(7) })
		got, err := aio.WaitFor(co, sec, f)
		want(t, "from a future", got, 7)
		want(t, "error", err, nil)

		got, err = aio.WaitFor(co, sec, aio.Spawn(co, refusing(8)))
		want(t, "from a task that refuses", got, 8)
		co.Sleep(sec)
		return err
	})
}

func TestShieldCanBeAwaitedAgainAndCannotBeCancelled(t *testing.T) {
	run(t, func(co *aio.Co) error {
		shielded := aio.Shield(aio.Spawn(co, func(co *aio.Co) (int, error) { return 7, nap(co, 2500*ms)() }))
		for range 2 {
			_, err := aio.WaitFor(co, sec, shielded)
			want(t, "error", err, aio.ErrTimeout)
		}
		want(t, "Cancel", shielded.Cancel(), false)
		got, err := aio.WaitFor(co, sec, shielded)
		want(t, "result", got, 7)
		return err
	})
}
