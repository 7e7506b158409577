package aio_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
)

// failsInCleanup returns a task function that hangs, and whose cleanup returns err.
func failsInCleanup(err error) func(*aio.Co) error {
	return func(co *aio.Co) error {
		return co.Finally(func() error { return hang(co) }, sec, func(error) error { return err })
	}
}

func TestCleanupGetsItsWholeBoundAndNoMore(t *testing.T) {
	run(t, func(co *aio.Co) error {
		task := co.Go(func(co *aio.Co) error {
			return co.Finally(nap(co, time.Hour), 2*sec, func(error) error { return hang(co) })
		})
		co.Yield()
		start := time.Now()
		for range 3 {
			task.Cancel()
			co.Sleep(500 * ms)
		}
		_, err := task.Await(co)
		wantElapsed(t, start, 2*sec)
		wantIs(t, err, aio.ErrCancelled, aio.ErrTimeout)
		want(t, "state", task.State(), aio.Cancelled)
		return nil
	})
}

func TestCleanupsBoundIsHard(t *testing.T) {
	slowCleanup := func(co *aio.Co) error {
		return co.Finally(nap(co, time.Hour), time.Hour, func(error) error { return hang(co) })
	}
	ignoresCtx := func(co *aio.Co) error {
		return co.Call(func(ctx context.Context) error { time.Sleep(1500 * ms); return ctx.Err() })
	}
	inGroup := func(child func(*aio.Co) error) func(*aio.Co) error {
		return func(co *aio.Co) error {
			return co.Group(func(g *aio.Group) error { g.Go(child); return nil })
		}
	}
	holds := map[string]func(*aio.Co) error{
		"a longer Cleanup": func(co *aio.Co) error { return co.Cleanup(time.Hour, nap(co, time.Hour)) },
		"a deferred sleep": func(co *aio.Co) error { defer co.Sleep(time.Hour); defer co.Sleep(time.Hour); return hang(co) }, //aiovet:ignore a deferred suspension is what is tested
		"slow cleanup":     slowCleanup,
		"a Call":           ignoresCtx,
		"a child":          inGroup(slowCleanup),
		"a grandchild":     inGroup(inGroup(slowCleanup)),
		"a child's Call":   inGroup(ignoresCtx),
		"a deferred group": func(co *aio.Co) error { defer func() { _ = inGroup(hang)(co) }(); return hang(co) }, //aiovet:ignore a deferred suspension is what is tested
		"an endless refuser": func(co *aio.Co) error {
			for {
				_, _ = refusing(0)(co)
			}
		},
		"an await of slow cleanup": func(co *aio.Co) error {
			_, err := co.Go(func(co *aio.Co) error { return co.Cleanup(time.Hour, nap(co, 3*sec)) }).Await(co)
			return err
		},
	}
	for name, fn := range holds {
		t.Run(name, func(t *testing.T) {
			run(t, func(co *aio.Co) error {
				start := time.Now()
				wantIs(t, co.Cleanup(sec, func() error { return fn(co) }), aio.ErrTimeout)
				wantElapsed(t, start, sec)
				want(t, "Cancelling", co.Cancelling(), 0)
				co.Sleep(sec)
				return nil
			})
		})
	}
}

func TestEnclosingTimeoutWaitsForCleanup(t *testing.T) {
	elapsed := run(t, func(co *aio.Co) error {
		want(t, "error", co.Timeout(sec, func() error {
			want(t, "Cleanup", co.Cleanup(time.Minute, nap(co, 3*sec)), nil)
			return hang(co)
		}), aio.ErrTimeout)
		return nil
	})
	want(t, "elapsed", elapsed, 3*sec)
}

func TestFinallyGivesCleanupTheOutcome(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var outcome error
		finally := func(body func() error) error {
			return co.Finally(body, sec, func(o error) error {
				outcome = o
				co.Yield()
				return o // which must not count as a second failure
			})
		}
		want(t, "success", finally(func() error { return nil }), nil)
		want(t, "its outcome", outcome, nil)
		want(t, "failure", finally(func() error { return errA }), errA)
		want(t, "its outcome", outcome, errA)
		want(t, "timeout", co.Timeout(sec, func() error { return finally(nap(co, time.Hour)) }), aio.ErrTimeout)
		wantIs(t, outcome, aio.ErrCancelled)
		err := co.Recover(func() error { return finally(func() error { panic("boom") }) })
		want(t, "panic", err.(*aio.PanicError).Value, "boom")           //nolint:errorlint // nothing may be joined to it
		want(t, "its outcome", outcome.(*aio.PanicError).Value, "boom") //nolint:errorlint // nor to this
		wantIs(t, co.Finally(func() error { return errA }, sec, func(error) error { return errB }), errA, errB)
		return nil
	})
}

