package aiosync_test

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

func queueOf(items ...int) *aiosync.Queue[int] {
	q := aiosync.NewQueue[int](aiosync.Unbounded)
	for _, v := range items {
		_ = q.TryPut(v)
	}
	return q
}

func TestSelectReturnsTheCaseThatIsReadyOrBecomesSo(t *testing.T) {
	type scene struct {
		q *aiosync.Queue[int]
		e *aiosync.Event
		f *aio.Future[int]
	}
	for name, c := range map[string]struct {
		act          func(scene)
		index, value int
		err          error
	}{
		"item":      {func(s scene) { _ = s.q.TryPut(7) }, 1, 7, nil},
		"closed":    {func(s scene) { s.q.Close() }, 1, 0, aiosync.ErrClosed},
		"set":       {func(s scene) { s.e.Set() }, 2, 0, nil},
		"result":    {func(s scene) { _ = s.f.SetResult(8) }, 3, 8, nil},
		"failure":   {func(s scene) { _ = s.f.SetError(errBoom) }, 3, 0, errBoom},
		"cancelled": {func(s scene) { s.f.Cancel() }, 3, 0, aio.ErrCancelled},
	} {
		for _, later := range []bool{false, true} {
			run(t, func(co *aio.Co) {
				s := scene{queueOf(), new(aiosync.Event), aio.NewFuture[int](co)}
				if later {
					co.After(time.Second, func() { c.act(s) })
				} else {
					c.act(s)
				}
				var v int
				i, err := aiosync.Select(co, aiosync.Case{}, aiosync.OnItem(s.q, &v), aiosync.OnSet(s.e), aiosync.OnResult(s.f, &v))
				if i != c.index || v != c.value || !errors.Is(err, c.err) {
					t.Errorf("%s: got case %d, %d and %v", name, i, v, err)
				}
			})
		}
	}
}

func TestSelectSeesAnEventThatIsClearedAtOnce(t *testing.T) {
	run(t, func(co *aio.Co) {
		var e aiosync.Event
		tasks := line(co, 2, func(co *aio.Co) { _, _ = aiosync.Select(co, aiosync.OnSet(&e)) })
		e.Set()
		e.Clear()
		settle(co)
		wantStates(t, tasks, aio.Finished, aio.Finished)
	})
}

func TestSelectTakesFromOneQueueAndLeavesTheOtherItsWakeUp(t *testing.T) {
	run(t, func(co *aio.Co) {
		a, b := queueOf(), queueOf()
		var selected, gotA, gotB int
		start(co, func(co *aio.Co) {
			_, _ = aiosync.Select(co, aiosync.OnItem(a, &selected), aiosync.OnItem(b, &selected))
		})
		start(co, func(co *aio.Co) { gotA, _ = a.Get(co) })
		start(co, func(co *aio.Co) { gotB, _ = b.Get(co) })
		_ = b.TryPut(2)
		_ = a.TryPut(1)
		settle(co)
		wantItems(t, "values", []int{selected, gotA, gotB}, 2, 1, 0)
	})
}

func TestAWakeUpPassesBetweenSelectAndGet(t *testing.T) {
	ways := []func(*aio.Co, *aiosync.Queue[int]){
		func(co *aio.Co, q *aiosync.Queue[int]) { _, _ = q.Get(co) },
		func(co *aio.Co, q *aiosync.Queue[int]) { _, _ = aiosync.Select(co, aiosync.OnItem(q, nil)) },
	}
	for _, race := range races {
		for _, first := range ways {
			for _, second := range ways {
				run(t, func(co *aio.Co) {
					q := queueOf()
					tasks := []*aio.Task[struct{}]{start(co, func(co *aio.Co) { first(co, q) }), start(co, func(co *aio.Co) { second(co, q) })}
					race(func() { _ = q.TryPut(1) }, tasks[0])
					settle(co)
					wantStates(t, tasks, aio.Cancelled, aio.Finished)
				})
			}
		}
	}
}

func TestSelectAndGetWaitInOneLine(t *testing.T) {
	run(t, func(co *aio.Co) {
		q, got := queueOf(), make([]int, 6)
		for i, selects := range []bool{false, true, true, false, false, true} {
			start(co, func(co *aio.Co) {
				if selects {
					_, _ = aiosync.Select(co, aiosync.OnItem(q, &got[i]))
				} else {
					got[i], _ = q.Get(co)
				}
			})
		}
		for v := range got {
			_ = q.TryPut(v + 1)
			settle(co)
		}
		wantItems(t, "items", got, 1, 2, 3, 4, 5, 6)
	})
}

func TestSelectWaitsOnWhenItsItemIsTaken(t *testing.T) {
	run(t, func(co *aio.Co) {
		q, got := queueOf(), 0
		start(co, func(co *aio.Co) { _, _ = aiosync.Select(co, aiosync.OnItem(q, &got)) })
		_ = q.TryPut(1)
		_, _ = q.TryGet()
		settle(co)
		_ = q.TryPut(2)
		settle(co)
		want(t, "item", got, 2)
	})
}

func TestSelectChoosesEvenlyAndRepeats(t *testing.T) {
	const rounds = 4000
	choices := func() (all []int) {
		run(t, func(co *aio.Co) {
			a, b := queueOf(make([]int, rounds)...), queueOf(make([]int, rounds)...)
			e, f := new(aiosync.Event), aio.NewFuture[int](co)
			e.Set()
			_ = f.SetResult(0)
			for range rounds {
				i, _ := aiosync.Select(co, aiosync.OnResult(f, nil), aiosync.OnItem(a, nil), aiosync.OnItem(b, nil), aiosync.OnSet(e))
				all = append(all, i)
			}
		})
		return all
	}
	first, counts := choices(), make([]int, 4)
	for _, i := range first {
		counts[i]++
	}
	if slices.Min(counts) < rounds/5 {
		t.Errorf("the cases were chosen %v times", counts)
	}
	want(t, "a second run chooses alike", slices.Equal(first, choices()), true)
}

func TestCancelledSelectsLeaveNothingBehind(t *testing.T) {
	heap := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	run(t, func(co *aio.Co) {
		const rounds = 20_000
		q, e, f := queueOf(), new(aiosync.Event), aio.NewFuture[int](co)
		cases := []aiosync.Case{aiosync.OnItem(q, nil), aiosync.OnSet(e), aiosync.OnResult(f, nil)}
		before := heap()
		for range rounds {
			_ = co.Timeout(0, func() error { _, err := aiosync.Select(co, cases...); return err })
		}
		if grown := heap() - before; grown > rounds*16 {
			t.Errorf("%d Selects left %d bytes", rounds, grown)
		}
		want(t, "the future", f.State(), aio.Pending)
		runtime.KeepAlive(cases)
	})
}

func TestSelectRefusesToWaitForNothing(t *testing.T) {
	run(t, func(co *aio.Co) {
		err := co.Recover(func() error { _, _ = aiosync.Select(co, aiosync.Case{}); return nil })
		want(t, "panicked", err != nil && strings.Contains(err.Error(), "no case that is on"), true)
	})
}

func TestAllTakesOnlyWhatItYieldsAndEndsAtClose(t *testing.T) {
	run(t, func(co *aio.Co) {
		q := queueOf(1, 2)
		for range q.All(co) {
			break
		}
		co.After(time.Second, func() { _ = q.TryPut(3); q.Close() })
		wantItems(t, "the rest", slices.Collect(q.All(co)), 2, 3)
	})
}
