package aio_test

import (
	"context"
	"errors"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
)

// ctxOf returns the ctx that a Call is given now.
func ctxOf(co *aio.Co) context.Context {
	ctx, _ := aio.Call(co, func(ctx context.Context) (context.Context, error) { return ctx, nil })
	return ctx
}

// derivedFrom returns a ctx made from parent as a library would make one.
func derivedFrom(t *testing.T, parent context.Context) context.Context {
	type key struct{}
	ctx, cancel := context.WithCancel(context.WithValue(parent, key{}, 1))
	t.Cleanup(cancel)
	return ctx
}

func TestCallsCtxLivesAsLongAsItsScope(t *testing.T) {
	for name, scope := range map[string]func(*aio.Co, func(*aio.Co) error) error{
		"Timeout": func(co *aio.Co, fn func(*aio.Co) error) error {
			return co.Timeout(time.Hour, func() error { return fn(co) })
		},
		"Cleanup": func(co *aio.Co, fn func(*aio.Co) error) error {
			return co.Cleanup(time.Hour, func() error { return fn(co) })
		},
		"Group": func(co *aio.Co, fn func(*aio.Co) error) error {
			return co.Group(func(*aio.Group) error { return fn(co) })
		},
		"a task": func(co *aio.Co, fn func(*aio.Co) error) error { return group(co, fn) },
	} {
		run(t, func(co *aio.Co) error {
			outer := ctxOf(co)
			var inner context.Context
			err := scope(co, func(co *aio.Co) error {
				_ = co.Recover(func() error { inner = ctxOf(co); return nil })
				want(t, name+": a later Call has the same", ctxOf(co), inner)
				wantIs(t, co.Timeout(sec, nap(co, time.Hour)), aio.ErrTimeout)
				want(t, name+": Err after an inner timeout", inner.Err(), nil)
				return nil
			})
			want(t, name+": Err after the scope", inner.Err(), context.Canceled)
			want(t, name+": the outer Err", outer.Err(), nil)
			return err
		})
	}
}

func TestCallsCtxHasTheValuesOfItsOwnMoment(t *testing.T) {
	type key struct{}
	run(t, func(co *aio.Co) error {
		var with context.Context
		before := ctxOf(co)
		_ = co.WithValues(context.WithValue(co.Values(), key{}, 1), func() error { with = ctxOf(co); return nil })
		wantItems(t, "values", []any{before.Value(key{}), with.Value(key{}), ctxOf(co).Value(key{})}, nil, 1, nil)
		want(t, "they end together", before.Done(), with.Done())
		return nil
	})
}

func TestDerivedCtxEndsBeforeAnyDeferredCall(t *testing.T) {
	for name, wait := range map[string]func(*aio.Co) error{
		"asleep":     hang,
		"in a group": func(co *aio.Co) error { return group(co, lingers(sec)) },
		"overdue":    func(co *aio.Co) error { _ = co.Cleanup(time.Hour, nap(co, 2*sec)); return hang(co) },
	} {
		synctest.Test(t, func(t *testing.T) {
			tryIn(t.Context(), func(co *aio.Co) error {
				body := func(co *aio.Co, ended error) error {
					ctx := derivedFrom(t, ctxOf(co))
					defer func() { want(t, name, ctx.Err(), ended) }()
					return wait(co)
				}
				cancelAfter(co, sec, func(co *aio.Co) error { return body(co, context.Canceled) })
				return co.Timeout(sec, func() error { return body(co, context.DeadlineExceeded) })
			})
		})
	}
}

func TestCtxLivesWhileARequestIsHeld(t *testing.T) {
	run(t, func(co *aio.Co) error {
		task := cancelAfter(co, sec, func(co *aio.Co) error {
			ctx := ctxOf(co)
			_ = co.Cleanup(time.Hour, nap(co, 2*sec))
			want(t, "Err while held", ctx.Err(), nil)
			_, err := aio.Spawn(co, func(*aio.Co) (int, error) { return 0, nil }).Await(co)
			return err
		})
		want(t, "state", task.State(), aio.Cancelled)
		return nil
	})
}

