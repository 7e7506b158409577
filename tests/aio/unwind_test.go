package aio_test

import (
	"fmt"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
)

// swallow is the fault that these tests are about.
func swallow(fn func()) {
	defer func() { _ = recover() }() //aiovet:ignore this is the fault under test
	fn()
}

// deep calls fn under n frames.
func deep(n int, fn func()) {
	if n == 0 {
		fn()
		return
	}
	deep(n-1, fn)
}

func wantOneReport(t *testing.T, e ending, parts ...string) {
	t.Helper()
	want(t, "reports", strings.Count(e.logs, "\n"), 1)
	wantText(t, e.logs, parts...)
}

func TestRetryLoopThatRecoversIsReportedOnceAndEnds(t *testing.T) {
	var place string
	var deferredRan bool
	e := try(t, func(co *aio.Co) error {
		task := cancelAfter(co, sec, func(co *aio.Co) error {
			defer func() {
				co.Sleep(sec) //aiovet:ignore a deferred suspension is what is tested
				deferredRan = true
			}()
			for {
				place = here(1)
				swallow(func() { co.Sleep(time.Hour) })
			}
		})
		want(t, "error", errOf(task), aio.ErrCancelled)
		return nil
	})
	want(t, "Run", e.err, nil)
	want(t, "deferred call ran", deferredRan, true)
	wantOneReport(t, e, "swallowed", place)
}

func TestNoShapeOfSwallowingMakesATaskImmortal(t *testing.T) {
	forever := func(attempt func(*aio.Co)) func(*aio.Co) error {
		return func(co *aio.Co) error {
			for {
				swallow(func() { attempt(co) })
			}
		}
	}
	shapes := map[string]func(*aio.Co) error{
		"around a Timeout": forever(func(co *aio.Co) { _ = co.Timeout(time.Hour, nap(co, time.Hour)) }),
		"around a Group": forever(func(co *aio.Co) {
			_ = co.Group(func(g *aio.Group) error { g.Go(hang); return nil })
		}),
		"around Finally":  forever(func(co *aio.Co) { _ = failsInCleanup(nil)(co) }),
		"around Recover":  forever(func(co *aio.Co) { _ = co.Recover(nap(co, time.Hour)) }),
		"deep in a stack": forever(func(co *aio.Co) { deep(200, func() { co.Sleep(time.Hour) }) }),
		"inside a Group": func(co *aio.Co) error {
			return co.Group(func(g *aio.Group) error {
				g.Go(hang)
				return forever(func(co *aio.Co) { co.Sleep(time.Hour) })(co)
			})
		},
		"then returning": func(co *aio.Co) error { swallow(func() { _ = hang(co) }); return nil },
		"then leaving a scope": func(co *aio.Co) error {
			_ = co.Timeout(time.Hour, func() error { swallow(func() { _ = hang(co) }); return nil })
			return errA
		},
		"then passing through a scope": func(co *aio.Co) error {
			swallow(func() { _ = hang(co) })
			_ = co.Cleanup(sec, func() error { return nil })
			return errA
		},
	}
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			e := try(t, func(co *aio.Co) error {
				want(t, "error", errOf(cancelAfter(co, sec, shape)), aio.ErrCancelled)
				return nil
			})
			want(t, "Run", e.err, nil)
			want(t, "elapsed", e.elapsed, sec)
			wantOneReport(t, e, "swallowed", "_test.go:")
		})
	}
}

func TestSwallowedTimeoutStillTimesOut(t *testing.T) {
	e := try(t, func(co *aio.Co) error {
		err := co.Timeout(sec, func() error { swallow(func() { _ = hang(co) }); return errA })
		wantIs(t, err, aio.ErrTimeout, errA)
		co.Sleep(sec)
		return nil
	})
	want(t, "Run", e.err, nil)
	wantOneReport(t, e, "swallowed")
}

func TestTaskEndedForSwallowingItsOwnTimeoutIsAFailure(t *testing.T) {
	for _, scope := range []func(*aio.Co, time.Duration, func() error) error{(*aio.Co).Timeout, (*aio.Co).Cleanup} {
		e := try(t, func(co *aio.Co) error {
			return co.Group(func(g *aio.Group) error {
				g.Go(func(co *aio.Co) error {
					return scope(co, sec, func() error {
						for {
							swallow(func() { _ = hang(co) })
						}
					})
				}).Named("stubborn")
				return nil
			})
		})
		wantText(t, e.err, `"stubborn" was ended`)
	}
}

