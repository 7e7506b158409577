package aio_test

import (
	"testing"
	"time"

	"github.com/aio-go/aio"
)

func TestAfterCallsInOrderOfTimeThenOfCall(t *testing.T) {
	run(t, func(co *aio.Co) error {
		start := time.Now()
		var order []int
		for i, d := range []time.Duration{2 * sec, sec, 0, sec, -sec} {
			co.After(d, func() {
				wantElapsed(t, start, max(d, 0))
				order = append(order, i)
			})
		}
		wantItems(t, "calls before a suspension", order)
		co.Sleep(3 * sec)
		wantItems(t, "order", order, 2, 4, 1, 3, 0)
		return nil
	})
}

func TestAfterStopReportsWhetherItWasInTime(t *testing.T) {
	for _, d := range []time.Duration{0, sec} {
		run(t, func(co *aio.Co) error {
			var stopSecond, stopFirst func() bool
			stopFirst = co.After(d, func() {
				want(t, "stop from inside", stopFirst(), false)
				want(t, "stop on the turn that it is due", stopSecond(), true)
			})
			stopSecond = co.After(d, func() { t.Error("a stopped callback ran") })
			co.Sleep(2 * sec)
			want(t, "stop after the call", stopFirst(), false)
			want(t, "a second stop", stopSecond(), false)
			return nil
		})
	}
}

func TestAfterCanStartTasksAndRepeatOnceItsTaskHasEnded(t *testing.T) {
	run(t, func(co *aio.Co) error {
		started := 0
		co.Go(func(co *aio.Co) error {
			var again func()
			again = func() {
				co.Go(func(*aio.Co) error { started++; return nil })
				co.After(2*sec, again)
			}
			co.After(2*sec, again)
			return nil
		})
		co.Sleep(7 * sec)
		want(t, "started", started, 3)
		return nil
	})
}

func TestAfterDoesNotKeepTheLoopAlive(t *testing.T) {
	elapsed := run(t, func(co *aio.Co) error {
		co.After(time.Hour, func() { t.Error("a callback ran after the last task") })
		var spin func()
		spin = func() { co.After(0, spin) }
		spin()
		return nil
	})
	want(t, "elapsed", elapsed, 0)
}

func TestAfterPanicShutsTheLoopDown(t *testing.T) {
	for _, d := range []time.Duration{0, sec} {
		cleaned := false
		e := try(t, func(co *aio.Co) error {
			defer func() { cleaned = true }()
			co.After(d, func() { panic("boom") })
			return hang(co)
		})
		wantText(t, e.panic, "boom", "callback_test.go")
		want(t, "cleaned", cleaned, true)
	}
}

func TestAfterCannotSuspend(t *testing.T) {
	e := try(t, func(co *aio.Co) error {
		co.After(sec, func() { co.Yield() }) //aiovet:ignore this is the misuse under test
		return hang(co)
	})
	wantText(t, e.panic, "Yield", "cannot suspend")
}

func TestEveryDoesNotDriftAndSkipsMissedTicks(t *testing.T) {
	run(t, func(co *aio.Co) error {
		start := time.Now()
		work := []time.Duration{300 * ms, 2500 * ms, sec, 0}
		var ticks []time.Duration
		for tick := range co.Every(sec) {
			wantElapsed(t, tick, 0)
			if ticks = append(ticks, tick.Sub(start)); len(ticks) > len(work) {
				break
			}
			co.Sleep(work[len(ticks)-1])
		}
		wantItems(t, "ticks", ticks, sec, 2*sec, 5*sec, 6*sec, 7*sec)
		return nil
	})
}

func TestEveryUnwindsWhenCancelled(t *testing.T) {
	for _, work := range []time.Duration{0, 900 * ms} {
		e := try(t, func(co *aio.Co) error {
			ticks := 0
			wantIs(t, co.Timeout(2500*ms, func() error {
				for range co.Every(sec) {
					ticks++
					co.Sleep(work)
				}
				return nil
			}), aio.ErrTimeout)
			want(t, "ticks", ticks, 2)
			return hang(co)
		})
		wantIs(t, e.err, aio.ErrDeadlock) // which a timer left behind would put off
		want(t, "elapsed", e.elapsed, 2500*ms)
	}
}

func TestEveryNeedsAPositivePeriod(t *testing.T) {
	e := try(t, func(co *aio.Co) error {
		co.Every(0)
		return nil
	})
	wantText(t, e.panic, "Every", "not positive")
}