func TestChildThatWaitsOnItsParentsCtxIsFreedByTheForwardedRequest(t *testing.T) {
	elapsed := run(t, func(co *aio.Co) error {
		want(t, "error", co.Timeout(sec, func() error {
			ctx := ctxOf(co)
			_, err := co.Go(func(co *aio.Co) error {
				return co.Call(func(context.Context) error { <-ctx.Done(); return ctx.Err() })
			}).Await(co)
			return err
		}), aio.ErrTimeout)
		return nil
	})
	want(t, "elapsed", elapsed, sec)
}

func TestRefusalDoesNotReviveACtx(t *testing.T) {
	run(t, func(co *aio.Co) error {
		return errOf(cancelAfter(co, sec, func(co *aio.Co) error {
			old := ctxOf(co)
			_, err := refusing(0)(co)
			wantItems(t, "Errs", []error{old.Err(), ctxOf(co).Err()}, context.Canceled, nil)
			return err
		}))
	})
}

func TestCtxSaysDeadlineExceededOnlyForATimerOrADeadline(t *testing.T) {
	timesOut := func(co *aio.Co) error { return co.Timeout(sec, func() error { return hang(co) }) }
	within := func(t *testing.T) context.Context {
		ctx, cancel := context.WithTimeoutCause(t.Context(), sec, errA)
		t.Cleanup(cancel)
		return ctx
	}
	for name, c := range map[string]struct {
		stop    func(*testing.T, func(*aio.Co) error)
		expired bool
	}{
		"a parent's Timeout": {func(t *testing.T, fn func(*aio.Co) error) {
			tryIn(t.Context(), func(co *aio.Co) error { return co.Timeout(sec, func() error { return group(co, fn) }) })
		}, true},
		"Run's deadline": {func(t *testing.T, fn func(*aio.Co) error) { tryIn(within(t), fn) }, true},
		"Run's deadline, for another task": {func(t *testing.T, fn func(*aio.Co) error) {
			tryIn(within(t), func(co *aio.Co) error { co.Go(fn); return hang(co) })
		}, true},
		"Do's deadline": {func(t *testing.T, fn func(*aio.Co) error) {
			l := aio.Start(t.Context())
			wantIs(t, l.Do(within(t), fn), aio.ErrCancelled, errA, context.DeadlineExceeded)
			want(t, "Stop", l.Stop(), nil)
		}, true},
		"a sibling's timeout": {func(t *testing.T, fn func(*aio.Co) error) {
			tryIn(t.Context(), func(co *aio.Co) error { return group(co, fn, timesOut) })
		}, false},
		"a ctx whose cause is a timeout": {func(t *testing.T, fn func(*aio.Co) error) {
			ctx, cancel := context.WithCancelCause(t.Context())
			time.AfterFunc(sec, func() { cancel(aio.ErrTimeout) })
			tryIn(ctx, fn)
		}, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			start, ran := time.Now(), false
			c.stop(t, func(co *aio.Co) error {
				return co.Call(func(ctx context.Context) error {
					child := derivedFrom(t, ctx)
					<-child.Done()
					deadline, _ := ctx.Deadline()
					want(t, name+": Err is DeadlineExceeded", errors.Is(child.Err(), context.DeadlineExceeded), c.expired)
					want(t, name+": the two agree", ctx.Err(), child.Err())
					want(t, name+": the deadline is shown", deadline.Equal(start.Add(sec)), c.expired)
					ran = true
					return context.Cause(child)
				})
			})
			want(t, name+": the Call ended", ran, true)
		})
	}
}

var errDriver = errors.New("driver: canceling statement due to user request")

// interrupted is a Call into a library that has its own words for a cancellation.
func interrupted(co *aio.Co) error {
	return co.Call(func(ctx context.Context) error { <-ctx.Done(); return errDriver })
}

