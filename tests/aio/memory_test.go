package aio_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestRepetitionLeavesMemoryFlat(t *testing.T) {
	var event aiosync.Event
	for name, prepare := range map[string]func(*aio.Co) func(){
		"timed-out waits on an event": func(co *aio.Co) func() {
			return func() { _ = co.Timeout(sec, func() error { event.Wait(co); return nil }) }
		},
		"timed-out waits on a shielded future": func(co *aio.Co) func() {
			shielded := aio.Shield(aio.NewFuture[int](co))
			return func() { _, _ = aio.WaitFor(co, sec, shielded) }
		},
		"timed-out Waits on a future": func(co *aio.Co) func() {
			f := aio.NewFuture[int](co)
			return func() { _ = co.Timeout(sec, func() error { aio.Wait(co, aio.AllDone, f); return nil }) }
		},
		"Cancel calls on one task": func(co *aio.Co) func() {
			task := co.Go(hang)
			co.Yield()
			return func() { task.Cancel() }
		},
	} {
		run(t, func(co *aio.Co) error {
			once := prepare(co)
			before := liveHeap()
			for range crowd {
				once()
			}
			if grown := liveHeap() - before; grown > 4*crowd {
				t.Errorf("%d %s left %d bytes", crowd, name, grown)
			}
			return nil
		})
	}
}

func TestCoroutinesAreGivenBackAfterABurst(t *testing.T) {
	if raceDetector {
		t.Skip("under the race detector the pool keeps every coroutine")
	}
	run(t, func(co *aio.Co) error {
		before := runtime.NumGoroutine()
		burst := func() error {
			return co.Group(func(g *aio.Group) error {
				for range 20_000 {
					g.Go(sleeps(ms, nil))
				}
				return nil
			})
		}
		want(t, "burst", burst(), nil)
		want(t, "few kept right after one burst", runtime.NumGoroutine()-before < 1100, true)
		want(t, "burst", burst(), nil)
		want(t, "kept while bursts recur", runtime.NumGoroutine()-before > 19_000, true)
		co.Sleep(3 * sec)
		want(t, "few kept once they stop", runtime.NumGoroutine()-before < 1100, true)
		return nil
	})
}

// Under the race detector the pool holds more than its limit.
func TestALoopOutlivesTheTrimsAfterABurst(t *testing.T) {
	run(t, func(co *aio.Co) error {
		sleepers := func(n int) {
			_, err := aio.Map(co, 0, make([]int, n), func(co *aio.Co, _ int) (int, error) { co.Sleep(400 * ms); return 0, nil })
			want(t, "Map", err, nil)
		}
		sleepers(4000)
		for range 3 {
			for range 20_000 { // these swell the ready queue, which brings on a trim
				co.After(0, func() {})
			}
			sleepers(10)
			co.Sleep(2 * sec)
		}
		return nil
	})
}

func TestAllocations(t *testing.T) {
	if raceDetector {
		t.Skip("the race detector changes what allocates")
	}
	run(t, func(co *aio.Co) error {
		ping, pong := aiosync.NewQueue[int](1), aiosync.NewQueue[int](1)
		co.Go(func(co *aio.Co) error {
			for {
				v, _ := ping.Get(co)
				_ = pong.Put(co, v)
			}
		})
		trip := func() error {
			_ = ping.Put(co, 1)
			_, err := pong.Get(co)
			return err
		}
		allocs := func(fn func()) float64 { return testing.AllocsPerRun(1000, fn) }
		want(t, "a round trip through queues", allocs(func() { _ = trip() }), 0)
		want(t, "an unfired timeout", allocs(func() { _ = co.Timeout(time.Minute, trip) }), 0)
		want(t, "a sleep", allocs(func() { co.Sleep(sec) }), 0)
		sleeper := sleeps(sec, nil)
		want(t, "a task", allocs(func() { _, _ = co.Go(sleeper).Await(co) }), 1)
		return nil
	})
}

func TestDebugModeForgetsEndedCoroutines(t *testing.T) {
	if raceDetector {
		t.Skip("under the race detector the pool keeps every coroutine")
	}
	run(t, func(co *aio.Co) error {
		bursts := func(n int) int64 {
			for range n {
				_, _ = aio.Map(co, 0, make([]int, 4000), func(co *aio.Co, _ int) (int, error) { co.Yield(); return 0, nil })
				co.Sleep(time.Minute)
			}
			return liveHeap()
		}
		if before, after := bursts(2), bursts(6); after-before > 1<<20 {
			t.Errorf("six more bursts left %d bytes", after-before)
		}
		return nil
	}, aio.WithDebug())
}
