package aio_test

import (
	"iter"
	"testing"
	"time"

	"github.com/aio-go/aio"
)

// attemptsAfter repeats attempt until a one-second timeout stops that, and returns
// how many attempts began after the second had passed.
func attemptsAfter(t *testing.T, co *aio.Co, attempt func()) (late int, err error) {
	start := time.Now()
	err = co.Timeout(sec, func() error {
		for late < 1000 {
			if time.Since(start) >= sec {
				late++
			}
			attempt()
		}
		return nil
	})
	wantIs(t, err, aio.ErrTimeout)
	want(t, "Cancelling", co.Cancelling(), 0)
	return late, err
}

func TestRetryLoopAroundAGroupMakesTwoMoreAttempts(t *testing.T) {
	// Each fails whether or not it is cancelled.
	stubborn := func(co *aio.Co) error {
		return co.Cleanup(time.Minute, func() error { return sleeps(300*ms, errA)(co) })
	}
	for name, attempt := range map[string]func(*aio.Co) error{
		"a child that fails":   func(co *aio.Co) error { return group(co, stubborn) },
		"a cleanup that fails": func(co *aio.Co) error { return group(co, failsInCleanup(errA)) },
		"nested groups": func(co *aio.Co) error {
			return co.Group(func(*aio.Group) error {
				return co.Group(func(*aio.Group) error { return group(co, stubborn) })
			})
		},
	} {
		run(t, func(co *aio.Co) error {
			late, err := attemptsAfter(t, co, func() { _ = attempt(co) })
			want(t, name+": late attempts", late, 2)
			wantIs(t, err, errA)
			return nil
		})
	}
}

func TestLoopOfFinallysStopsWithinSixteenRounds(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var began, cleaned int
		late, _ := attemptsAfter(t, co, func() {
			began++
			_ = co.Finally(func() error { return nil }, time.Minute, func(error) error {
				co.Sleep(300 * ms)
				cleaned++
				return nil
			})
		})
		want(t, "late attempts", late, 15)
		want(t, "cleanups that finished", cleaned, began)
		return nil
	})
}

func TestLoopThatRecoversAPanicRaisedOverTheCancellationStops(t *testing.T) {
	run(t, func(co *aio.Co) error {
		late, err := attemptsAfter(t, co, func() {
			_ = co.Recover(func() error { defer explode(); return hang(co) })
		})
		want(t, "late attempts", late, 15)
		wantText(t, err, "boom")
		return nil
	})

	var rounds int
	e := try(t, func(co *aio.Co) error {
		cancelAfter(co, sec, func(co *aio.Co) error {
			for ; rounds < 1000; rounds++ {
				swallow(func() { _ = co.Finally(nap(co, time.Hour), sec, func(error) error { panic("boom") }) })
			}
			return nil
		})
		return nil
	})
	want(t, "rounds under the task's own recover", rounds, 32)
	want(t, "panic", e.panic, nil)
}

func TestRunOfCleanupsAndNestOfFinallysAreNotCutShort(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var nest func(int) error
		nest = func(n int) error {
			if n == 0 {
				return nil
			}
			return co.Finally(func() error { return nest(n - 1) }, time.Minute, func(error) error { return nap(co, sec)() })
		}
		return co.Timeout(ms, func() error {
			for range 100 {
				want(t, "Cleanup", co.Cleanup(time.Minute, nap(co, sec)), nil)
			}
			return nest(100)
		})
	})
}

func TestShutdownEndsATaskThatHidesItsSwallowing(t *testing.T) {
	inDeferredCall := func(suspend func(*aio.Co)) func(*aio.Co) {
		return func(co *aio.Co) {
			swallow(func() { defer suspend(co); panic("job failed") }) //aiovet:ignore a deferred suspension is what is tested
		}
	}
	for name, attempt := range map[string]func(*aio.Co){
		"a deferred Sleep":   inDeferredCall(func(co *aio.Co) { co.Sleep(100 * ms) }),
		"a deferred Cleanup": inDeferredCall(func(co *aio.Co) { _ = co.Cleanup(sec, nap(co, 100*ms)) }),
		"a deferred Group":   inDeferredCall(func(co *aio.Co) { _ = group(co, sleeps(100*ms, nil)) }),
		"an iter.Pull": func(co *aio.Co) {
			next, stop := iter.Pull(func(func(int) bool) { swallow(func() { co.Sleep(100 * ms) }) })
			defer stop()
			next()
		},
	} {
		e := try(t, func(co *aio.Co) error {
			co.Go(func(co *aio.Co) error {
				for range 1000 {
					attempt(co)
				}
				return nil
			})
			return nap(co, 0)()
		}, aio.WithGrace(sec))
		want(t, name+": ended by the third period", e.elapsed <= 3*sec+100*ms, true)
	}
}

