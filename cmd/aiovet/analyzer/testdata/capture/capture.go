package capture

import (
	"context"
	"log"
	"net/http"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiosim"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/cmd/aiovet/analyzer/testdata/library"
)

func work(co *aio.Co) error { co.Yield(); return nil }

type worker struct{ co *aio.Co }

func (w worker) run() error { return work(w.co) }

func inAnotherTask(co *aio.Co, g *aio.Group) {
	g.Go(func(*aio.Co) error { return work(co) }) // want `^co belongs to another task; use the Co that is passed to this task's function$`
	aio.Map(co, 0, []int{1}, func(child *aio.Co, _ int) (int, error) {
		return 0, child.Timeout(time.Second, func() error { return work(co) }) // want `co belongs to another task`
	})
	g.Go(func(*aio.Co) error { return worker{co}.run() }) // want `co belongs to another task`
	parent := co
	step := func() error { return work(parent) } // want `parent belongs to another task`
	co.Go(func(co *aio.Co) error { return step() })
}

func onAGoroutine(co *aio.Co, f *aio.Future[int], e *aiosync.Event) {
	go work(co)                           // want `co belongs to its task, but is used on a goroutine; .* aio.Do`
	go co.Yield()                         // want `used on a goroutine`
	time.AfterFunc(time.Second, co.Yield) // want `used on a goroutine`
	go func() { co.Yield() }()            // want `used on a goroutine`
	aio.Call(co, func(ctx context.Context) (int, error) {
		return aio.Do(ctx, co.Loop(), func(*aio.Co) (int, error) { return 0, nil }) // want `used on a goroutine`
	})
	http.Handle("/", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { work(co) })) // want `used on a goroutine`
	go func() { f.SetResult(1) }()                                                            // want `f.SetResult is called on a goroutine, and races with its loop; .* aio.Do`
	time.AfterFunc(time.Second, func() { e.Set() })                                           // want `e.Set is called on a goroutine`
	time.AfterFunc(time.Second, e.Set)                                                        // want `e.Set is called on a goroutine`
	library.Detach(func() { co.Yield() })                                                     // want `used on a goroutine`
	go f.Cancel()                                                                             // want `f.Cancel is called on a goroutine`
}

func inACallback(co *aio.Co, f *aio.Future[int]) {
	f.OnDone(func() { f.Await(co) })                                              // want `f.Await needs a task, and a callback is outside any; start a task with co.Go`
	f.OnDone(co.Yield)                                                            // want `co.Yield needs a task`
	f.OnDone(func() { _ = co.Cleanup(time.Second, func() error { return nil }) }) // want `co.Cleanup needs a task`
}

func onAHost(co *aio.Co, sim *aiosim.Sim) {
	sim.Host("db", func(*aio.Co) error { return work(co) }) // want `co belongs to another task`
}

func closesWithACtx(ctx context.Context, c *aionet.Conn) {
	context.AfterFunc(ctx, func() { c.Close() }) // want `c.Close is called on a goroutine`
}

// The rest is correct.

func ownCo(co *aio.Co, f *aio.Future[int], e *aiosync.Event) error {
	loop := co.Loop()
	go aio.Do(co.Values(), co.Loop(), func(co *aio.Co) (int, error) { return 0, work(co) })
	go func() {
		aio.Do(context.Background(), loop, func(*aio.Co) (int, error) { return 0, f.SetResult(1) })
		aio.Run(context.Background(), work)
	}()
	go func() { _ = aiosync.NewQueue[int](1) }()
	co.After(time.Second, e.Set)
	co.After(time.Second, func() {
		e.Set()
		co.Go(work)
		co.After(time.Second, func() {})
	})
	return co.Group(func(g *aio.Group) error {
		g.Go(func(child *aio.Co) error {
			log.Print(co.Name(), child == co)
			g.Go(work)
			return work(child)
		})
		return work(co)
	})
}

func inPlace(co *aio.Co, fn func(*aio.Co) error) error { return fn(co) }

func sameTask(co *aio.Co) error {
	return inPlace(co, func(*aio.Co) error { return work(co) })
}

func setByTheTask(ctx context.Context) error {
	var current *aio.Co
	return aio.Run(ctx, func(co *aio.Co) error {
		current = co
		return work(current)
	})
}
