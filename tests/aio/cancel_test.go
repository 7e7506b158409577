package aio_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

// refusing returns a task function that refuses its cancellation and returns v.
func refusing[T any](v T) func(*aio.Co) (T, error) {
	return func(co *aio.Co) (T, error) {
		return v, co.Catch(func() error { return hang(co) }, func(error) error {
			co.Uncancel()
			return nil
		})
	}
}

// selfCancelled runs fn in a task that has just cancelled itself, and returns the task.
func selfCancelled(co *aio.Co, fn func(*aio.Co) error) (task *aio.Task[struct{}]) {
	task = co.Go(func(co *aio.Co) error {
		task.Cancel()
		return fn(co)
	})
	aio.Wait(co, aio.AllDone, task)
	return task
}

func TestTaskCancelledBeforeItsFirstStepNeverRuns(t *testing.T) {
	run(t, func(co *aio.Co) error {
		task := co.Go(func(*aio.Co) error { return errA })
		want(t, "Cancel", task.Cancel(), true)
		want(t, "state after Cancel", task.State(), aio.Pending)
		_, err := task.Await(co)
		want(t, "error", err, aio.ErrCancelled)
		want(t, "second Cancel", task.Cancel(), false)
		want(t, "Cancelling", task.Cancelling(), 1)
		return nil
	})
}

func TestTimeoutDoesNotEatAnEarlierCancellation(t *testing.T) {
	run(t, func(co *aio.Co) error {
		task := selfCancelled(co, func(co *aio.Co) error { return co.Timeout(0, nap(co, sec)) })
		want(t, "error", errOf(task), aio.ErrCancelled)
		return nil
	})
}

func TestOutsideCancelAndTimeoutOnOneTurnEndCancelled(t *testing.T) {
	run(t, func(co *aio.Co) error {
		task := cancelAfter(co, sec, func(co *aio.Co) error { return co.Timeout(sec, nap(co, time.Hour)) })
		want(t, "state", task.State(), aio.Cancelled)
		want(t, "requests left", task.Cancelling(), 1)
		return nil
	})
}

func TestParentCancelledWhileAwaitingItsCancelledChildEndsCancelled(t *testing.T) {
	run(t, func(co *aio.Co) error {
		parent := cancelAfter(co, 2*sec, func(co *aio.Co) error {
			child := co.Go(func(co *aio.Co) error {
				return co.Finally(nap(co, time.Hour), time.Minute, func(error) error { return nap(co, 3*sec)() })
			})
			co.Sleep(sec)
			child.Cancel()
			_, _ = child.Await(co)
			return errA
		})
		want(t, "error", errOf(parent), aio.ErrCancelled)
		return nil
	})
}

func TestAbsorbedRequestIsThrownByTheNextCallThatCouldSuspend(t *testing.T) {
	calls := map[string]func(*aio.Co){
		"Yield":      (*aio.Co).Yield,
		"Checkpoint": (*aio.Co).Checkpoint,
		"a free Mutex": func(co *aio.Co) {
			new(aiosync.Mutex).Lock(co)
		},
		"a done future": func(co *aio.Co) {
			f := aio.NewFuture[int](co)
			_ = f.SetResult(1)
			_, _ = f.Await(co)
		},
		"a shielded task, which is not cancelled": func(co *aio.Co) {
			other := co.Go(sleeps(sec, nil))
			defer func() { want(t, "requests forwarded", other.Cancelling(), 0) }()
			_, _ = aio.Shield(other).Await(co)
		},
	}
	for name, call := range calls {
		run(t, func(co *aio.Co) error {
			var got int
			parent := cancelAfter(co, sec, func(co *aio.Co) error {
				got, _ = aio.Spawn(co, refusing(7)).Await(co)
				call(co)
				return errA
			})
			want(t, name+": result", got, 7)
			want(t, name+": error", errOf(parent), aio.ErrCancelled)
			return nil
		})
	}
}

func TestTaskThatReturnsBeforeARequestLandsKeepsItsResult(t *testing.T) {
	run(t, func(co *aio.Co) error {
		task := selfCancelled(co, func(*aio.Co) error { return nil })
		want(t, "state", task.State(), aio.Finished)
		return nil
	})
}

