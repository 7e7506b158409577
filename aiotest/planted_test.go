package aiotest_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/aiotest"
)

// Each planted bug has a comment on the line that the sweep must name.

// A broker hands out each job until it is acked, and every reply takes time.
type broker struct{ waiting, out, acked []int }

func (b *broker) get(co *aio.Co) int {
	co.Sleep(time.Millisecond)
	job := b.waiting[0]
	b.waiting, b.out = b.waiting[1:], append(b.out, job)
	return job
}

func (b *broker) settle(co *aio.Co, job int, done bool) {
	co.Sleep(time.Millisecond)
	b.out = slices.DeleteFunc(b.out, func(j int) bool { return j == job })
	if done {
		b.acked = append(b.acked, job)
	} else {
		b.waiting = append(b.waiting, job)
	}
}

// jobs is a scenario in which a worker calls step until no job is waiting.
func jobs(step func(*aio.Co, *broker) error) aiotest.Scenario {
	return func(t *testing.T, co *aio.Co) error {
		b := &broker{waiting: []int{1, 2, 3}}
		err := finish(co, aiotest.Target(co, func(co *aio.Co) (err error) {
			for len(b.waiting) > 0 && err == nil {
				err = step(co, b)
			}
			return err
		}).Named("worker"))
		if len(b.out) > 0 {
			t.Errorf("jobs %v are neither acked nor handed back", b.out)
		}
		return err
	}
}

// finish waits for task and returns its failure, which being cancelled is not.
func finish(co *aio.Co, task aio.Handle) error {
	aio.Wait(co, aio.AllDone, task)
	return co.CancelAndWait(task)
}

func losesJob(co *aio.Co, b *broker) error {
	job := b.get(co)
	co.Sleep(time.Second) // bug: lost job
	return co.Cleanup(time.Second, func() error { b.settle(co, job, true); return nil })
}

// interruptibleNack survives any one cancellation.
func interruptibleNack(co *aio.Co, b *broker) error {
	job := b.get(co)
	return co.Catch(func() error {
		co.Sleep(time.Second)
		b.settle(co, job, true)
		return nil
	}, func(error) error {
		b.settle(co, job, false) // bug: interrupted nack
		return nil
	})
}

func settlesAlways(co *aio.Co, b *broker) error {
	job := b.get(co)
	return co.Finally(
		func() error { co.Sleep(time.Second); return nil },
		time.Second,
		func(outcome error) error { b.settle(co, job, outcome == nil); return nil })
}

// permits is a scenario in which a target calls use thrice with one permit.
func permits(use func(*aio.Co, *aio.Group, *aiosync.Semaphore)) aiotest.Scenario {
	return func(t *testing.T, co *aio.Co) error {
		sem := aiosync.NewSemaphore(1)
		err := finish(co, aiotest.Target(co, func(co *aio.Co) error {
			return co.Group(func(g *aio.Group) error {
				for range 3 {
					use(co, g, sem)
				}
				return nil
			})
		}))
		if !sem.TryAcquire() {
			t.Error("the permit has leaked")
		}
		return err
	}
}

//aiovet:ignore this is the planted bug
func releasesLate(_ *aio.Co, g *aio.Group, sem *aiosync.Semaphore) {
	g.Go(func(co *aio.Co) error {
		sem.Acquire(co)
		co.Sleep(time.Second) // bug: leaked permit
		sem.Release()
		return nil
	})
}

func releasesInChild(co *aio.Co, g *aio.Group, sem *aiosync.Semaphore) {
	sem.Acquire(co)
	g.Go(func(co *aio.Co) error { // bug: child that never starts
		defer sem.Release()
		co.Sleep(time.Second)
		return nil
	})
}

func releasesAlways(_ *aio.Co, g *aio.Group, sem *aiosync.Semaphore) {
	g.Go(func(co *aio.Co) error {
		sem.Acquire(co)
		defer sem.Release()
		co.Sleep(time.Second)
		return nil
	})
}

// handOff is a scenario with a home-made lock that is handed to a task three groups
// below the target. Unless passOn is set, a waiter that is woken and then cancelled
// keeps the next one waiting.
func handOff(passOn bool) aiotest.Scenario {
	return func(_ *testing.T, co *aio.Co) error {
		var line aio.WaitQueue
		unlock := func() { line.WakeOne() }
		var unclaimed func()
		if passOn {
			unclaimed = unlock
		}
		first := aiotest.Target(co, nested(3, func(co *aio.Co) error {
			line.Wait(co, unclaimed) // bug: lost wake-up
			unlock()
			return nil
		}))
		co.Sleep(time.Second)
		co.After(time.Second, unlock)
		line.Wait(co, nil)
		return finish(co, first)
	}
}

func nested(depth int, fn func(*aio.Co) error) func(*aio.Co) error {
	if depth == 0 {
		return fn
	}
	return func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error { g.Go(nested(depth-1, fn)); return nil })
	}
}

func swallows(_ *testing.T, co *aio.Co) error {
	return finish(co, aiotest.Target(co, func(co *aio.Co) error {
		//aiovet:ignore this is the planted bug
		defer func() { _ = recover() }()
		co.Sleep(time.Second) // bug: swallowed
		return nil
	}))
}

