package misuse

import (
	"cmp"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

func work(*aio.Co) error { return nil }

func start(g *aio.Group) { g.Go(work) }

func limited(co *aio.Co, g *aio.Group, n int) {
	g.SetLimit(n)
	g.Go(work)                                                   // want `^g has a limit, so Go and Spawn panic; use Group.Submit`
	aio.Spawn(g, func(*aio.Co) (int, error) { return 0, nil })   // want `g has a limit`
	start(g)                                                     // want `g has a limit`
	g.Submit(co, func(*aio.Co) error { g.Go(work); return nil }) // want `g has a limit`
}

func unbuffered() {
	aiosync.NewQueue[int](0)                      // want `panics, since there is no unbuffered queue`
	aiosync.NewPriorityQueue(0, cmp.Compare[int]) // want `no unbuffered queue`
}

// The rest is correct.

func waitsForRoom(co *aio.Co, g, other *aio.Group, n int) {
	g.Go(work)
	g.SetLimit(4)
	g.Submit(co, work)
	g.Background(work)
	other.Go(work)
	g.SetLimit(0)
	g.Go(work)
	aiosync.NewQueue[int](aiosync.Unbounded)
	aiosync.NewQueue[int](n)
}

func onOnePathOnly(co *aio.Co, g *aio.Group, n int) {
	if n > 0 {
		g.SetLimit(n)
		g.Submit(co, work)
	} else {
		g.Go(work)
	}
}
