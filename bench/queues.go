package main

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

var queues = []workload{
	pool("Pool-1-user", 1),
	pool("Pool-64-users", 64),
	selects("Select-2", 2),
	selects("Select-100", 100),
	ranges("Queue.All-1", 1, 500_000),
	ranges("Queue.All-1024", 1024, 2_000_000),
}

func pool(name string, users int) workload {
	const size = 8
	return contended(name, users, 640_000,
		func(*aio.Co) func(*aio.Co) error {
			p := aiosync.NewPool(size, func(*aio.Co) (*int, error) { return new(int), nil }, nil)
			return func(co *aio.Co) error {
				return p.Use(co, func(*int) error { co.Yield(); return nil })
			}
		},
		func() func(context.Context) error {
			idle := make(chan *int, size)
			for range size {
				idle <- new(int)
			}
			return func(ctx context.Context) error {
				v, err := receive(ctx, idle)
				if err == nil {
					runtime.Gosched()
					idle <- v
				}
				return err
			}
		})
}

func fill(q *aiosync.Queue[int], n int) func(*aio.Co) error {
	return func(co *aio.Co) (err error) {
		for i := 0; i < n && err == nil; i++ {
			err = q.Put(co, 1)
		}
		return err
	}
}

// selects takes items from n producers. A select statement has a fixed number of
// cases, so the goroutines share two channels.
func selects(name string, n int) workload {
	const capacity = 16
	return workload{name, 600_000, 0,
		func(co *aio.Co, m *meter) error {
			return co.Group(func(g *aio.Group) (err error) {
				var v int
				cases := make([]aiosync.Case, n)
				for i := range cases {
					q := aiosync.NewQueue[int](capacity)
					cases[i] = aiosync.OnItem(q, &v)
					g.Go(fill(q, m.ops/n))
				}
				for ; m.done < m.ops && err == nil; m.done += v {
					_, err = aiosync.Select(co, cases...)
				}
				return err
			})
		},
		func(ctx context.Context, m *meter) error {
			g, ctx := errgroup.WithContext(ctx)
			two := [2]chan int{make(chan int, capacity*n/2), make(chan int, capacity*n/2)}
			for i := range n {
				g.Go(func() error { return produce(ctx, m.ops/n, two[i%2]) })
			}
			for m.done < m.ops {
				select {
				case v := <-two[0]:
					m.done += v
				case v := <-two[1]:
					m.done += v
				case <-ctx.Done():
					return g.Wait()
				}
			}
			return g.Wait()
		}}
}

func ranges(name string, capacity, ops int) workload {
	return workload{name, ops, 0,
		func(co *aio.Co, m *meter) error {
			q := aiosync.NewQueue[int](capacity)
			return co.Group(func(g *aio.Group) error {
				g.Go(func(co *aio.Co) error {
					defer q.Close()
					return fill(q, m.ops)(co)
				})
				for v := range q.All(co) {
					m.done += v
				}
				return nil
			})
		},
		func(ctx context.Context, m *meter) error {
			var g errgroup.Group
			ch := make(chan int, capacity)
			g.Go(func() error {
				defer close(ch)
				return produce(ctx, m.ops, ch)
			})
			for v := range ch {
				m.done += v
			}
			return g.Wait()
		}}
}
