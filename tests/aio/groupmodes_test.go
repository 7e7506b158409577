package aio_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
)

func TestKeepGoingRunsEveryChildAndReturnsEveryFailure(t *testing.T) {
	elapsed := run(t, func(co *aio.Co) error {
		err := co.Group(func(g *aio.Group) error {
			g.KeepGoing()
			g.Go(sleeps(sec, errA))
			g.Go(sleeps(3*sec, errB))
			co.Sleep(2 * sec)
			g.Go(sleeps(2*sec, nil))
			return nil
		})
		wantIs(t, err, errA, errB)
		return nil
	})
	want(t, "elapsed", elapsed, 4*sec)
}

func TestKeepGoingStopsForTheBodysErrorOrAPanic(t *testing.T) {
	for text, stop := range map[string]func(*aio.Group) error{
		errA.Error(): func(*aio.Group) error { return errA },
		"boom": func(g *aio.Group) error {
			g.Go(func(*aio.Co) error { panic("boom") })
			return nil
		},
	} {
		elapsed := run(t, func(co *aio.Co) error {
			wantText(t, co.Recover(func() error {
				return co.Group(func(g *aio.Group) error {
					g.KeepGoing()
					g.Go(sleeps(time.Hour, nil))
					return stop(g)
				})
			}), text)
			return nil
		})
		want(t, "elapsed", elapsed, 0)
	}
}

func TestKeepGoingDoesNotHideATimeoutBehindAnEarlierFailure(t *testing.T) {
	run(t, func(co *aio.Co) error {
		err := co.Timeout(2*sec, func() error {
			return co.Group(func(g *aio.Group) error {
				g.KeepGoing()
				g.Go(sleeps(sec, errA))
				g.Go(hang)
				return nil
			})
		})
		wantIs(t, err, errA, aio.ErrTimeout)
		return nil
	})
}

func TestBackgroundChildIsCancelledWhenTheRestAreDone(t *testing.T) {
	for _, c := range []struct{ body, child time.Duration }{{sec, 3 * sec}, {3 * sec, sec}} {
		elapsed := run(t, func(co *aio.Co) error {
			var heartbeat *aio.Task[struct{}]
			err := co.Group(func(g *aio.Group) error {
				g.SetLimit(1)
				heartbeat = g.Background(lingers(sec))
				g.Submit(co, sleeps(c.child, nil))
				return nap(co, c.body)()
			})
			want(t, "state", heartbeat.State(), aio.Cancelled)
			return err
		})
		want(t, "elapsed", elapsed, 4*sec)
	}
}

func TestBackgroundFailureStopsTheGroup(t *testing.T) {
	elapsed := run(t, func(co *aio.Co) error {
		wantIs(t, co.Group(func(g *aio.Group) error {
			g.Background(sleeps(sec, errA))
			g.Go(hang)
			return hang(co)
		}), errA)
		return nil
	})
	want(t, "elapsed", elapsed, sec)
}

func TestBackgroundCleanupFailureIsReturned(t *testing.T) {
	run(t, func(co *aio.Co) error {
		wantIs(t, co.Group(func(g *aio.Group) error {
			g.Background(func(co *aio.Co) error {
				return co.Finally(nap(co, time.Hour), sec, func(error) error { return errA })
			})
			return nap(co, sec)()
		}), errA)
		return nil
	})
}

func TestSubmitWaitsForRoom(t *testing.T) {
	run(t, func(co *aio.Co) error {
		start := time.Now()
		return co.Group(func(g *aio.Group) error {
			g.SetLimit(2)
			for i := range 6 {
				g.Submit(co, sleeps(sec, nil))
				wantElapsed(t, start, time.Duration(i/2)*sec)
			}
			return nil
		})
	})
}

func TestSetLimitCanBeChangedWhileTasksWait(t *testing.T) {
	run(t, func(co *aio.Co) error {
		start := time.Now()
		return co.Group(func(g *aio.Group) error {
			g.SetLimit(1)
			g.Submit(co, sleeps(5*sec, nil))
			co.After(sec, func() { g.SetLimit(2) })
			g.Submit(co, sleeps(sec, nil))
			wantElapsed(t, start, sec)
			g.SetLimit(1)
			g.Submit(co, sleeps(sec, nil))
			wantElapsed(t, start, 5*sec)
			return nil
		})
	})
}

