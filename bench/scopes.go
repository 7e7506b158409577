package main

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/aio-go/aio"
)

var errPlanned = errors.New("planned failure")

var scopes = []workload{
	fanOut("fan-out-100k-cold", 0, 100_000, 100_000),
	cancelMany("cancel-100k-cold", 0, 100_000, 100_000, 0),
	cancelMany("cancel-1k-50-frames", 0, 1000, 50_000, 50),
	{"timeouts-that-fire", 100_000, 0,
		each(10_000, func(co *aio.Co) error {
			return crowd(co, 10_000, func(co *aio.Co) error {
				return expect(co.Timeout(time.Millisecond, func() error { return forever(co) }), aio.ErrTimeout)
			})
		}),
		each(10_000, func(ctx context.Context) error {
			return crowdOfGoroutines(ctx, 10_000, func(ctx context.Context) error {
				return expect(withTimeout(ctx, time.Millisecond, untilDone), context.DeadlineExceeded)
			})
		})},
	{"100k-live-timers", 300_000, 0,
		each(100_000, func(co *aio.Co) error {
			stops := make([]func() bool, 100_000)
			for i := range stops {
				stops[i] = co.After(scattered(i), func() {})
			}
			return stopAll(stops)
		}),
		each(100_000, func(context.Context) error {
			stops := make([]func() bool, 100_000)
			for i := range stops {
				stops[i] = time.AfterFunc(scattered(i), func() {}).Stop
			}
			return stopAll(stops)
		})},
	{"10k-sleepers", 300_000, 0,
		each(300_000, func(co *aio.Co) error {
			return crowd(co, 10_000, func(co *aio.Co) error {
				for range 30 {
					co.Sleep(time.Millisecond)
				}
				return nil
			})
		}),
		each(300_000, func(ctx context.Context) error {
			return crowdOfGoroutines(ctx, 10_000, func(ctx context.Context) (err error) {
				for i := 0; i < 30 && err == nil; i++ {
					err = sleep(ctx, time.Millisecond)
				}
				return err
			})
		})},
	{"nested-groups", 100_000, 0,
		each(1000, func(co *aio.Co) error { return tree(co, 3, crowd) }),
		each(1000, func(ctx context.Context) error { return tree(ctx, 3, crowdOfGoroutines) })},
	{"group-failure", 100_000, 0,
		each(10, func(co *aio.Co) error {
			return expect(co.Group(func(g *aio.Group) error {
				for range 9 {
					g.Go(forever)
				}
				g.Go(func(*aio.Co) error { return errPlanned })
				return nil
			}), errPlanned)
		}),
		each(10, func(ctx context.Context) error {
			g, ctx := errgroup.WithContext(ctx)
			for range 9 {
				g.Go(func() error { return untilDone(ctx) })
			}
			g.Go(func() error { return errPlanned })
			return expect(g.Wait(), errPlanned)
		})},
	{"Finally", 300_000, 0,
		each(1, func(co *aio.Co) error {
			return co.Finally(func() error { return nil }, time.Minute, func(error) error { co.Yield(); return nil })
		}),
		each(1, func(ctx context.Context) error {
			return withTimeout(context.WithoutCancel(ctx), time.Minute, func(ctx context.Context) error {
				runtime.Gosched()
				return ctx.Err()
			})
		})},
	{"idle-timeout", 1_000_000, 0,
		func(co *aio.Co, m *meter) error {
			return co.TimeoutAt(time.Time{}, func(d *aio.Deadline) error {
				for m.done < m.ops && d.Move(time.Now().Add(time.Minute)) {
					m.done++
				}
				return nil
			})
		},
		func(_ context.Context, m *meter) error {
			t := time.AfterFunc(time.Minute, func() {})
			for m.done < m.ops && t.Reset(time.Minute) {
				m.done++
			}
			return nil
		}},
}

// scattered returns durations of a minute or more, in no order.
func scattered(i int) time.Duration {
	return time.Minute + time.Duration(i*7919%100_003)*time.Millisecond
}

func stopAll(stops []func() bool) error {
	if slices.ContainsFunc(stops, func(stop func() bool) bool { return !stop() }) {
		return errors.New("a timer fired")
	}
	return nil
}

// tree runs groups of ten, depth levels deep.
func tree[C any](c C, depth int, group func(C, int, func(C) error) error) error {
	if depth == 0 {
		return nil
	}
	return group(c, 10, func(c C) error { return tree(c, depth-1, group) })
}
