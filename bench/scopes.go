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
	fanOut("fan-out-100k-warm", 0, 100_000, 500_000),
	cancelMany("cancel-100k-warm", 0, 100_000, 500_000, 0),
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
	defers("Defers-3", 3),
	defers("Defers-1000", 1000),
	{"Intercept", 10_000_000, 0,
		each(1, func(co *aio.Co) error { return co.Intercept(func() error { return nil }) }),
		each(1, context.Context.Err)},
	intercepts("Intercept-cancelled", 0, 100_000),
	intercepts("Intercept-cancelled-50-frames", 50, 40_000),
	paces("Pace", 1),
	paces("Pace-1k-tasks", 1000),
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

// defers runs n cleanups at a time, each protected and with a bound of its own.
func defers(name string, n int) workload {
	return workload{name, 600_000, 0,
		each(n, func(co *aio.Co) error {
			return co.Defers(time.Minute, func(d *aio.Defers) error {
				for range n {
					d.Add(func(*aio.Co, error) error { return nil })
				}
				return nil
			})
		}),
		each(n, func(ctx context.Context) (err error) {
			ctx = context.WithoutCancel(ctx)
			for range n {
				defer func() { err = errors.Join(err, withTimeout(ctx, time.Minute, context.Context.Err)) }()
			}
			return nil
		})}
}

// intercepts has a cancellation come back as an error, from depth frames down.
func intercepts(name string, depth, ops int) workload {
	return workload{name, ops, 0,
		each(1, func(co *aio.Co) error {
			var got error
			err := co.Group(func(g *aio.Group) error {
				g.Cancel()
				got = co.Intercept(func() error { return descend(depth, func() error { return forever(co) }) })
				return nil
			})
			return errors.Join(err, expect(got, aio.ErrCancelled))
		}),
		each(1, func(ctx context.Context) error {
			ctx, cancel := context.WithCancel(ctx)
			cancel()
			return expect(descend(depth, func() error { return untilDone(ctx) }), context.Canceled)
		})}
}

// paces compares Pace with a look at the ctx.
func paces(name string, n int) workload {
	return contended(name, n, 20_000_000,
		func(*aio.Co) func(*aio.Co) error { return func(co *aio.Co) error { co.Pace(); return nil } },
		func() func(context.Context) error { return context.Context.Err })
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