func TestGoInAGroupWithALimitIsMisuseAtOnce(t *testing.T) {
	e := try(t, func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error {
			g.SetLimit(1)
			g.Go(hang)
			return nil
		})
	})
	wantText(t, e.panic, "limit of 1", "Group.Submit")
}

func TestSubmitPassesOnItsRoomWheneverItIsCancelled(t *testing.T) {
	atEveryTurn(t, func(t *testing.T, co *aio.Co, delay func(*aio.Co)) {
		var submitted, ran [2]bool
		err := co.Group(func(g *aio.Group) error {
			g.SetLimit(1)
			g.Submit(co, sleeps(sec, nil))
			submitter := func(i int) *aio.Task[struct{}] {
				return co.Go(func(co *aio.Co) error {
					g.Submit(co, func(*aio.Co) error { ran[i] = true; return nil })
					submitted[i] = true
					return nil
				})
			}
			first, _ := submitter(0), submitter(1)
			co.Sleep(sec)
			delay(co)
			first.Cancel()
			return nil
		})
		want(t, "error", err, nil)
		want(t, "ran", ran, submitted)
		want(t, "the second was submitted", submitted[1], true)
	})
}

func TestGroupOutlastsAWaitingSubmitter(t *testing.T) {
	elapsed := run(t, func(co *aio.Co) error {
		var heartbeat, late *aio.Task[struct{}]
		err := co.Group(func(g *aio.Group) error {
			g.SetLimit(1)
			g.Submit(co, sleeps(sec, nil))
			heartbeat = g.Background(hang)
			co.Go(func(co *aio.Co) error {
				late = g.Submit(co, func(co *aio.Co) error {
					co.Sleep(sec)
					want(t, "the background child", heartbeat.State(), aio.Pending)
					return nil
				})
				return nil
			})
			return nil
		})
		want(t, "the late child", late.State(), aio.Finished)
		return err
	})
	want(t, "elapsed", elapsed, 2*sec)
}

func TestSubmitToAStoppingGroupRunsNothing(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var children []*aio.Task[struct{}]
		wantIs(t, co.Group(func(g *aio.Group) error {
			g.SetLimit(1)
			g.Submit(co, sleeps(sec, errA))
			for range 3 {
				co.Go(func(co *aio.Co) error {
					child := g.Submit(co, func(*aio.Co) error { return errB })
					children = append(children, child)
					return nil
				})
			}
			return nil
		}), errA)
		want(t, "children", len(children), 3)
		for _, child := range children {
			want(t, "state", child.State(), aio.Cancelled)
		}
		return nil
	})
}

func TestStartWaitsUntilTheChildIsReady(t *testing.T) {
	elapsed := run(t, func(co *aio.Co) error {
		start := time.Now()
		return co.Group(func(g *aio.Group) error {
			task, err := g.Start(co, func(co *aio.Co, ready func()) error {
				co.Sleep(sec)
				ready()
				ready()
				return nap(co, sec)()
			})
			wantElapsed(t, start, sec)
			want(t, "state", task.State(), aio.Pending)
			return err
		})
	})
	want(t, "elapsed", elapsed, 2*sec)
}

func TestStartFailsIfTheChildEndsFirst(t *testing.T) {
	run(t, func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error {
			sibling := g.Go(sleeps(sec, nil))
			_, err := g.Start(co, func(*aio.Co, func()) error { return nil })
			wantText(t, err, "TestStartFailsIfTheChildEndsFirst", "before it was ready")
			_, err = g.Start(co, func(*aio.Co, func()) error { return errA })
			want(t, "error", err, errA)
			_, err = sibling.Await(co)
			return err
		})
	})
}

func TestFailureAfterReadyIsTheGroups(t *testing.T) {
	run(t, func(co *aio.Co) error {
		err := co.Group(func(g *aio.Group) error {
			_, err := g.Start(co, func(_ *aio.Co, ready func()) error { ready(); return errA })
			return err
		})
		want(t, "error", err.Error(), errA.Error())
		return nil
	})
}