func TestWorkerThatSuspendsOnlyInCleanupTakesNoFurtherItem(t *testing.T) {
	run(t, func(co *aio.Co) error {
		q := aiosync.NewQueue[int](10)
		for i := range 10 {
			_ = q.TryPut(i)
		}
		worker := cancelAfter(co, 2500*ms, func(co *aio.Co) error {
			for {
				_, err := q.Get(co)
				if err == nil {
					err = co.Finally(func() error { return nil }, time.Minute, func(error) error { return nap(co, sec)() })
				}
				if err != nil {
					return err
				}
			}
		})
		want(t, "state", worker.State(), aio.Cancelled)
		want(t, "items left", q.Len(), 7)
		return nil
	})
}

func TestScopesWorkInsideDeferredCleanup(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var finished bool
		task := cancelAfter(co, sec, func(co *aio.Co) error {
			defer func() {
				want(t, "Timeout", co.Timeout(sec, nap(co, time.Hour)), aio.ErrTimeout) //aiovet:ignore a deferred suspension is what is tested
				wantIs(t, co.Group(func(g *aio.Group) error {
					g.Go(sleeps(sec, errA))
					return hang(co)
				}), errA)
				co.Sleep(sec)
				finished = true
			}()
			return hang(co)
		})
		want(t, "cleanup finished", finished, true)
		want(t, "error", errOf(task), aio.ErrCancelled)
		return nil
	})
}

func TestCauseReachesEveryAwaiter(t *testing.T) {
	why := errors.New("operator asked")
	run(t, func(co *aio.Co) error {
		var cancelled []*aio.Task[struct{}]
		shielded := co.Go(sleeps(time.Minute, nil))
		task := co.Go(func(co *aio.Co) error {
			return co.Group(func(g *aio.Group) error {
				cancelled = append(cancelled, g.Go(func(co *aio.Co) error {
					return co.Catch(func() error {
						_, err := aio.Shield(shielded).Await(co)
						return err
					}, func(cause error) error {
						want(t, "cause", cause, why)
						return cause
					})
				}))
				return nil
			})
		})
		for range 3 {
			inner := task
			cancelled = append(cancelled, inner)
			task = co.Go(func(co *aio.Co) error {
				_, err := inner.Await(co)
				return err
			})
		}
		co.Sleep(sec)
		task.CancelCause(why)
		for _, task := range append(cancelled, task) {
			_, err := aio.Shield(task).Await(co)
			wantIs(t, err, aio.ErrCancelled, why)
		}
		_, err := shielded.Await(co)
		return err
	})
}

func TestCauseIsKeptWhenATaskReturnsErrCancelled(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var task *aio.Task[struct{}]
		task = co.Go(func(*aio.Co) error { task.CancelCause(errA); return aio.ErrCancelled })
		_, err := task.Await(co)
		wantIs(t, err, aio.ErrCancelled, errA)
		return nil
	})
}

func TestEveryCauseIsKept(t *testing.T) {
	run(t, func(co *aio.Co) error {
		task := co.Go(hang)
		co.Yield()
		for _, cause := range []error{errA, errA, nil, errB} {
			task.CancelCause(cause)
		}
		_, err := task.Await(co)
		wantIs(t, err, errA, errB)
		want(t, "Cancelling", task.Cancelling(), 4)
		return nil
	})
}

func TestCancellationUnwindsThroughAnIterator(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var closed bool
		numbers := func(yield func(int) bool) {
			defer func() { closed = true }()
			for i := 0; yield(i); i++ {
			}
		}
		task := cancelAfter(co, 3*sec, func(co *aio.Co) error {
			for range numbers {
				co.Sleep(sec)
			}
			return nil
		})
		want(t, "iterator closed", closed, true)
		want(t, "state", task.State(), aio.Cancelled)
		return nil
	})
}

func TestUncancelLeavesATimeoutsRequest(t *testing.T) {
	run(t, func(co *aio.Co) error {
		err := co.Timeout(sec, func() error {
			_, err := refusing(0)(co)
			return errors.Join(err, errA)
		})
		want(t, "error", err, aio.ErrTimeout)
		want(t, "Cancelling", co.Cancelling(), 0)
		return nil
	})
}

