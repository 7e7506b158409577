package aiotest_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/aiotest"
)

// torture sweeps scenario, and shuffles it.
func torture(t *testing.T, scenario aiotest.Scenario) {
	t.Helper()
	aiotest.Sweep(t, scenario)
	aiotest.Shuffle(t, 10, scenario)
}

type tasks []*aio.Task[struct{}]

// targets starts n targets, and gives each its number.
func targets(co *aio.Co, n int, fn func(co *aio.Co, i int) error) (all tasks) {
	for i := range n {
		all = append(all, aiotest.Target(co, func(co *aio.Co) error { return fn(co, i) }))
	}
	return all
}

func (all tasks) finish(co *aio.Co) (err error) {
	for _, task := range all {
		err = errors.Join(err, finish(co, task))
	}
	return err
}

func sameItems(t *testing.T, got, want []int) {
	t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("got items %v, want %v", got, want)
	}
}

func TestLocksStayWhole(t *testing.T) {
	type lock struct {
		permits int
		acquire func(*aio.Co)
		release func()
		try     func() bool
	}
	for name, newLock := range map[string]func() lock{
		"Mutex":     func() lock { m := new(aiosync.Mutex); return lock{1, m.Lock, m.Unlock, m.TryLock} },
		"Semaphore": func() lock { s := aiosync.NewSemaphore(2); return lock{2, s.Acquire, s.Release, s.TryAcquire} },
	} {
		t.Run(name, func(t *testing.T) {
			torture(t, func(t *testing.T, co *aio.Co) error {
				l, holders := newLock(), 0
				err := targets(co, 5, func(co *aio.Co, _ int) error {
					l.acquire(co)
					defer func() { holders--; l.release() }()
					if holders++; holders > l.permits {
						t.Errorf("%d holders", holders)
					}
					//aiovet:ignore it gives the second cancellation a place to land
					defer co.Yield()
					co.Sleep(time.Second)
					return nil
				}).finish(co)
				free := 0
				for l.try() {
					free++
				}
				if free != l.permits {
					t.Errorf("%d permits are free, want %d", free, l.permits)
				}
				return err
			})
		})
	}
}

func TestQueueNeitherLosesNorRepeats(t *testing.T) {
	torture(t, func(t *testing.T, co *aio.Co) error {
		q := aiosync.NewQueue[int](1)
		var put, got []int
		getters := targets(co, 2, func(co *aio.Co, _ int) error {
			for {
				v, err := q.Get(co)
				if err != nil {
					return nil // closed
				}
				got = append(got, v)
				q.TaskDone()
				co.Sleep(time.Second)
			}
		})
		err := targets(co, 3, func(co *aio.Co, i int) error {
			for _, v := range []int{i, 10 + i} {
				if err := q.Put(co, v); err != nil {
					return err
				}
				put = append(put, v)
			}
			q.Join(co)
			return nil
		}).finish(co)
		q.Join(co)
		q.Close()
		sameItems(t, got, put)
		return errors.Join(err, getters.finish(co))
	})
}

// One wake-up is meant for two waiters, so whichever is cancelled, the other must
// get it.
func TestALoneWakeUpPassesOn(t *testing.T) {
	for name, pair := range map[string]func() (wait func(*aio.Co), wake func()){
		"Get": func() (func(*aio.Co), func()) {
			q := aiosync.NewQueue[int](1)
			return func(co *aio.Co) { _, _ = q.Get(co) }, func() { _ = q.TryPut(1) }
		},
		"Put": func() (func(*aio.Co), func()) {
			q := aiosync.NewQueue[int](1)
			_ = q.TryPut(0)
			return func(co *aio.Co) { _ = q.Put(co, 1) }, func() { _, _ = q.TryGet() }
		},
		"Cond": func() (func(*aio.Co), func()) {
			var c aiosync.Cond
			open := false
			return func(co *aio.Co) { c.Wait(co, func() bool { return open }) }, func() { open = true; c.Signal() }
		},
	} {
		t.Run(name, func(t *testing.T) {
			torture(t, func(t *testing.T, co *aio.Co) error {
				wait, wake := pair()
				served := 0
				waiters := targets(co, 2, func(co *aio.Co, _ int) error { wait(co); served++; return nil })
				co.After(time.Second, wake)
				co.Sleep(time.Minute)
				if served != 1 {
					t.Errorf("%d waiters were served, want 1", served)
				}
				return errors.Join(co.CancelAndWait(waiters[0]), co.CancelAndWait(waiters[1]))
			})
		})
	}
}