func TestStartCancelledStopsTheChildAndWaitsForIt(t *testing.T) {
	elapsed := run(t, func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error {
			start := time.Now()
			wantIs(t, co.Timeout(sec, func() error {
				_, err := g.Start(co, func(co *aio.Co, ready func()) error {
					return co.Finally(nap(co, time.Hour), time.Minute, func(error) error {
						ready() // too late
						return sleeps(sec, errA)(co)
					})
				})
				return err
			}), aio.ErrTimeout, errA)
			wantElapsed(t, start, 2*sec)
			return nil
		})
	})
	want(t, "elapsed", elapsed, 2*sec)
}

func TestGroupsStopCancelsAChildThatIsStarting(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var starter *aio.Task[struct{}]
		wantIs(t, co.Group(func(g *aio.Group) error {
			starter = co.Go(func(co *aio.Co) error {
				_, err := g.Start(co, func(co *aio.Co, _ func()) error { return hang(co) })
				return err
			})
			return sleeps(sec, errA)(co)
		}), errA)
		_, err := starter.Await(co)
		wantText(t, err, "before it was ready")
		return nil
	})
}

func TestStartLosesNoFailureWheneverItIsCancelled(t *testing.T) {
	for turns := range 8 {
		var failed bool
		e := try(t, func(co *aio.Co) error {
			task := co.Go(func(co *aio.Co) error {
				return co.Group(func(g *aio.Group) error {
					_, err := g.Start(co, func(co *aio.Co, _ func()) error { co.Yield(); failed = true; return errA })
					return err
				})
			})
			for range turns {
				co.Yield()
			}
			return co.CancelAndWait(task)
		})
		want(t, "the failure came out", errors.Is(e.err, errA), failed)
		want(t, "logs", e.logs, "")
	}
}

func TestChildrenThatAllSubmitToTheirFullGroupDeadlock(t *testing.T) {
	submit := func(co *aio.Co, g *aio.Group) error { g.Submit(co, sleeps(0, nil)); return nil }
	jam := func(co *aio.Co, first func(*aio.Co, *aio.Group) error) error {
		return co.Group(func(g *aio.Group) error {
			g.SetLimit(2)
			g.Background(hang)
			g.Submit(co, func(co *aio.Co) error { return first(co, g) })
			g.Submit(co, func(co *aio.Co) error { return submit(co, g) })
			return nil
		})
	}
	run(t, func(co *aio.Co) error {
		wantIs(t, jam(co, submit), aio.ErrDeadlock)
		wantIs(t, jam(co, func(co *aio.Co, g *aio.Group) error {
			return group(co, func(co *aio.Co) error { return submit(co, g) })
		}), aio.ErrDeadlock)
		wantIs(t, jam(co, func(co *aio.Co, g *aio.Group) error {
			_, err := co.Go(func(co *aio.Co) error { return submit(co, g) }).Await(co)
			return err
		}), aio.ErrDeadlock)
		return jam(co, func(co *aio.Co, g *aio.Group) error {
			want(t, "under a timeout", co.Timeout(sec, func() error { return submit(co, g) }), aio.ErrTimeout)
			return nil
		})
	})
}

func TestKeepGoingKeepsAThousandFailuresAndLogsTheRest(t *testing.T) {
	e := try(t, func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error {
			g.KeepGoing()
			for range 1003 {
				g.Go(sleeps(0, errA))
			}
			return nil
		})
	})
	want(t, "kept", strings.Count(e.err.Error(), errA.Error()), 1000)
	want(t, "logged", strings.Count(e.logs, errA.Error()), 3)
	wantText(t, e.err, "3 more")
}

func TestStartReturnsAChildThatWasReadyAsItsCallerWasCancelled(t *testing.T) {
	run(t, func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error {
			var starter, child *aio.Task[struct{}]
			starter = co.Go(func(co *aio.Co) error {
				child, _ = g.Start(co, func(co *aio.Co, ready func()) error { ready(); starter.Cancel(); return hang(co) })
				return hang(co)
			})
			aio.Wait(co, aio.AllDone, starter)
			want(t, "the starter", starter.State(), aio.Cancelled)
			return co.CancelAndWait(child)
		})
	})
}
