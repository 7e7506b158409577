package main

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

// wide is every other call and shape, beside its equivalent with goroutines.
var wide = slices.Concat(scopes, combinators, primitives, queues, flows, bridge, streams, databases)

// each makes a side of a workload that repeats op, and counts size for each success.
func each[C any](size int, op func(C) error) func(C, *meter) error {
	return func(c C, m *meter) error {
		return m.batches(size, func() error {
			m.done += size
			return op(c)
		})
	}
}

// crowd runs n tasks, and crowdOfGoroutines n goroutines, and joins them.

func crowd(co *aio.Co, n int, fn func(*aio.Co) error) error {
	return co.Group(func(g *aio.Group) error {
		for range n {
			g.Go(fn)
		}
		return nil
	})
}

func crowdOfGoroutines(ctx context.Context, n int, fn func(context.Context) error) error {
	g, ctx := errgroup.WithContext(ctx)
	child := func() error { return fn(ctx) }
	for range n {
		g.Go(child)
	}
	return g.Wait()
}

// shared repeats op, ops times in all, on n goroutines.
func shared(ctx context.Context, n, ops int, op func(context.Context) error) error {
	return crowdOfGoroutines(ctx, n, func(ctx context.Context) (err error) {
		for i := 0; i < ops/n && err == nil; i++ {
			err = op(ctx)
		}
		return err
	})
}

func sleep(ctx context.Context, d time.Duration) error {
	t := time.NewTimer(d)
	defer t.Stop()
	_, err := receive(ctx, t.C)
	return err
}

func withTimeout(ctx context.Context, d time.Duration, fn func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, d)
	defer cancel()
	return fn(ctx)
}

// forever waits for a cancellation.
func forever(co *aio.Co) error {
	new(aiosync.Event).Wait(co)
	return nil
}

func untilDone(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

// contended makes a workload in which n tasks or goroutines share the operations.
// Each side's function makes the shared state, and returns one operation on it.
func contended(name string, n, ops int, task func(*aio.Co) func(*aio.Co) error, goroutine func() func(context.Context) error) workload {
	return workload{name, ops, 0,
		func(co *aio.Co, m *meter) error {
			op := task(co)
			return crowd(co, n, func(co *aio.Co) (err error) {
				for i := 0; i < m.ops/n && err == nil; i++ {
					err = op(co)
					m.done++
				}
				return err
			})
		},
		counted(func(ctx context.Context, m *meter, done *atomic.Int64) error {
			op := goroutine()
			return crowdOfGoroutines(ctx, n, func(ctx context.Context) (err error) {
				i := 0
				for ; i < m.ops/n && err == nil; i++ {
					err = op(ctx)
				}
				done.Add(int64(i))
				return err
			})
		})}
}
