package aiosync_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

// A gate is any of the primitives, shut: each call of open lets one pass through.
type gate struct {
	pass func(*aio.Co)
	open func()
}

var gates = map[string]func() gate{
	"Mutex": func() gate {
		m := new(aiosync.Mutex)
		m.TryLock()
		return gate{m.Lock, m.Unlock}
	},
	"Semaphore": func() gate {
		s := aiosync.NewSemaphore(0)
		return gate{s.Acquire, s.Release}
	},
	"Cond": func() gate {
		c, tickets := new(aiosync.Cond), 0
		return gate{
			func(co *aio.Co) { c.Wait(co, func() bool { return tickets > 0 }); tickets-- },
			func() { tickets++; c.Signal() },
		}
	},
	"Get": func() gate {
		q := aiosync.NewQueue[int](aiosync.Unbounded)
		return gate{func(co *aio.Co) { _, _ = q.Get(co) }, func() { _ = q.TryPut(1) }}
	},
	"Put": func() gate {
		q := aiosync.NewQueue[int](1)
		_ = q.TryPut(1)
		return gate{func(co *aio.Co) { _ = q.Put(co, 1) }, func() { _, _ = q.TryGet() }}
	},
}

func eachGate(t *testing.T, test func(*testing.T, *aio.Co, gate)) {
	for name, shut := range gates {
		t.Run(name, func(t *testing.T) { run(t, func(co *aio.Co) { test(t, co, shut()) }) })
	}
}

func TestWaitersGoInTheOrderInWhichTheyCame(t *testing.T) {
	eachGate(t, func(t *testing.T, co *aio.Co, g gate) {
		tasks := line(co, 4, g.pass)
		for i := range tasks {
			g.open()
			settle(co)
			for j, task := range tasks {
				want(t, "done", task.Done(), j <= i)
			}
		}
	})
}

func TestACancelledWaitersTurnPassesToTheNext(t *testing.T) {
	for name, race := range races {
		t.Run(name, func(t *testing.T) {
			eachGate(t, func(t *testing.T, co *aio.Co, g gate) {
				tasks := line(co, 3, g.pass)
				race(g.open, tasks[0])
				settle(co)
				wantStates(t, tasks, aio.Cancelled, aio.Finished, aio.Pending)
			})
		})
	}
}

func TestATurnThatEveryWaiterMissesIsKept(t *testing.T) {
	eachGate(t, func(t *testing.T, co *aio.Co, g gate) {
		tasks := line(co, 2, g.pass)
		g.open()
		tasks[0].Cancel()
		co.Yield() // the first passes its turn to the second
		tasks[1].Cancel()
		tasks = append(tasks, line(co, 2, g.pass)...)
		wantStates(t, tasks, aio.Cancelled, aio.Cancelled, aio.Finished, aio.Pending)
	})
}

func TestAnOwedCancellationLandsOnlyAtARealSuspension(t *testing.T) {
	eachGate(t, func(t *testing.T, co *aio.Co, g gate) {
		g.open()
		passed := 0
		var task *aio.Task[struct{}]
		task = co.Go(func(co *aio.Co) error {
			for task.Cancel(); ; passed++ {
				g.pass(co)
			}
		})
		settle(co)
		want(t, "passes", passed, 1)
		want(t, "state", task.State(), aio.Cancelled)
	})
}

func TestAnOverdueCancellationLandsEvenWhereThereIsNoWait(t *testing.T) {
	test := func(t *testing.T, co *aio.Co, pass func(*aio.Co)) {
		task := start(co, func(co *aio.Co) {
			_ = co.Cleanup(time.Hour, func() error { co.Sleep(time.Second); return nil })
			pass(co)
		})
		want(t, "failure", co.CancelAndWait(task), nil)
		want(t, "state", task.State(), aio.Cancelled)
	}
	eachGate(t, func(t *testing.T, co *aio.Co, g gate) {
		g.open()
		test(t, co, g.pass)
		wantStates(t, line(co, 1, g.pass), aio.Finished)
	})
	run(t, func(co *aio.Co) {
		var set aiosync.Event
		set.Set()
		test(t, co, set.Wait)
		test(t, co, aiosync.NewQueue[int](1).Join)
		test(t, co, func(co *aio.Co) { aiosync.NewBarrier(1).Wait(co) })
	})
}

// A token goes round a crowd whose members are cancelled on random turns. If it
// were ever lost or doubled, the count of those who then get through would show it.
func TestRandomCancellationsLoseAndInventNothing(t *testing.T) {
	for seed := range uint64(100) {
		eachGate(t, func(t *testing.T, co *aio.Co, g gate) {
			rng := rand.New(rand.NewPCG(seed, 0))
			holders := 0
			var crowd []*aio.Task[struct{}]
			g.open()
			for range 200 {
				crowd = slices.DeleteFunc(crowd, (*aio.Task[struct{}]).Done)
				switch n := rng.IntN(6); {
				case n < 2:
					crowd = append(crowd, co.Go(func(co *aio.Co) error {
						g.pass(co)
						holders++
						defer func() { holders--; g.open() }()
						want(t, "holders", holders, 1)
						co.Yield()
						return nil
					}))
				case n == 2 && len(crowd) > 0:
					crowd[rng.IntN(min(len(crowd), 3))].Cancel()
				default:
					co.Yield()
				}
			}
			aio.Wait(co, aio.AllDone, crowd...)
			wantStates(t, line(co, 2, g.pass), aio.Finished, aio.Pending)
		})
	}
}