func TestInterruptedCallsErrorIsAttachedToTheCancellation(t *testing.T) {
	for name, body := range map[string]func(*aio.Co) error{
		"its own":           interrupted,
		"a child's":         func(co *aio.Co) error { return group(co, func(co *aio.Co) error { return group(co, interrupted) }) },
		"an awaited task's": func(co *aio.Co) error { _, err := co.Go(interrupted).Await(co); return err },
	} {
		run(t, func(co *aio.Co) error {
			err := co.Timeout(sec, func() error { return body(co) })
			wantIs(t, err, aio.ErrTimeout, errDriver)
			want(t, name+": os.IsTimeout", os.IsTimeout(err), true)
			task := cancelAfter(co, sec, body)
			want(t, name+": Failed", task.Failed(), false)
			wantIs(t, errOf(task), aio.ErrCancelled, errDriver)
			return nil
		})
	}
}

func TestInterruptedCallsErrorIsLoggedIfTheCancellationIsDropped(t *testing.T) {
	for name, main := range map[string]func(*aio.Co) error{
		"a group's Cancel": func(co *aio.Co) error {
			return co.Group(func(g *aio.Group) error { g.Go(interrupted); co.After(sec, g.Cancel); return nil })
		},
		"Background": func(co *aio.Co) error {
			return co.Group(func(g *aio.Group) error { g.Background(interrupted); return nap(co, sec)() })
		},
		"CancelAndWait": func(co *aio.Co) error { task := co.Go(interrupted); co.Sleep(sec); return co.CancelAndWait(task) },
		"the shutdown":  func(co *aio.Co) error { co.Go(interrupted); return nap(co, sec)() },
		"Uncancel": func(co *aio.Co) error {
			return errOf(cancelAfter(co, sec, func(co *aio.Co) error {
				return co.Catch(func() error { return interrupted(co) }, func(error) error { co.Uncancel(); return nil })
			}))
		},
	} {
		e := try(t, main)
		want(t, name, e.err, nil)
		wantOneReport(t, e, "interrupted-call", errDriver.Error())
	}
}

func TestErrorsThatAreNoPartOfTheCancellation(t *testing.T) {
	for name, child := range map[string]func(*aio.Co) error{
		"returned before the request": func(co *aio.Co) error {
			return co.Call(func(context.Context) error { time.Sleep(sec); return errA })
		},
		"the cleanup of a task inside": func(co *aio.Co) error {
			l := co.Loop()
			return co.Call(func(ctx context.Context) error { return l.Do(ctx, failsInCleanup(errA)) })
		},
	} {
		run(t, func(co *aio.Co) error {
			task := co.Go(child)
			co.Sleep(ms)
			time.Sleep(2 * sec) //aiovet:ignore so that the loop has not yet heard of the result
			want(t, name, errors.Is(co.CancelAndWait(task), errA), true)
			return nil
		})
	}
}

// A lateCtx ends a moment after its deadline, as a real one can.
type lateCtx struct {
	context.Context
	deadline time.Time
}

func (c lateCtx) Deadline() (time.Time, bool) { return c.deadline, true }

func TestCallThatFailsAtItsDeadlineCountsAsInterrupted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), sec+ms)
		defer cancel()
		e := tryIn(lateCtx{ctx, time.Now().Add(sec)}, func(co *aio.Co) error {
			err := co.Call(func(ctx context.Context) error {
				deadline, _ := ctx.Deadline()
				time.Sleep(time.Until(deadline))
				return errDriver
			})
			t.Errorf("Call returned %v", err)
			return nil
		})
		wantIs(t, e.err, aio.ErrCancelled, errDriver)
	})
}

func TestCallThatBeginsPastItsDeadlineCountsAsInterrupted(t *testing.T) {
	late := func(co *aio.Co) error {
		time.Sleep(2 * sec) //aiovet:ignore so that the timer is due, and has not fired
		return co.Call(func(context.Context) error { return errDriver })
	}
	for _, body := range []func(*aio.Co) error{late, func(co *aio.Co) error { return group(co, late) }} {
		run(t, func(co *aio.Co) error {
			wantIs(t, co.Timeout(sec, func() error { return body(co) }), aio.ErrTimeout, errDriver)
			return nil
		})
	}
}
