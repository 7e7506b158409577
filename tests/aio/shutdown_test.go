package aio_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

// runsToItsEnd reports whether Run returns, rather than ends its goroutine.
func runsToItsEnd(t *testing.T, main func(*aio.Co) error) (returned bool) {
	synctest.Test(t, func(*testing.T) {
		done := make(chan struct{})
		go func() {
			defer close(done)
			tryIn(context.Background(), main)
			returned = true
		}()
		<-done
	})
	return returned
}

// cleansUp returns a task function that hangs, takes a second to clean up, and
// then counts itself.
func cleansUp(count *int) func(*aio.Co) error {
	return func(co *aio.Co) error {
		return co.Finally(func() error { return hang(co) }, time.Minute, func(error) error {
			co.Sleep(sec)
			*count++
			return nil
		})
	}
}

func TestEndOfCtxCancelsMain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeoutCause(context.Background(), sec, errA)
		defer cancel()
		var cleaned int
		e := tryIn(ctx, cleansUp(&cleaned))
		wantIs(t, e.err, aio.ErrCancelled, errA, context.DeadlineExceeded)
		want(t, "elapsed", e.elapsed, 2*sec)

		tryIn(ctx, cleansUp(&cleaned))
		want(t, "mains that ran", cleaned, 1)
	})
}

func TestTaskThatEndsCtxIsCancelledAtItsNextSuspension(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	e := tryIn(ctx, func(co *aio.Co) error {
		cancel()
		co.Yield()
		return errA
	})
	wantIs(t, e.err, aio.ErrCancelled)
}

func TestUnreferencedTaskIsCancelledAndJoined(t *testing.T) {
	var cleaned int
	run(t, func(co *aio.Co) error {
		co.Go(cleansUp(&cleaned))
		co.Yield()
		runtime.GC()
		return nil
	})
	want(t, "cleaned up", cleaned, 1)
}

func TestShieldedWorkMayUseTheGracePeriod(t *testing.T) {
	var brief, endless *aio.Task[struct{}]
	e := try(t, func(co *aio.Co) error {
		brief = co.Go(func(co *aio.Co) error {
			_, err := co.Go(sleeps(2*sec, nil)).Await(co)
			return err
		})
		endless = co.Go(hang).Named("endless")
		aio.Shield(endless)
		_, err := aio.WaitFor(co, sec, aio.Shield(brief))
		want(t, "WaitFor", err, aio.ErrTimeout)
		return nil
	}, aio.WithGrace(3*sec))
	want(t, "Run", e.err, nil)
	want(t, "brief", errOf(brief), nil)
	want(t, "endless", endless.State(), aio.Cancelled)
	want(t, "elapsed", e.elapsed, 4*sec)
	wantOneReport(t, e, "task=endless")
}

func TestTasksStartedDuringShutdownAreJoined(t *testing.T) {
	var cleaned int
	elapsed := run(t, func(co *aio.Co) error {
		co.Go(func(co *aio.Co) error {
			return co.Finally(nap(co, time.Hour), time.Minute, func(error) error {
				_, err := co.Go(sleeps(sec, nil)).Await(co)
				co.Go(cleansUp(&cleaned))
				return err
			})
		})
		return nil
	})
	want(t, "cleaned up", cleaned, 1)
	want(t, "elapsed", elapsed, 2*sec)
}

func TestTaskThatIgnoresTheShutdownIsNamedAndEnded(t *testing.T) {
	for name, attempt := range map[string]func(*aio.Co){
		"refusing":    func(co *aio.Co) { _, _ = refusing(0)(co) },
		"in Cleanups": func(co *aio.Co) { _ = co.Cleanup(time.Minute, nap(co, 2*sec)) },
	} {
		var place string
		e := try(t, func(co *aio.Co) error {
			co.Go(func(co *aio.Co) error {
				return group(co, func(co *aio.Co) error {
					for {
						place = here(1)
						attempt(co)
					}
				})
			}).Named("stubborn")
			co.Sleep(sec)
			return nil
		})
		wantText(t, e.logs, "task=stubborn", place)
		want(t, name+" ended soon after two periods", e.elapsed >= 11*sec && e.elapsed <= 12*sec, true)
	}
}

func TestCleanupKeepsItsBoundPastTheGracePeriod(t *testing.T) {
	e := try(t, func(co *aio.Co) error {
		co.Go(func(co *aio.Co) error {
			return co.Finally(nap(co, time.Hour), time.Minute, func(error) error {
				return group(co, func(co *aio.Co) error { return group(co, sleeps(30*sec, nil)) })
			})
		})
		return nil
	})
	want(t, "Run", e.err, nil)
	want(t, "elapsed", e.elapsed, 30*sec)
}

func TestStuckCallIsAbandonedAndNamedInRunsError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stuck := make(chan struct{})
		defer close(stuck)
		ctx, cancel := context.WithTimeout(context.Background(), sec)
		defer cancel()
		place := here(2)
		e := tryIn(ctx, func(co *aio.Co) error {
			_, err := aio.Call(co, func(context.Context) (int, error) { <-stuck; return 0, nil })
			return err
		})
		wantText(t, e.err, place, `task "main"`, "abandoned")
		want(t, "elapsed", e.elapsed, 6*sec)
	})
}