func TestErrorsMetWhileUnwindingComeOutWithTheTimeout(t *testing.T) {
	bodies := map[string]func(*aio.Co) error{
		"Finally": failsInCleanup(errA),
		"Catch": func(co *aio.Co) error {
			return co.Catch(nap(co, time.Hour), func(error) error { return errA })
		},
		"Call": func(co *aio.Co) error {
			_, err := aio.Call(co, func(ctx context.Context) (int, error) {
				<-ctx.Done()
				return 0, errors.Join(ctx.Err(), errA)
			})
			return err
		},
		"an awaited task": func(co *aio.Co) error {
			_, err := co.Go(failsInCleanup(errA)).Await(co)
			return err
		},
		"a child": func(co *aio.Co) error {
			return co.Group(func(g *aio.Group) error { g.Go(failsInCleanup(errA)); return nil })
		},
		"a grandchild": func(co *aio.Co) error {
			return group(co, func(co *aio.Co) error { return group(co, failsInCleanup(errA)) })
		},
		"an awaited task's child": func(co *aio.Co) error {
			_, err := co.Go(func(co *aio.Co) error { return group(co, failsInCleanup(errA)) }).Await(co)
			return err
		},
		"an inner Timeout": func(co *aio.Co) error {
			return co.Timeout(time.Hour, func() error { return failsInCleanup(errA)(co) })
		},
	}
	for name, body := range bodies {
		t.Run(name, func(t *testing.T) {
			run(t, func(co *aio.Co) error {
				wantIs(t, co.Timeout(sec, func() error { return body(co) }), aio.ErrTimeout, errA)
				err := errOf(cancelAfter(co, sec, body))
				want(t, "times in the task's error", strings.Count(fmt.Sprint(err), errA.Error()), 1)
				return nil
			})
		})
	}
}

func TestBodysEndingSurvivesACancelDuringCleanup(t *testing.T) {
	run(t, func(co *aio.Co) error {
		slowly := func(co *aio.Co, body func() error) error {
			return co.Finally(body, time.Minute, func(error) error { return nap(co, 2*sec)() })
		}
		failed := cancelAfter(co, sec, func(co *aio.Co) error { return slowly(co, func() error { return errA }) })
		want(t, "failure", errOf(failed), errA)

		cancelAfter(co, sec, func(co *aio.Co) error {
			defer func() { want(t, "panic", recover(), "boom") }() //aiovet:ignore the raw value is what is tested
			return slowly(co, func() error { panic("boom") })
		})
		return nil
	})
}

func TestBodysEndingSurvivesACleanupThatDoesNotReturn(t *testing.T) {
	run(t, func(co *aio.Co) error {
		outlived := func(body func() error) error {
			return co.Cleanup(sec, func() error {
				return co.Finally(body, time.Hour, func(error) error { return hang(co) })
			})
		}
		wantIs(t, outlived(func() error { return errA }), errA, aio.ErrTimeout)
		wantIs(t, co.Recover(func() error { return outlived(func() error { panic(errA) }) }), errA)

		for _, body := range []func() error{func() error { return errA }, func() error { panic(errA) }} {
			wantIs(t, co.Recover(func() error {
				return co.Finally(body, sec, func(error) error { panic(errB) })
			}), errA, errB)
		}
		return nil
	})
}

func TestFinallyRunsCleanupOnGoexit(t *testing.T) {
	var outcome error
	want(t, "Run returned", runsToItsEnd(t, func(co *aio.Co) error {
		return co.Finally(func() error { runtime.Goexit(); return nil }, time.Minute, func(o error) error {
			co.Sleep(sec)
			outcome = o
			return nil
		})
	}), false)
	wantIs(t, outcome, aio.ErrCancelled)
}

func TestFailureThatOnlyLooksLikeTheCancellationIsKept(t *testing.T) {
	failsLike := func(sentinel error) error { return fmt.Errorf("flush: %w", sentinel) }
	inCall := func(sentinel error) func(*aio.Co) error {
		return func(co *aio.Co) error {
			return co.Call(func(ctx context.Context) error { <-ctx.Done(); return failsLike(sentinel) })
		}
	}
	for _, sibling := range []func(*aio.Co) error{
		failsInCleanup(failsLike(aio.ErrCancelled)),
		func(co *aio.Co) error {
			return co.Catch(nap(co, time.Hour), func(error) error { return failsLike(errA) })
		},
	} {
		run(t, func(co *aio.Co) error {
			wantText(t, group(co, sibling, sleeps(sec, errA)), "flush")
			return nil
		})
	}
	for _, sentinel := range []error{context.DeadlineExceeded, errA} {
		wantOneReport(t, try(t, func(co *aio.Co) error { return group(co, inCall(sentinel), sleeps(sec, errA)) }), "flush")
	}
}