func TestHonestCleanupIsNotTakenForSwallowing(t *testing.T) {
	honest := map[string]func(*aio.Co){
		"200 frames deep": func(co *aio.Co) { deep(200, func() { co.Sleep(sec) }) },
		"in scopes":       func(co *aio.Co) { _ = co.Timeout(time.Hour, func() error { return co.Recover(nap(co, sec)) }) },
		"in an iter.Pull": func(co *aio.Co) {
			next, stop := iter.Pull(func(func(int) bool) { co.Sleep(sec) })
			defer stop()
			next()
		},
	}
	for name, cleanup := range honest {
		elapsed := run(t, func(co *aio.Co) error {
			task := cancelAfter(co, sec, func(co *aio.Co) error {
				defer cleanup(co) //aiovet:ignore a deferred suspension is what is tested
				defer cleanup(co) //aiovet:ignore a deferred suspension is what is tested
				return hang(co)
			})
			want(t, name, errOf(task), aio.ErrCancelled)
			return nil
		}, aio.WithDebug())
		want(t, name, elapsed, 3*sec)
	}
}

func TestPanicThatWrapsTheCancellationIsThatCancellation(t *testing.T) {
	run(t, func(co *aio.Co) error {
		task := cancelAfter(co, sec, func(co *aio.Co) error {
			defer func() { panic(fmt.Errorf("middleware: %w", recover().(error))) }()
			return hang(co)
		})
		want(t, "error", errOf(task), aio.ErrCancelled)
		return nil
	})
}

func explode() { panic("boom") }

func TestCancellationThrownOverAPanicReportsIt(t *testing.T) {
	for depth := range 40 {
		e := try(t, func(co *aio.Co) error {
			cancelAfter(co, sec, func(co *aio.Co) error {
				defer deep(depth, func() { _ = co.Timeout(time.Hour, nap(co, time.Hour)) }) //aiovet:ignore a deferred suspension is what is tested
				deep(depth, explode)
				return nil
			})
			return nil
		})
		wantOneReport(t, e, "during a panic", "aio_test.explode")
	}
}

func TestSecondCancellationAndSurvivingPanicAreNotReported(t *testing.T) {
	run(t, func(co *aio.Co) error {
		task := co.Go(func(co *aio.Co) error {
			defer co.Sleep(time.Hour) //aiovet:ignore a deferred suspension is what is tested
			return hang(co)
		})
		for range 2 {
			co.Sleep(sec)
			task.Cancel()
		}
		wantText(t, co.Recover(func() error {
			defer func() { wantIs(t, co.Timeout(sec, nap(co, time.Hour)), aio.ErrTimeout) }() //aiovet:ignore a deferred suspension is what is tested
			panic("boom")
		}), "boom")
		want(t, "state", task.State(), aio.Cancelled)
		return nil
	})
}

func TestRecoveringAPanicRaisedOverACancellationKeepsTheCancellation(t *testing.T) {
	run(t, func(co *aio.Co) error {
		task := cancelAfter(co, sec, func(co *aio.Co) error {
			wantText(t, co.Recover(func() error {
				defer explode()
				return hang(co)
			}), "boom")
			co.Checkpoint()
			return errA
		})
		want(t, "error", errOf(task), aio.ErrCancelled)
		return nil
	})
}

func TestRecoveringAPanicFromCleanupIsNotSwallowing(t *testing.T) {
	boom := func(error) error { panic("boom") }
	for _, scope := range []func(*aio.Co) error{
		func(co *aio.Co) error { return co.Finally(nap(co, time.Hour), sec, boom) },
		func(co *aio.Co) error { return co.Catch(nap(co, time.Hour), boom) },
	} {
		run(t, func(co *aio.Co) error {
			task := cancelAfter(co, sec, func(co *aio.Co) error {
				swallow(func() { _ = scope(co) })
				return hang(co)
			})
			want(t, "error", errOf(task), aio.ErrCancelled)
			return nil
		})
	}
}

func TestPanicStaysAPanicWhenItsTaskIsEndedForSwallowing(t *testing.T) {
	e := try(t, func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error {
			g.Go(func(*aio.Co) error { explode(); return nil })
			for {
				swallow(func() { _ = hang(co) })
			}
		})
	})
	wantText(t, e.panic, "boom")
}
