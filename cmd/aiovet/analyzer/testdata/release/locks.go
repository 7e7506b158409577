package release

import (
	"context"
	"sync"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/aiotest"
	"github.com/aio-go/aio/cmd/aiovet/analyzer/testdata/library"
)

type store struct {
	mu, other aiosync.Mutex
	plain     sync.Mutex
	slots     *aiosync.Semaphore
	jobs      *aiosync.Queue[int]
	pool      library.Pool
}

func work(co *aio.Co) error { co.Yield(); return nil }

func (s *store) unlocksLate(co *aio.Co) {
	s.mu.Lock(co)
	work(co)
	s.mu.Unlock() // want `^a cancellation in work skips s.mu.Unlock; defer it, or use Co.Finally$`
}

func (s *store) onEveryPath(co *aio.Co) error {
	s.slots.Acquire(co)
	if err := co.Timeout(time.Second, func() error { return work(co) }); err != nil {
		s.slots.Release() // want `co.Timeout skips s.slots.Release`
		return err
	}
	s.slots.Release() // want `co.Timeout skips s.slots.Release`
	return nil
}

func (s *store) twoLocks(co *aio.Co) {
	s.mu.Lock(co)
	s.other.Lock(co)
	defer s.other.Unlock()
	defer s.mu.Unlock() // want `a cancellation in s.other.Lock unwinds before s.mu.Unlock is deferred; defer it first`
}

func (s *store) tries(co *aio.Co) {
	if s.mu.TryLock() {
		co.Checkpoint()
		s.mu.Unlock() // want `co.Checkpoint skips`
	}
}

func (s *store) enter(co *aio.Co) { s.mu.Lock(co) }
func (s *store) leave()           { s.mu.Unlock() }
func (s *store) flushAndLeave(co *aio.Co) error {
	work(co)
	s.leave()
	return nil
}

func (s *store) throughHelpers(co *aio.Co) {
	s.enter(co)
	work(co)
	s.leave() // want `work skips the release in s.leave; defer a release right after s.enter$`

	s.pool.Enter(co)
	work(co)
	s.pool.Leave() // want `work skips the release in s.pool.Leave`

	library.Begin(co)
	work(co)
	library.End() // want `work skips the release in library.End`

	s.enter(co)
	s.flushAndLeave(co) // want `skips the release in s.flushAndLeave, .* defer it in there$`
}

func (s *store) around(co *aio.Co, fn func()) {
	s.mu.Lock(co)
	fn()
	s.mu.Unlock() // want `fn skips`
}

func (s *store) inAChild(co *aio.Co, g *aio.Group, wg *sync.WaitGroup) {
	s.slots.Acquire(co)
	wg.Add(1)
	g.Go(func(co *aio.Co) error {
		err := work(co)
		s.slots.Release() // want `skips s.slots.Release, which follows`
		wg.Done()         // want `skips wg.Done, which follows`
		return err
	})
}

func (s *store) counts(co *aio.Co) {
	for {
		if _, err := s.jobs.Get(co); err != nil {
			return
		}
		work(co)
		s.jobs.TaskDone() // want `work skips s.jobs.TaskDone`
	}
}

func byAFunction(co *aio.Co, take func(*aio.Co) (release func())) {
	release := take(co)
	work(co)
	release() // want `work skips release`
}

type weighted interface {
	Acquire(context.Context, int) error
	Release(int)
}

func anotherLibrary(co *aio.Co, w weighted) {
	_ = co.Call(func(ctx context.Context) error { return w.Acquire(ctx, 1) })
	work(co)
	w.Release(1) // want `work skips w.Release`
}

func (s *store) letsGoMeanwhile(co *aio.Co) {
	s.mu.Lock(co)
	defer s.mu.Unlock()
	s.mu.Unlock()
	work(co)
	s.mu.Lock(co) // want `if s.mu.Lock is cancelled, the deferred s.mu.Unlock releases what is not held`
}

func (s *store) defersFirst(co *aio.Co) {
	defer s.slots.Release()
	s.slots.Acquire(co) // want `releases what is not held`
}

func (s *store) inATarget(co *aio.Co) {
	aiotest.Target(co, func(co *aio.Co) error {
		s.mu.Lock(co)
		work(co)
		s.mu.Unlock() // want `work skips s.mu.Unlock`
		return nil
	})
}

// The rest is correct.

func (s *store) deferred(co *aio.Co) {
	s.enter(co)
	defer s.leave()
	s.pool.Enter(co)
	defer func() { s.pool.Leave() }()
	work(co)
}

func (s *store) noSuspensionBetween(co *aio.Co) {
	for range 3 {
		work(co)
		s.mu.Lock(co)
		co.Go(work)
		co.Logger().Info("locked")
		s.mu.Unlock()
	}
	for !s.other.TryLock() {
		co.Yield()
	}
	s.other.Unlock()
	s.plain.Lock()
	s.plain.Unlock()
	work(co)
}

func (s *store) nothingUnwinds(co *aio.Co) {
	s.mu.Lock(co)
	_ = co.Cleanup(time.Second, func() error { return work(co) })
	_ = co.Intercept(func() error { return work(co) })
	s.mu.Unlock()
}

func (s *store) byScopes(co *aio.Co) error {
	s.mu.Lock(co)
	_ = co.Finally(func() error { return work(co) }, time.Second, func(error) error { work(co); s.mu.Unlock(); return nil })
	s.other.Lock(co)
	_ = co.Catch(func() error { work(co); s.other.Unlock(); return nil }, func(error) error { s.other.Unlock(); return nil })
	return co.Defers(time.Second, func(d *aio.Defers) error {
		s.slots.Acquire(co)
		d.Add(func(*aio.Co, error) error { s.slots.Release(); return nil })
		return work(co)
	})
}

func (s *store) underAFlag(co *aio.Co) {
	s.mu.Lock(co)
	held := true
	defer func() {
		if held {
			s.mu.Unlock()
		}
	}()
	work(co)
	held = false
	s.mu.Unlock()
}

func (s *store) asASignal(co *aio.Co) {
	work(co)
	s.slots.Release()
}

func (s *store) handsOver(co *aio.Co, g *aio.Group) {
	for range 3 {
		s.slots.Acquire(co)
		g.Go(func(co *aio.Co) error {
			defer s.slots.Release()
			return work(co)
		})
		work(co)
	}
}

func (s *store) leftUndoneByErrorsToo(co *aio.Co) error {
	s.jobs.Get(co)
	if err := work(co); err != nil {
		return err
	}
	s.jobs.TaskDone()
	return nil
}

func itsOwn(co *aio.Co) {
	var mu aiosync.Mutex
	mu.Lock(co)
	work(co)
	mu.Unlock()
}

func inMain(ctx context.Context, s *store) error {
	return aio.Run(ctx, func(co *aio.Co) error {
		s.mu.Lock(co)
		work(co)
		s.mu.Unlock()
		return nil
	})
}
