package main

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

// scale is the shapes whose time and memory must grow no faster than their size.
var scale = []workload{
	{name: "parked-tasks", ops: 1_000_000, aio: func(co *aio.Co, m *meter) error {
		return burst(co, m, m.weigher())
	}},
	{name: "parked-goroutines", ops: 1_000_000, aio: func(co *aio.Co, m *meter) error {
		_, err := aio.Call(co, func(ctx context.Context) (int, error) {
			weigh, event := m.weigher(), make(chan struct{})
			g, ctx := errgroup.WithContext(ctx)
			park(g, m.ops, func(parking func()) error {
				parking()
				_, err := receive(ctx, event)
				return err
			})
			weigh()
			close(event)
			m.done = m.ops
			return 0, g.Wait()
		})
		return err
	}},
	{name: "left-after-a-burst", ops: 1_000_000, aio: func(co *aio.Co, m *meter) error {
		defer m.weigher()()
		return burst(co, m, func() {})
	}},
	chain("chain-cancelled", func(co *aio.Co, head *aio.Task[struct{}]) error { return co.CancelAndWait(head) }),
	chain("chain-shut-down", func(*aio.Co, *aio.Task[struct{}]) error { return nil }),
	{name: "nested-timeouts", ops: 10_000, aio: func(co *aio.Co, m *meter) error {
		weigh := m.weigher()
		var nest func() error
		nest = func() error {
			if m.done == m.ops {
				weigh()
				return forever(co)
			}
			m.done++
			return co.Timeout(time.Nanosecond, nest)
		}
		return expect(nest(), aio.ErrTimeout)
	}},
	{name: "cancels-of-one-task", ops: 1_000_000, aio: func(co *aio.Co, m *meter) error {
		task := co.Go(forever)
		co.Yield()
		weigh := m.weigher()
		for range m.ops {
			task.Cancel()
		}
		weigh()
		m.done = task.Cancelling()
		return co.CancelAndWait(task)
	}},
	{name: "timed-out-waits", ops: 1_000_000, aio: func(co *aio.Co, m *meter) error {
		defer m.weigher()()
		shielded := aio.Shield(aio.NewFuture[int](co))
		return each(1, func(co *aio.Co) error {
			_, err := aio.WaitFor(co, time.Nanosecond, shielded)
			return expect(err, aio.ErrTimeout)
		})(co, m)
	}},
}

// burst parks m.ops tasks, calls parked, and lets them go.
func burst(co *aio.Co, m *meter, parked func()) error {
	var event aiosync.Event
	return co.Group(func(g *aio.Group) error {
		child := func(co *aio.Co) error {
			event.Wait(co)
			m.done++
			return nil
		}
		for range m.ops {
			g.Go(child)
		}
		co.Yield()
		parked()
		event.Set()
		return nil
	})
}

// chain makes tasks that each await the one before, and gives end the last.
func chain(name string, end func(*aio.Co, *aio.Task[struct{}]) error) workload {
	return workload{name: name, ops: 100_000, aio: func(co *aio.Co, m *meter) error {
		weigh, head := m.weigher(), co.Go(forever)
		for range m.ops {
			next := head
			head = co.Go(func(co *aio.Co) error {
				defer func() { m.done++ }()
				_, err := next.Await(co)
				return err
			})
		}
		co.Yield()
		weigh()
		return end(co, head)
	}}
}

// weigher returns a function that records how far resident memory has grown since.
// Weighing does not count as the workload's time.
func (m *meter) weigher() (weigh func()) {
	before := m.resident()
	return func() { m.bytes = max(0, m.resident()-before) }
}

// resident returns the process's resident bytes after a collection, or zero on a
// system without Linux's /proc.
func (m *meter) resident() int {
	defer func(start time.Time) { m.untimed += time.Since(start) }(time.Now())
	debug.FreeOSMemory()
	statm, _ := os.ReadFile("/proc/self/statm") //aiovet:ignore the loop is meant to stand still
	var size, pages int
	_, _ = fmt.Sscan(string(statm), &size, &pages)
	return pages * os.Getpagesize()
}