func TestGoexitShutsTheLoopDownAndEndsRunsCaller(t *testing.T) {
	exits := func(*aio.Co) error { runtime.Goexit(); return nil }
	for name, exit := range map[string]func(*aio.Co){
		"main":       func(co *aio.Co) { _ = exits(co) },
		"a task":     func(co *aio.Co) { co.Go(exits) },
		"a child":    func(co *aio.Co) { _ = group(co, hang, exits) },
		"a callback": func(co *aio.Co) { co.After(sec, runtime.Goexit) },
		"a callback due as a Call returns": func(co *aio.Co) {
			co.Go(func(co *aio.Co) error { return co.Call(func(context.Context) error { time.Sleep(ms); return nil }) })
			co.Yield()
			co.After(ms, runtime.Goexit)
			time.Sleep(sec) //aiovet:ignore so that the loop finds both at once
		},
	} {
		var cleaned int
		want(t, name+": Run returned", runsToItsEnd(t, func(co *aio.Co) error {
			co.Go(cleansUp(&cleaned))
			co.Yield()
			exit(co)
			return hang(co)
		}), false)
		want(t, name+": cleaned up", cleaned, 1)
	}
}

func TestPanicOutsideAnyGroupIsRaisedFromRun(t *testing.T) {
	for name, raise := range map[string]func(*aio.Co){
		"main":   func(*aio.Co) { explode() },
		"a task": func(co *aio.Co) { co.Go(func(*aio.Co) error { explode(); return nil }) },
		"OnDone": func(co *aio.Co) { co.Go(sleeps(sec, nil)).OnDone(explode) },
	} {
		var cleaned int
		e := try(t, func(co *aio.Co) error {
			co.Go(cleansUp(&cleaned))
			co.Yield()
			raise(co)
			return hang(co)
		})
		wantText(t, e.panic, "boom", "aio_test.explode")
		want(t, name+": cleaned up", cleaned, 1)
		want(t, name+": logs", e.logs, "")
	}
}

func TestLoopThatCanNeverWakeSaysWhoWaitsForWhat(t *testing.T) {
	var place string
	var cleaned int
	e := try(t, func(co *aio.Co) error {
		co.Go(cleansUp(&cleaned))
		want(t, "Timeout", co.Timeout(time.Hour, nap(co, sec)), nil) // whose timer must not linger
		_, err := co.Go(func(co *aio.Co) error {
			place = here(1)
			_, err := aiosync.NewQueue[int](1).Get(co)
			return err
		}).Named("getter").Await(co)
		return err
	})
	wantIs(t, e.err, aio.ErrDeadlock)
	wantText(t, e.err, `task "main" waits for task "getter"`, `task "getter" waits for Queue.Get at `+place)
	want(t, "cleaned up", cleaned, 1)
	want(t, "elapsed", e.elapsed, 2*sec)
}

func TestRunWorksFromALockedThread(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	want(t, "error", aio.Run(context.Background(), sleeps(0, errA)), errA)
}

func TestUnobservedFailureIsLoggedAndReturned(t *testing.T) {
	e := try(t, func(co *aio.Co) error {
		task := co.Go(sleeps(sec, errA)).Named("failed")
		co.Go(failsInCleanup(errB))
		co.Sleep(2 * sec)
		task.Cancel()
		return errC
	})
	wantIs(t, e.err, errA, errB, errC)
	want(t, "reports", strings.Count(e.logs, "\n"), 2)
	wantText(t, e.logs, "task=failed", "task=aio_test.")
}

func TestFailureIsLoggedWhenItsHandleIsCollected(t *testing.T) {
	var logs logBuffer
	err := aio.Run(context.Background(), func(co *aio.Co) error {
		co.Go(sleeps(0, errA))
		return co.Timeout(time.Minute, func() error {
			for !strings.Contains(logs.String(), errA.Error()) {
				co.Yield()
				runtime.GC()
			}
			return nil
		})
	}, logs.option())
	wantIs(t, err, errA)
	want(t, "timed out", errors.Is(err, aio.ErrTimeout), false)
	want(t, "reports", strings.Count(logs.String(), "\n"), 1)
}

func TestRunReturnsAHundredFailuresAndACount(t *testing.T) {
	e := try(t, func(co *aio.Co) error {
		for range 130 {
			co.Go(sleeps(sec, errA))
		}
		return nap(co, 2*sec)()
	})
	want(t, "failures", strings.Count(e.err.Error(), errA.Error()), 100)
	wantText(t, e.err, "30 more")
}

func TestShieldedFailureAwaitedLaterIsNotReported(t *testing.T) {
	run(t, func(co *aio.Co) error {
		task := co.Go(sleeps(2*sec, errA))
		_, err := aio.WaitFor(co, sec, aio.Shield(task))
		want(t, "WaitFor", err, aio.ErrTimeout)
		co.Sleep(time.Minute)
		runtime.GC()
		_, err = task.Await(co)
		want(t, "Await", err, errA)
		return nil
	})
}

