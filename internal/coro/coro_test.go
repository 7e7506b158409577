package coro_test

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/aio-go/aio/internal/coro"
)

// A walk passes control at random among coroutines that start, end and exit.
type walk struct {
	*testing.T
	*rand.Rand
	set    coro.Set
	live   []*coro.Coro
	wanted *coro.Coro
}

func (w *walk) arrive(c *coro.Coro) {
	if c != w.wanted {
		w.Error("control came to another coroutine than the one that was named")
	}
}

func (w *walk) pick() *coro.Coro {
	w.wanted = w.live[w.IntN(len(w.live))]
	return w.wanted
}

func (w *walk) start() {
	c := new(coro.Coro)
	w.live = append(w.live, c)
	c.Start(func(yield coro.Yield) {
		c.Bind(yield)
		for w.arrive(c); w.IntN(8) > 0; w.arrive(c) {
			w.set.Switch(c, w.pick())
		}
		w.live = slices.DeleteFunc(w.live, func(other *coro.Coro) bool { return other == c })
		if w.IntN(3) > 0 {
			w.set.Aim(w.pick())
			return
		}
		w.wanted = &w.set.Root
		defer w.set.Die(c)
		runtime.Goexit()
	})
}

// The bubble fails the test if a coroutine is left parked.
func TestControlReachesOnlyItsTargetHoweverOthersEnd(t *testing.T) {
	for seed := range uint64(200) {
		synctest.Test(t, func(t *testing.T) {
			w := &walk{T: t, Rand: rand.New(rand.NewPCG(seed, 0))}
			root := &w.set.Root
			w.live = append(w.live, root)
			for started := 0; started < 50 || len(w.live) > 1; w.arrive(root) {
				for ; started < 50 && w.IntN(4) > 0; started++ {
					w.start()
				}
				w.set.Switch(root, w.pick())
			}
		})
	}
}