func TestUncancelWithdrawsOneRequestOfTwo(t *testing.T) {
	run(t, func(co *aio.Co) error {
		task := aio.Spawn(co, refusing(7))
		co.Yield()
		task.Cancel()
		task.Cancel()
		_, err := task.Await(co)
		want(t, "error", err, aio.ErrCancelled)
		return nil
	})
}

func TestUncancelCannotReachARequestThatItsCatchDidNotSee(t *testing.T) {
	run(t, func(co *aio.Co) error {
		refuseTimeout := func(co *aio.Co) error {
			return co.Timeout(2*sec, func() error {
				_, err := refusing(0)(co)
				return err
			})
		}
		inFlight := cancelAfter(co, sec, func(co *aio.Co) error {
			defer func() { wantIs(t, refuseTimeout(co), aio.ErrTimeout) }() //aiovet:ignore a deferred suspension is what is tested
			return hang(co)
		})
		held := cancelAfter(co, sec, func(co *aio.Co) error {
			wantIs(t, co.Cleanup(time.Minute, func() error { return refuseTimeout(co) }), aio.ErrTimeout)
			return hang(co)
		})
		want(t, "in flight", inFlight.Cancelling(), 1)
		want(t, "held", held.State(), aio.Cancelled)
		return nil
	})
}

func TestAwaitThatWouldCloseACycleNamesIt(t *testing.T) {
	run(t, func(co *aio.Co) error {
		tasks := make([]*aio.Task[struct{}], 3)
		for i := range tasks {
			tasks[i] = co.Go(func(co *aio.Co) error {
				_, err := aio.Shield(tasks[(i+1)%3]).Await(co)
				return err
			}).Named(fmt.Sprint("t", i))
		}
		_, err := tasks[0].Await(co)
		wantIs(t, err, aio.ErrDeadlock)
		wantText(t, err, `"t2" waits for "t0" waits for "t1" waits for "t2"`)
		return nil
	})
}

func TestCycleThroughAGroupOrToItselfIsFound(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var parent *aio.Task[struct{}]
		awaitParent := func(co *aio.Co) error {
			_, err := parent.Await(co)
			return err
		}
		parent = co.Go(func(co *aio.Co) error {
			wantText(t, awaitParent(co), `"parent" waits for "parent"`)
			return co.Group(func(g *aio.Group) error {
				for range 100 {
					g.Go(hang)
				}
				g.Go(awaitParent).Named("child")
				return nil
			})
		}).Named("parent")
		wantText(t, awaitParent(co), `"child" waits for "parent" waits for "child"`)
		return nil
	})
}

// chain starts n tasks that each await the one before, and returns them head first.
func chain(in interface {
	Go(func(*aio.Co) error) *aio.Task[struct{}]
}, n int) []*aio.Task[struct{}] {
	tasks := []*aio.Task[struct{}]{in.Go(hang)}
	for i := range n - 1 {
		tasks = append(tasks, in.Go(func(co *aio.Co) error {
			_, err := tasks[i].Await(co)
			return err
		}))
	}
	headFirst := slices.Clone(tasks)
	slices.Reverse(headFirst)
	return headFirst
}

func TestLongChainUnwindsWhenItsHeadIsCancelledAndAtShutdown(t *testing.T) {
	for _, cancelHead := range []bool{true, false} {
		var tasks []*aio.Task[struct{}]
		run(t, func(co *aio.Co) error {
			tasks = chain(co, crowd)
			co.Sleep(sec)
			if cancelHead {
				return co.CancelAndWait(tasks[0])
			}
			return nil
		})
		want(t, "some task not cancelled", slices.ContainsFunc(tasks, func(task *aio.Task[struct{}]) bool { return !task.Cancelled() }), false)
	}
}

func TestGroupOfChainedChildrenCountsRequestsAsAsyncioDoes(t *testing.T) {
	run(t, func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error {
			tasks := chain(g, 50)
			co.Yield()
			g.Cancel()
			for i, task := range tasks {
				want(t, "requests", task.Cancelling(), i+1)
			}
			return nil
		})
	})
}