func TestFuturesUnreadErrorIsLogged(t *testing.T) {
	e := try(t, func(co *aio.Co) error { return aio.NewFuture[int](co).SetError(errA) })
	want(t, "Run", e.err, nil)
	wantOneReport(t, e, errA.Error())
}

func TestGoexitKeepsOtherFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var logs logBuffer
		go aio.Run(context.Background(), func(co *aio.Co) error { //nolint:errcheck // it never returns
			return group(co, failsInCleanup(errA), func(*aio.Co) error { runtime.Goexit(); return nil })
		}, logs.option())
		synctest.Wait()
		wantText(t, logs.String(), errA.Error())
	})
}

func TestTaskStartedByACallbackDuringShutdownIsCancelled(t *testing.T) {
	var cleaned int
	elapsed := run(t, func(co *aio.Co) error {
		co.Go(hang).OnDone(func() { co.Go(cleansUp(&cleaned)) })
		return nil
	})
	want(t, "cleaned up", cleaned, 1)
	want(t, "elapsed", elapsed, sec)
}

func TestSupervisorsThatRestartForeverDoNotHoldUpRun(t *testing.T) {
	e := try(t, func(co *aio.Co) error {
		var restart func()
		restart = func() { co.Go(hang).OnDone(restart) }
		restart()
		restart()
		return nil
	})
	wantOneReport(t, e, "keep being started")
}

func TestTaskThatACleanupAwaitsMayUseTheGracePeriod(t *testing.T) {
	elapsed := run(t, func(co *aio.Co) error {
		co.Go(func(co *aio.Co) error {
			return co.Cleanup(time.Minute, func() error {
				_, err := co.Go(sleeps(2*sec, nil)).Await(co)
				return err
			})
		})
		return nap(co, sec)()
	})
	want(t, "elapsed", elapsed, 2*sec)
}

func TestFailureOfATaskNamedWithAnEmptyStringIsReturned(t *testing.T) {
	e := try(t, func(co *aio.Co) error {
		co.Go(sleeps(sec, errA)).Named("")
		return nap(co, 2*sec)()
	})
	wantIs(t, e.err, errA)
	wantOneReport(t, e, "a task failed")
}

func TestGracePeriodLeavesAnOrderedStopAlone(t *testing.T) {
	// stopInOrder takes 40 seconds, which is eight grace periods.
	stopInOrder := func(co *aio.Co, in aio.Spawner, stopped *[]string) error {
		service := func(name string) aio.Handle {
			return aio.Spawn(in, func(co *aio.Co) (int, error) {
				return 0, co.Catch(nap(co, time.Hour), func(error) error {
					*stopped = append(*stopped, fmt.Sprint(name, " at ", time.Now().Second()))
					return nap(co, 20*sec)()
				})
			})
		}
		db, server := service("db"), service("server")
		return co.Finally(nap(co, time.Hour), time.Minute, func(error) error {
			return errors.Join(co.CancelAndWait(server), co.CancelAndWait(db))
		})
	}
	for name, main := range map[string]func(*aio.Co, *[]string) error{
		"top-level tasks": func(co *aio.Co, stopped *[]string) error { return stopInOrder(co, co, stopped) },
		"children of a child": func(co *aio.Co, stopped *[]string) error {
			return group(co, func(co *aio.Co) error {
				return co.Group(func(g *aio.Group) error { return stopInOrder(co, g, stopped) })
			})
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), sec)
			defer cancel()
			var stopped []string
			e := tryIn(ctx, func(co *aio.Co) error { return main(co, &stopped) })
			wantItems(t, name, stopped, "server at 1", "db at 21")
			want(t, name+": elapsed", e.elapsed, 41*sec)
			want(t, name+": logs", e.logs, "")
		})
	}
}

func TestMainCannotPutOffTheShutdownWithEndlessCleanups(t *testing.T) {
	hold := func(co *aio.Co) error { return co.Cleanup(time.Minute, nap(co, 2*sec)) }
	for name, attempt := range map[string]func(*aio.Co) error{
		"its own": hold,
		"its children's": func(co *aio.Co) error {
			return co.Catch(func() error { return group(co, hold) }, func(error) error { co.Uncancel(); return nil })
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), sec)
			defer cancel()
			e := tryIn(ctx, func(co *aio.Co) error {
				for range 1000 {
					_ = attempt(co)
				}
				return nil
			})
			want(t, name+": ended within a minute", e.elapsed < time.Minute, true)
		})
	}
}

func TestFutureThatFailsAsItsWaiterIsCancelledIsNotReported(t *testing.T) {
	run(t, func(co *aio.Co) error {
		f := aio.NewFuture[int](co)
		waiter := aio.Spawn(co, f.Await)
		co.Yield()
		_ = f.SetError(errA)
		return co.CancelAndWait(waiter)
	})
}