func TestEventWakesTheOtherWaiters(t *testing.T) {
	torture(t, func(t *testing.T, co *aio.Co) error {
		var e aiosync.Event
		woken := 0
		co.After(time.Second, e.Set)
		err := targets(co, 3, func(co *aio.Co, _ int) error { e.Wait(co); woken++; return nil }).finish(co)
		if woken < 2 {
			t.Errorf("%d of 3 waiters woke, and at most one was cancelled", woken)
		}
		return err
	})
}

func TestBarrierCountsOnlyThoseWhoStay(t *testing.T) {
	torture(t, func(t *testing.T, co *aio.Co) error {
		b := aiosync.NewBarrier(3)
		var indices []int
		parties := targets(co, 4, func(co *aio.Co, i int) error {
			co.Sleep(time.Duration(i) * time.Second)
			indices = append(indices, b.Wait(co))
			return nil
		})
		co.Sleep(time.Minute)
		slices.Sort(indices)
		// A waiter that is cancelled after the last has arrived takes its index away.
		if n := len(indices); n < 2 || n > 3 || indices[0] != 0 || indices[n-1] > 2 || len(slices.Compact(indices)) != n {
			t.Errorf("the indices are %v", indices)
		}
		for _, party := range parties {
			party.Cancel()
		}
		return parties.finish(co)
	})
}

func TestAPoolLendsOnlyWholeValuesAndLosesNoSlot(t *testing.T) {
	type conn struct{ asked bool }
	scenario := func(t *testing.T, co *aio.Co) error {
		const size = 2
		open := 0
		p := aiosync.NewPool(size, func(co *aio.Co) (*conn, error) {
			if err := roundTrip(co); err != nil {
				return nil, err
			}
			if open++; open > size {
				t.Errorf("%d values are open", open)
			}
			return new(conn), nil
		}, func(*conn) { open-- })
		ask := func(co *aio.Co, _ int) error {
			return ignore(p.Use(co, func(c *conn) error {
				if c.asked {
					t.Error("got a value that is half used")
				}
				c.asked = true
				// A careless client drops the error that stands for a cancellation.
				_ = co.Intercept(func() error { co.Sleep(time.Second); c.asked = false; return nil })
				return nil
			}), aiotest.ErrInjected)
		}
		err := targets(co, 4, ask).finish(co)
		err = errors.Join(err, p.Use(co, func(*conn) error { return ask(co, 0) })) // which takes both slots
		if p.Close(); open != 0 {
			t.Errorf("%d values are left open", open)
		}
		return err
	}
	aiotest.SweepFaults(t, scenario)
	aiotest.Shuffle(t, 10, scenario)
}

func TestSelectGivesEachItemToOneTask(t *testing.T) {
	torture(t, func(t *testing.T, co *aio.Co) error {
		a, b := aiosync.NewQueue[int](4), aiosync.NewQueue[int](4)
		var stop aiosync.Event
		var got []int
		selectors := targets(co, 2, func(co *aio.Co, _ int) error {
			for {
				var v int
				if i, err := aiosync.Select(co, aiosync.OnItem(a, &v), aiosync.OnItem(b, &v), aiosync.OnSet(&stop)); i == 2 || err != nil {
					return err
				}
				got = append(got, v)
			}
		})
		getter := aiotest.Target(co, func(co *aio.Co) error {
			for v := range a.All(co) {
				got = append(got, v)
			}
			return nil
		})
		for v, queues := range [][]*aiosync.Queue[int]{{a}, {a, b}, {b}, {b, a}, {a}} {
			co.Sleep(time.Second)
			for i, q := range queues {
				_ = q.TryPut(10*v + i)
			}
			if co.Sleep(time.Second); a.Len()+b.Len() > 0 {
				t.Errorf("a wake-up of round %d was lost", v)
			}
		}
		sameItems(t, got, []int{0, 10, 11, 20, 30, 31, 40})
		stop.Set()
		err := selectors.finish(co)
		a.Close()
		return errors.Join(err, finish(co, getter))
	})
}