// whenOverdue runs fn with the request of a timeout overdue.
func whenOverdue(co *aio.Co, fn func() error) error {
	return co.Timeout(ms, func() error {
		_ = co.Cleanup(time.Minute, nap(co, sec))
		return fn()
	})
}

func TestAwaitThatBeginsOverdueCancelsWaitsAndUnwinds(t *testing.T) {
	for name, wait := range map[string]func(*aio.Co, *aio.Task[struct{}]){
		"Await":         func(co *aio.Co, task *aio.Task[struct{}]) { _, _ = task.Await(co) },
		"CancelAndWait": func(co *aio.Co, task *aio.Task[struct{}]) { _ = co.CancelAndWait(task) },
	} {
		for _, target := range []func(*aio.Co) error{lingers(sec), func(co *aio.Co) error { return co.Cleanup(time.Hour, nap(co, 2*sec)) }} {
			elapsed := run(t, func(co *aio.Co) error {
				task := co.Go(target)
				want(t, name, whenOverdue(co, func() error { wait(co, task); return errA }), aio.ErrTimeout)
				want(t, name+": the task is done", task.Done(), true)
				return nil
			})
			want(t, name+": elapsed", elapsed, 2*sec)
		}
	}
}

func TestAwaitPastAHardBoundCancelsButDoesNotWait(t *testing.T) {
	run(t, func(co *aio.Co) error {
		task, future, start := co.Go(lingers(sec)), aio.NewFuture[int](co), time.Now()
		wantIs(t, co.Cleanup(sec, func() error {
			defer func() { _, _ = future.Await(co) }() //aiovet:ignore a deferred suspension is what is tested
			defer func() { _, _ = task.Await(co) }()   //aiovet:ignore a deferred suspension is what is tested
			return hang(co)
		}), aio.ErrTimeout)
		wantElapsed(t, start, sec)
		want(t, "requests", task.Cancelling(), 1)
		want(t, "future", future.State(), aio.Cancelled)
		return nil
	})
}

func TestWaitForWithNoTimeLeftStartsNothing(t *testing.T) {
	run(t, func(co *aio.Co) error {
		_, err := aio.WaitFor(co, 0, co.Go(func(*aio.Co) error { t.Error("the task ran"); return nil }))
		want(t, "error", err, aio.ErrTimeout)

		failing, refuser := co.Go(failsInCleanup(errA)), aio.Spawn(co, refusing(7))
		co.Yield()
		_, err = aio.WaitFor(co, -sec, failing)
		wantIs(t, err, aio.ErrTimeout, errA)
		v, err := aio.WaitFor(co, 0, refuser)
		want(t, "result", v, 7)
		return err
	})
}

func TestLoopsThatSuspendOnlyInACleanupStop(t *testing.T) {
	poisoned := func(co *aio.Co) error {
		return co.Finally(func() error { panic("boom") }, time.Minute, func(error) error { return nap(co, 300*ms)() })
	}
	run(t, func(co *aio.Co) error {
		late, _ := attemptsAfter(t, co, func() { _ = co.Recover(func() error { return poisoned(co) }) })
		want(t, "late attempts of a job that panics", late, 15)
		late, _ = attemptsAfter(t, co, func() {
			_ = co.Group(func(*aio.Group) error {
				return co.Cleanup(time.Minute, func() error { return sleeps(300*ms, errA)(co) })
			})
		})
		want(t, "late attempts of a group", late, 2)
		task := cancelAfter(co, sec, func(co *aio.Co) error {
			for range 1000 {
				swallow(func() { _ = poisoned(co) })
			}
			return nil
		})
		want(t, "a task with its own recover", task.State(), aio.Cancelled)
		return nil
	})
}

func TestPollingWithWaitForLetsOtherTasksRun(t *testing.T) {
	run(t, func(co *aio.Co) error {
		other := co.Go(func(*aio.Co) error { return nil })
		_, err := aio.WaitFor(co, 0, aio.NewFuture[int](co))
		want(t, "error", err, aio.ErrTimeout)
		want(t, "the other task has run", other.Done(), true)
		return nil
	})
}
