package main

import (
	"cmp"
	"container/heap"
	"context"
	"runtime"
	"sync"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

// Where sync has no form that can be cancelled, the goroutines use a channel.
var primitives = []workload{
	contended("Mutex", 8, 400_000,
		func(*aio.Co) func(*aio.Co) error {
			var mu aiosync.Mutex
			return func(co *aio.Co) error {
				mu.Lock(co)
				defer mu.Unlock()
				co.Yield()
				return nil
			}
		}, holdSlot(1)),
	contended("Semaphore", 64, 384_000,
		func(*aio.Co) func(*aio.Co) error {
			slots := aiosync.NewSemaphore(8)
			return func(co *aio.Co) error {
				slots.Acquire(co)
				defer slots.Release()
				co.Yield()
				return nil
			}
		}, holdSlot(8)),
	contended("Queue", 8, 2_000_000,
		func(*aio.Co) func(*aio.Co) error { return putAndGet(aiosync.NewQueue[int](64)) },
		func() func(context.Context) error {
			ch := make(chan int, 64)
			return func(ctx context.Context) error {
				err := send(ctx, ch, 1)
				if err == nil {
					_, err = receive(ctx, ch)
				}
				return err
			}
		}),
	contended("priority-queue", 8, 1_000_000,
		func(*aio.Co) func(*aio.Co) error {
			q := aiosync.NewPriorityQueue(aiosync.Unbounded, cmp.Compare[int])
			for i := range 1000 {
				_ = q.TryPut(i)
			}
			return putAndGet(q)
		},
		func() func(context.Context) error {
			var mu sync.Mutex
			var h intHeap
			for i := range 1000 {
				heap.Push(&h, i)
			}
			return func(context.Context) error {
				mu.Lock()
				heap.Push(&h, 1)
				mu.Unlock()
				mu.Lock()
				heap.Pop(&h)
				mu.Unlock()
				return nil
			}
		}),
	contended("Barrier", 16, 480_000,
		func(*aio.Co) func(*aio.Co) error {
			b := aiosync.NewBarrier(16)
			return func(co *aio.Co) error { b.Wait(co); return nil }
		}, meet(16)),
	contended("Cond", 16, 480_000,
		func(*aio.Co) func(*aio.Co) error {
			var cond aiosync.Cond
			var arrived int
			return func(co *aio.Co) error {
				round := arrived / 16
				if arrived++; arrived%16 == 0 {
					cond.Broadcast()
				}
				cond.Wait(co, func() bool { return arrived/16 > round })
				return nil
			}
		}, meet(16)),
}

func putAndGet(q *aiosync.Queue[int]) func(*aio.Co) error {
	return func(co *aio.Co) error {
		err := q.Put(co, 1)
		if err == nil {
			_, err = q.Get(co)
		}
		return err
	}
}

func holdSlot(n int) func() func(context.Context) error {
	return func() func(context.Context) error {
		slots := make(chan struct{}, n)
		return func(ctx context.Context) error {
			if err := send(ctx, slots, struct{}{}); err != nil {
				return err
			}
			defer func() { <-slots }()
			runtime.Gosched()
			return nil
		}
	}
}

func meet(n int) func() func(context.Context) error {
	return func() func(context.Context) error {
		var mu sync.Mutex
		arrived, gate := 0, make(chan struct{})
		return func(ctx context.Context) error {
			mu.Lock()
			mine := gate
			if arrived++; arrived%n == 0 {
				close(gate)
				gate = make(chan struct{})
			}
			mu.Unlock()
			_, err := receive(ctx, mine)
			return err
		}
	}
}

type intHeap []int

func (h intHeap) Len() int           { return len(h) }
func (h intHeap) Less(i, j int) bool { return h[i] < h[j] }
func (h intHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *intHeap) Push(v any)        { *h = append(*h, v.(int)) }

func (h *intHeap) Pop() any {
	v := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return v
}
