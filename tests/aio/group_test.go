package aio_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/aio-go/aio"
)

// group runs fns as the children of a group whose body only starts them.
func group(co *aio.Co, fns ...func(*aio.Co) error) error {
	return co.Group(func(g *aio.Group) error {
		for _, fn := range fns {
			g.Go(fn)
		}
		return nil
	})
}

func TestGroupReturnsEveryFailureInOrder(t *testing.T) {
	run(t, func(co *aio.Co) error {
		errBody := errors.New("body")
		err := co.Group(func(g *aio.Group) error {
			g.Go(failsInCleanup(errC))
			g.Go(sleeps(sec, errA))
			g.Go(sleeps(sec, errB))
			return failsInCleanup(errBody)(co)
		})
		got := err.(interface{ Unwrap() []error }).Unwrap()
		if !slices.Equal(got, []error{errA, errB, errC, errBody}) {
			t.Errorf("failures = %v", got)
		}
		want(t, "Cancelling", co.Cancelling(), 0)
		return nil
	})
}

func TestBodyThatFailsAfterCancelKeepsItsError(t *testing.T) {
	run(t, func(co *aio.Co) error {
		wantIs(t, co.Group(func(g *aio.Group) error { g.Cancel(); return errA }), errA)
		co.Sleep(sec)
		return nil
	})
}

func TestGroupThatReturnsFailuresOwesTheCancellationAgain(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var err error
		task := cancelAfter(co, sec, func(co *aio.Co) error {
			err = group(co, failsInCleanup(errA))
			return hang(co)
		})
		wantIs(t, err, errA)
		want(t, "error", errOf(task), aio.ErrCancelled)
		return nil
	})
}

func TestWhichErrorsMakeAChildCancelled(t *testing.T) {
	run(t, func(co *aio.Co) error {
		wrapped := fmt.Errorf("fetching: %w", aio.ErrCancelled)
		wantIs(t, group(co, sleeps(sec, wrapped)), wrapped)

		for err, state := range map[error]aio.State{
			aio.ErrCancelled:                    aio.Cancelled,
			wrapped:                             aio.Cancelled,
			errors.Join(errA, aio.ErrCancelled): aio.Finished,
			errA:                                aio.Finished,
		} {
			var child *aio.Task[struct{}]
			got := co.Group(func(g *aio.Group) error {
				child = g.Go(func(*aio.Co) error { child.Cancel(); return err })
				return nil
			})
			want(t, err.Error(), child.State(), state)
			want(t, "group failed", got != nil, state == aio.Finished)
		}
		return nil
	})
}

func TestChildOfAStoppingGroupNeverRuns(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var late *aio.Task[struct{}]
		err := co.Group(func(g *aio.Group) error {
			g.Cancel()
			late = g.Go(func(*aio.Co) error { return errA })
			return nil
		})
		want(t, "state", late.State(), aio.Cancelled)
		return err
	})
}

func TestFurtherRequestReachesAHungChild(t *testing.T) {
	hungCleanup := func(co *aio.Co) error {
		defer co.Sleep(time.Hour) //aiovet:ignore a deferred suspension is what is tested
		return hang(co)
	}
	for _, child := range []func(*aio.Co) error{hungCleanup, func(co *aio.Co) error { return group(co, hungCleanup) }} {
		elapsed := run(t, func(co *aio.Co) error {
			parent := co.Go(func(co *aio.Co) error { return group(co, child) })
			co.Sleep(sec)
			parent.Cancel()
			co.Sleep(sec)
			want(t, "state after one request", parent.State(), aio.Pending)
			return co.CancelAndWait(parent)
		})
		want(t, "elapsed", elapsed, 2*sec)
	}
}

func TestChildsPanicCancelsItsSiblingsAndShowsItsStack(t *testing.T) {
	var cleaned bool
	e := try(t, func(co *aio.Co) error {
		return group(co,
			func(co *aio.Co) error {
				return co.Finally(nap(co, time.Hour), time.Minute, func(error) error {
					co.Sleep(sec)
					cleaned = true
					return errA
				})
			},
			func(co *aio.Co) error { return group(co, func(*aio.Co) error { explode(); return nil }) })
	})
	want(t, "sibling cleaned up", cleaned, true)
	p := e.panic.(*aio.PanicError)
	want(t, "value", p.Value, "boom")
	wantText(t, string(p.Stack), "aio_test.explode")
	wantOneReport(t, e, errA.Error())
}

func TestPanicClosesEachScopeThatItPasses(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var child *aio.Task[struct{}]
		err := co.Recover(func() error {
			return co.Timeout(sec, func() error {
				return co.Group(func(g *aio.Group) error {
					child = g.Go(failsInCleanup(errA))
					co.Yield()
					explode()
					return nil
				})
			})
		})
		wantText(t, err, "boom", "aio_test.explode")
		wantIs(t, err, errA)
		want(t, "child", child.State(), aio.Cancelled)
		co.Sleep(time.Minute) // the timeout would fire in here
		return nil
	})
}

func TestReturnedPanicErrorIsOnlyAFailure(t *testing.T) {
	run(t, func(co *aio.Co) error {
		wantText(t, group(co, func(co *aio.Co) error { return co.Recover(func() error { panic("boom") }) }), "boom")
		return nil
	})
}

func TestGroupsCauseReachesTheBodyAndTheChildren(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var causes []error
		listen := func(co *aio.Co) error {
			return co.Catch(nap(co, time.Hour), func(cause error) error { causes = append(causes, cause); return nil })
		}
		err := co.Group(func(g *aio.Group) error {
			g.Go(listen)
			co.After(sec, func() { g.CancelCause(errA) })
			return listen(co)
		})
		wantItems(t, "causes", causes, errA, errA)
		return err
	})
}
