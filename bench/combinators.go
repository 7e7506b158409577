package main

import (
	"context"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/aio-go/aio"
)

// yields is the work of a combinator's task, and yieldsGoroutine of its peer's.

func yields(co *aio.Co) (int, error) {
	co.Yield()
	return 1, nil
}

func yieldsGoroutine(ctx context.Context) (int, error) {
	runtime.Gosched()
	return 1, ctx.Err()
}

// mapWithGoroutines is Map and Gather with errgroup.
func mapWithGoroutines(ctx context.Context, limit, n int) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(limit)
	results := make([]int, n)
	for i := range results {
		g.Go(func() (err error) {
			results[i], err = yieldsGoroutine(ctx)
			return err
		})
	}
	return g.Wait()
}

func startHundred(co *aio.Co) []*aio.Task[int] {
	tasks := make([]*aio.Task[int], 100)
	for i := range tasks {
		tasks[i] = aio.Spawn(co, yields)
	}
	return tasks
}

func collectHundred(ctx context.Context) (err error) {
	results := make(chan error, 100)
	for range 100 {
		go func() {
			_, err := yieldsGoroutine(ctx)
			results <- err
		}()
	}
	for i := 0; i < 100 && err == nil; i++ {
		_, err = receive(ctx, results)
	}
	return err
}

var combinators = []workload{
	{"Await", 300_000, 0,
		each(1, func(co *aio.Co) error {
			_, err := aio.Spawn(co, yields).Await(co)
			return err
		}),
		each(1, awaitGoroutine)},
	{"WaitFor-Shield", 200_000, 0,
		each(1, func(co *aio.Co) error {
			_, err := aio.WaitFor(co, time.Minute, aio.Shield(aio.Spawn(co, yields)))
			return err
		}),
		each(1, func(ctx context.Context) error { return withTimeout(ctx, time.Minute, awaitGoroutine) })},
	{"Gather", 300_000, 0,
		each(3, func(co *aio.Co) error {
			_, err := aio.Gather(co, yields, yields, yields)
			return err
		}),
		each(3, func(ctx context.Context) error { return mapWithGoroutines(ctx, -1, 3) })},
	{"Map", 300_000, 0,
		each(1000, func(co *aio.Co) error {
			_, err := aio.Map(co, 16, make([]struct{}, 1000), func(co *aio.Co, _ struct{}) (int, error) { return yields(co) })
			return err
		}),
		each(1000, func(ctx context.Context) error { return mapWithGoroutines(ctx, 16, 1000) })},
	{"First", 50_000, 0,
		each(1, func(co *aio.Co) error {
			loses := func(co *aio.Co) (int, error) { return 0, forever(co) }
			_, err := aio.First(co, nil, loses, loses, yields)
			return err
		}),
		each(1, func(ctx context.Context) error {
			ctx, cancel := context.WithCancel(ctx)
			var attempts sync.WaitGroup
			defer attempts.Wait()
			defer cancel()
			results := make(chan error, 3)
			for range 2 {
				attempts.Go(func() { results <- untilDone(ctx) })
			}
			attempts.Go(func() {
				_, err := yieldsGoroutine(ctx)
				results <- err
			})
			_, err := receive(ctx, results)
			return err
		})},
	{"AsCompleted", 300_000, 0,
		each(100, func(co *aio.Co) error {
			for task := range aio.AsCompleted(co, startHundred(co)...) {
				if _, err := task.Result(); err != nil {
					return err
				}
			}
			return nil
		}),
		each(100, collectHundred)},
	{"Wait", 300_000, 0,
		each(100, func(co *aio.Co) error {
			done, _ := aio.Wait(co, aio.AllDone, startHundred(co)...)
			_, err := done[99].Result()
			return err
		}),
		each(100, collectHundred)},
}

func awaitGoroutine(ctx context.Context) error {
	result := make(chan error, 1)
	go func() {
		_, err := yieldsGoroutine(ctx)
		result <- err
	}()
	_, err := receive(ctx, result)
	return err
}
