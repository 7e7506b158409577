package main

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioflow"
)

// One operation is one value. The goroutines' stages run ahead, through buffered channels.
var flows = slices.Concat(
	flowsOf("flow-Each", 600_000, numbers, produce),
	flowsOf("flow-Map", 200_000,
		func(n int) aioflow.Flow[int] {
			return aioflow.Map(numbers(n), mapLimit, func(_ *aio.Co, v int) (int, error) { return v, nil })
		}, mapInOrder),
	flowsOf("flow-Merge", 400_000,
		func(n int) aioflow.Flow[int] { return aioflow.Merge(numbers(n/2), numbers(n/2)) },
		func(ctx context.Context, n int, out chan<- int) error {
			return crowdOfGoroutines(ctx, 2, func(ctx context.Context) error { return produce(ctx, n/2, out) })
		}),
	flowsOf("flow-Batch", 600_000,
		func(n int) aioflow.Flow[int] {
			return func(co *aio.Co, emit func(*aio.Co, int)) error {
				return aioflow.Batch(numbers(n), batchSize, time.Minute).Each(co, func(batch []int) error {
					emit(co, len(batch))
					return nil
				})
			}
		}, batchByTime),
)

const mapLimit, batchSize = 8, 100

// A stage sends the results for n values to out.
type stage func(ctx context.Context, n int, out chan<- int) error

// flowsOf makes workloads of short and long flows, whose results add up to their length.
func flowsOf(name string, ops int, flow func(n int) aioflow.Flow[int], peer stage) []workload {
	sized := func(name string, n, ops int) workload {
		return workload{name, ops, 0,
			func(co *aio.Co, m *meter) error {
				return m.batches(n, func() error { return flow(n).Each(co, func(v int) error { m.done += v; return nil }) })
			},
			func(ctx context.Context, m *meter) error {
				return m.batches(n, func() error {
					values, wait := peer.start(ctx, n)
					for v := range values {
						m.done += v
					}
					return wait()
				})
			}}
	}
	return []workload{sized(name+"-10", 10, ops/2), sized(name+"-100k", 100_000, ops)}
}

func (s stage) start(ctx context.Context, n int) (values <-chan int, wait func() error) {
	g, ctx := errgroup.WithContext(ctx)
	out := make(chan int, min(n, 64))
	g.Go(func() error {
		defer close(out)
		return s(ctx, n, out)
	})
	return out, g.Wait
}

func numbers(n int) aioflow.Flow[int] {
	return func(co *aio.Co, emit func(*aio.Co, int)) error {
		for range n {
			emit(co, 1)
		}
		return nil
	}
}

func produce(ctx context.Context, n int, out chan<- int) (err error) {
	for i := 0; i < n && err == nil; i++ {
		err = send(ctx, out, 1)
	}
	return err
}

func mapInOrder(ctx context.Context, n int, out chan<- int) error {
	g, ctx := errgroup.WithContext(ctx)
	results := make(chan chan int, mapLimit)
	g.Go(func() error {
		defer close(results)
		for range n {
			result := make(chan int, 1)
			if err := send(ctx, results, result); err != nil {
				return err
			}
			g.Go(func() error { result <- 1; return nil })
		}
		return nil
	})
	g.Go(func() error {
		for result := range results {
			if err := send(ctx, out, <-result); err != nil {
				return err
			}
		}
		return nil
	})
	return g.Wait()
}

func batchByTime(ctx context.Context, n int, out chan<- int) error {
	values, wait := stage(produce).start(ctx, n)
	for first := range values {
		batch, timer := append(make([]int, 0, min(n, batchSize)), first), time.NewTimer(time.Minute)
		for open := true; open && len(batch) < batchSize; {
			var v int
			select {
			case v, open = <-values:
			case <-timer.C:
				open = false
			}
			if open {
				batch = append(batch, v)
			}
		}
		timer.Stop()
		if send(ctx, out, len(batch)) != nil {
			break // the producer has the same error
		}
	}
	return wait()
}