// startUp is a scenario whose client needs its server to have run first.
func startUp(waits bool) aiotest.Scenario {
	return func(_ *testing.T, co *aio.Co) error {
		var listening aiosync.Event
		return co.Group(func(g *aio.Group) error {
			g.Go(func(*aio.Co) error { listening.Set(); return nil })
			g.Go(func(co *aio.Co) error {
				if waits {
					listening.Wait(co)
				}
				if !listening.IsSet() {
					return errors.New("connection refused")
				}
				return nil
			})
			return nil
		})
	}
}

// roundTrip stands for a request to a server.
func roundTrip(co *aio.Co) error {
	return co.Call(func(context.Context) error { time.Sleep(time.Millisecond); return nil })
}

// A shop owes a parcel or a refund for each charge.
type shop struct{ owed int }

func (s *shop) settle(co *aio.Co) error {
	err := roundTrip(co)
	if err == nil {
		s.owed--
	}
	return err
}

// refund outlasts the faults of any one run.
func (s *shop) refund(co *aio.Co) (err error) {
	for range 3 {
		if err = s.settle(co); err == nil {
			break
		}
	}
	return err
}

// order is a scenario in which a target charges a customer, and then calls ship.
func order(ship func(*aio.Co, *shop) error) aiotest.Scenario {
	return func(t *testing.T, co *aio.Co) error {
		s := new(shop)
		err := finish(co, aiotest.Target(co, func(co *aio.Co) error {
			s.owed++
			return ship(co, s)
		}).Named("seller"))
		if s.owed != 0 {
			t.Errorf("the shop owes %d", s.owed)
		}
		return ignore(err, aiotest.ErrInjected)
	}
}

func shipsOrNot(co *aio.Co, s *shop) error {
	return co.Cleanup(time.Second, func() error {
		return s.settle(co) // bug: no refund
	})
}

func refundsOnce(co *aio.Co, s *shop) error {
	return co.Cleanup(time.Second, func() error {
		if s.settle(co) == nil {
			return nil
		}
		return s.settle(co) // bug: failed refund
	})
}

func refundsUnprotected(co *aio.Co, s *shop) error {
	if co.Cleanup(time.Second, func() error { return s.settle(co) }) == nil {
		return nil
	}
	co.Sleep(time.Second) // bug: interrupted back-off
	return co.Cleanup(time.Second, func() error { return s.refund(co) })
}

// cleansUpOnce retries after a fault, but not after a cancellation.
func cleansUpOnce(co *aio.Co, s *shop) error {
	return co.Finally(func() error { co.Sleep(time.Second); return nil }, time.Second, func(outcome error) error {
		if outcome == nil {
			return s.refund(co)
		}
		return s.settle(co) // bug: failed cleanup
	})
}

func refundsAlways(co *aio.Co, s *shop) error {
	return co.Finally(func() error { return s.settle(co) }, time.Second, func(error) error {
		if s.owed == 0 {
			return nil
		}
		return s.refund(co)
	})
}

type plantedBug struct {
	name, symptom, moment string
	scenario              aiotest.Scenario
}

// plantedFaults are on error paths.
var plantedFaults = []plantedBug{
	{"no refund", "the shop owes 1", "task1-op1-fails", order(shipsOrNot)},
	{"failed refund", "the shop owes 1", "task1-op1-fails/task1-op2-fails", order(refundsOnce)},
	{"interrupted back-off", "the shop owes 1", "task1-op1-fails/task1-wait1-parked", order(refundsUnprotected)},
	{"failed cleanup", "the shop owes 1", "task1-wait1-parked/task1-op1-fails", order(cleansUpOnce)},
}

var plantedBugs = []plantedBug{
	{"lost job", "neither acked nor handed back", "task1-wait2-parked", jobs(losesJob)},
	{"interrupted nack", "neither acked nor handed back", "task1-wait2-parked/task1-wait3-parked", jobs(interruptibleNack)},
	{"leaked permit", "the permit has leaked", "task1.1-start", permits(releasesLate)},
	{"child that never starts", "the permit has leaked", "task1.1-start", permits(releasesInChild)},
	{"lost wake-up", "deadlock", "task1.1.1.1-wait1-woken", handOff(false)},
	{"swallowed", "swallowed its cancellation", "task1-wait1-parked", swallows},
}

func TestPlantedBugsHideFromAPlainRun(t *testing.T) {
	for _, bug := range plantedBugs {
		t.Run(bug.name, func(t *testing.T) { aiotest.Run(t, bug.scenario) })
	}
	aiotest.Run(t, startUp(false))
}

func TestPlantedFaultsHideFromASweepOfCancellations(t *testing.T) {
	for _, bug := range plantedFaults {
		t.Run(bug.name, func(t *testing.T) { aiotest.Sweep(t, bug.scenario) })
	}
}

func TestFixedVersionsPass(t *testing.T) {
	t.Run("order", func(t *testing.T) { aiotest.SweepFaults(t, order(refundsAlways)) })
	t.Run("jobs", func(t *testing.T) { aiotest.Sweep(t, jobs(settlesAlways)) })
	t.Run("permits", func(t *testing.T) { aiotest.Sweep(t, permits(releasesAlways)) })
	t.Run("hand-off", func(t *testing.T) { aiotest.Sweep(t, handOff(true)) })
	t.Run("start-up", func(t *testing.T) { aiotest.Shuffle(t, 50, startUp(true)) })
}
