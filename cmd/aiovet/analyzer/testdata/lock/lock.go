package lock

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/cmd/aiovet/analyzer/testdata/library"
)

type cache struct {
	sync.RWMutex
	mu, other sync.Mutex
	once      sync.Once
	safe      aiosync.Mutex
	source    interface{ Load(*aio.Co) }
}

func (c *cache) deferred(co *aio.Co) {
	c.mu.Lock()
	defer c.mu.Unlock()
	co.Sleep(time.Second) // want `co.Sleep suspends after c.mu.Lock, .* use aiosync.Mutex`
	co.Yield()
}

func (c *cache) embedded(co *aio.Co) {
	c.RLock()
	c.source.Load(co) // want `c.source.Load suspends after c.RLock`
	c.RUnlock()
}

func (c *cache) unlockedOnAnotherPath(co *aio.Co, hit bool) {
	c.mu.Lock()
	if hit {
		c.mu.Unlock()
		return
	}
	c.other.Unlock()
	library.Pause(co) // want `library.Pause suspends after c.mu.Lock`
	c.mu.Unlock()
}

func (c *cache) inScope(co *aio.Co) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return co.Timeout(time.Second, func() error { co.Yield(); return nil }) // want `co.Timeout suspends after c.mu.Lock`
}

func (c *cache) inLoop(co *aio.Co) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for range co.Every(time.Second) { // want `co.Every suspends after c.mu.Lock`
	}
}

func (c *cache) locked(fn func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fn()
}

func (c *cache) throughAHelper(co *aio.Co) {
	c.locked(func() { co.Yield() }) // want `the function passed to c.locked suspends under a lock`
	c.locked(func() { fmt.Println(co.Name()) })
}

func (c *cache) inOnce(co *aio.Co) {
	c.once.Do(func() { co.Yield() })                        // want `c.once.Do suspends inside a sync.Once.* aiosync.Mutex`
	_ = sync.OnceValue(func() int { co.Yield(); return 1 }) // want `sync.OnceValue suspends inside a sync.Once`
}

func pinned(co *aio.Co) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	co.Yield() // want `co.Yield suspends after runtime.LockOSThread, which is fatal; .* aio.Call`
}

func inAnotherPackage(co *aio.Co, mu *sync.Mutex) {
	library.Locked(mu, co.Yield) // want `the function passed to library.Locked suspends under a lock`
	library.Locked(mu, func() { library.Launch(co) })
}

// The rest is correct.

func (c *cache) released(co *aio.Co, ready func() bool) {
	c.mu.Lock()
	for !ready() {
		c.mu.Unlock()
		co.Yield()
		c.mu.Lock()
	}
	c.mu.Unlock()
	co.Yield()

	func() {
		c.mu.Lock()
		defer c.mu.Unlock()
	}()
	co.Yield()

	c.mu.Lock()
	c.finish()
	co.Yield()

	runtime.LockOSThread()
	runtime.UnlockOSThread()
	co.Yield()
}

func (c *cache) finish() { c.mu.Unlock() }

func (c *cache) conditional(co *aio.Co, shared bool) {
	if shared {
		c.mu.Lock()
	}
	if shared {
		c.mu.Unlock()
	}
	co.Yield()
}

func (c *cache) noSuspension(co *aio.Co) {
	co.Yield()
	c.mu.Lock()
	defer c.mu.Unlock()
	co.Go(func(co *aio.Co) error { co.Yield(); return nil })
	aio.NewFuture[int](co)
	library.Launch(co)
	fmt.Println(co, co.Name())
	co.Recover(func() error { return nil })
	c.once.Do(func() { library.Launch(co) })
}

func (c *cache) safeForms(co *aio.Co) {
	c.safe.Lock(co)
	defer c.safe.Unlock()
	aio.Call(co, func(context.Context) (int, error) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		c.mu.Lock()
		defer c.mu.Unlock()
		return 0, nil
	})
}
