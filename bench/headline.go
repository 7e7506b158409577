package main

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

// headline is the nine workloads that every peer runs.
var headline = []workload{
	pingPong("ping-pong", 3.4, false),
	pingPong("timeout", 5.3, true),
	spawn,
	workers,
	fanOut("fan-out-1k", 1.8, 1000, 300_000),
	fanOut("fan-out-100k", 1, 100_000, 100_000),
	cancelOne,
	cancelMany("cancel-1k", 0.7, 1000, 300_000, 0),
	cancelMany("cancel-100k", 0.9, 100_000, 100_000, 0),
}

func pingPong(name string, target float64, timeout bool) workload {
	return workload{name, 500_000, target,
		func(co *aio.Co, m *meter) error {
			ping, pong := aiosync.NewQueue[int](1), aiosync.NewQueue[int](1)
			trip := func() error {
				err := ping.Put(co, m.done)
				if err == nil {
					m.done, err = pong.Get(co)
				}
				return err
			}
			return co.Group(func(g *aio.Group) error {
				g.Go(func(co *aio.Co) error {
					for range m.ops {
						v, err := ping.Get(co)
						if err == nil {
							err = pong.Put(co, v+1)
						}
						if err != nil {
							return err
						}
					}
					return nil
				})
				if timeout {
					return m.batches(1, func() error { return co.Timeout(time.Minute, trip) })
				}
				return m.batches(1, trip)
			})
		},
		func(ctx context.Context, m *meter) error {
			ping, pong := make(chan int, 1), make(chan int, 1)
			g, ctx := errgroup.WithContext(ctx)
			g.Go(func() error {
				for range m.ops {
					v, err := receive(ctx, ping)
					if err == nil {
						err = send(ctx, pong, v+1)
					}
					if err != nil {
						return err
					}
				}
				return nil
			})
			err := m.batches(1, func() error {
				ctx := ctx
				if timeout {
					var cancel func()
					ctx, cancel = context.WithTimeout(ctx, time.Minute)
					defer cancel()
				}
				err := send(ctx, ping, m.done)
				if err == nil {
					m.done, err = receive(ctx, pong)
				}
				return err
			})
			return errors.Join(err, g.Wait())
		},
	}
}

var spawn = workload{"spawn", 1_000_000, 3,
	func(co *aio.Co, m *meter) error {
		child := func(*aio.Co) error { m.done++; return nil }
		return m.batches(100, func() error {
			return co.Group(func(g *aio.Group) error {
				for range 100 {
					g.Go(child)
				}
				return nil
			})
		})
	},
	counted(func(ctx context.Context, m *meter, done *atomic.Int64) error {
		child := func() error { done.Add(1); return nil }
		return m.batches(100, func() error {
			g, _ := errgroup.WithContext(ctx)
			for range 100 {
				g.Go(child)
			}
			return g.Wait()
		})
	}),
}

// counted gives goroutines a counter that they can share.
func counted(fn func(context.Context, *meter, *atomic.Int64) error) func(context.Context, *meter) error {
	return func(ctx context.Context, m *meter) error {
		var done atomic.Int64
		err := fn(ctx, m, &done)
		m.done = int(done.Load())
		return err
	}
}

var workers = workload{"workers", 320_000, 4.5,
	func(co *aio.Co, m *meter) error {
		jobs, slots := aiosync.NewQueue[int](64), aiosync.NewSemaphore(8)
		worker := func(co *aio.Co) error {
			for {
				if _, err := jobs.Get(co); err != nil {
					return nil // closed
				}
				err := co.Timeout(time.Minute, func() error {
					slots.Acquire(co)
					defer slots.Release()
					co.Yield()
					m.done++
					return nil
				})
				if err != nil {
					return err
				}
			}
		}
		return co.Group(func(g *aio.Group) error {
			for range 64 {
				g.Go(worker)
			}
			defer jobs.Close()
			return m.batches(1, func() error { return jobs.Put(co, 1) })
		})
	},
	counted(func(ctx context.Context, m *meter, done *atomic.Int64) error {
		jobs, slots := make(chan int, 64), make(chan struct{}, 8)
		g, ctx := errgroup.WithContext(ctx)
		handle := func() error {
			ctx, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			if err := send(ctx, slots, struct{}{}); err != nil {
				return err
			}
			defer func() { <-slots }()
			runtime.Gosched()
			done.Add(1)
			return nil
		}
		for range 64 {
			g.Go(func() error {
				for {
					if job, err := receive(ctx, jobs); job == 0 {
						return err // nil if closed
					}
					if err := handle(); err != nil {
						return err
					}
				}
			})
		}
		err := m.batches(1, func() error { return send(ctx, jobs, 1) })
		close(jobs)
		return errors.Join(err, g.Wait())
	}),
}

func fanOut(name string, target float64, size, ops int) workload {
	return workload{name, ops, target,
		func(co *aio.Co, m *meter) error {
			return m.batches(size, func() error {
				var event aiosync.Event
				child := func(co *aio.Co) error {
					event.Wait(co)
					m.done++
					return nil
				}
				return co.Group(func(g *aio.Group) error {
					for range size {
						g.Go(child)
					}
					co.Yield() // they all park
					event.Set()
					return nil
				})
			})
		},
		counted(func(ctx context.Context, m *meter, done *atomic.Int64) error {
			return m.batches(size, func() error {
				event := make(chan struct{})
				g, ctx := errgroup.WithContext(ctx)
				park(g, size, func(parking func()) error {
					parking()
					_, err := receive(ctx, event)
					done.Add(1)
					return err
				})
				close(event)
				return g.Wait()
			})
		}),
	}
}

// park starts n goroutines, and waits until each has said that it is about to block.
func park(g *errgroup.Group, n int, fn func(parking func()) error) {
	var started sync.WaitGroup
	started.Add(n)
	parking := started.Done
	child := func() error { return fn(parking) }
	for range n {
		g.Go(child)
	}
	started.Wait()
}

var cancelOne = workload{"cancel-one", 300_000, 1.7,
	func(co *aio.Co, m *meter) error {
		var never aiosync.Event
		child := func(co *aio.Co) error {
			defer func() { m.done++ }()
			never.Wait(co)
			return nil
		}
		return m.batches(1, func() error {
			task := co.Go(child)
			co.Yield()
			return co.CancelAndWait(task)
		})
	},
	func(ctx context.Context, m *meter) error {
		never := make(chan struct{})
		return m.batches(1, func() error {
			ctx, cancel := context.WithCancel(ctx)
			var g errgroup.Group
			park(&g, 1, func(parking func()) error {
				defer func() { m.done++ }()
				parking()
				_, err := receive(ctx, never)
				return err
			})
			cancel()
			return expect(g.Wait(), context.Canceled)
		})
	},
}

// expect returns nil if err is the one wanted.
func expect(err, want error) error {
	if errors.Is(err, want) {
		return nil
	}
	return errors.Join(errors.New("a workload did not end as expected"), err)
}

// cancelMany times the cancellation of size children, each parked depth calls deep.
func cancelMany(name string, target float64, size, ops, depth int) workload {
	return workload{name, ops, target,
		func(co *aio.Co, m *meter) error {
			var never aiosync.Event
			child := func(co *aio.Co) error {
				defer func() { m.done++ }()
				if depth > 0 {
					return descend(depth, func() error { never.Wait(co); return nil })
				}
				never.Wait(co)
				return nil
			}
			return m.batches(size, func() error {
				var start time.Time
				err := co.Group(func(g *aio.Group) error {
					for range size {
						g.Go(child)
					}
					co.Yield()
					start = time.Now()
					g.Cancel()
					return nil
				})
				m.elapsed += time.Since(start)
				return err
			})
		},
		counted(func(ctx context.Context, m *meter, done *atomic.Int64) error {
			never := make(chan struct{})
			return m.batches(size, func() (err error) {
				ctx, cancel := context.WithCancel(ctx)
				defer cancel()
				g, ctx := errgroup.WithContext(ctx)
				park(g, size, func(parking func()) error {
					defer done.Add(1)
					return descend(depth, func() error {
						parking()
						_, err := receive(ctx, never)
						return err
					})
				})
				m.time(func() {
					cancel()
					err = g.Wait()
				})
				return expect(err, context.Canceled)
			})
		}),
	}
}

// descend calls fn under depth frames.
func descend(depth int, fn func() error) error {
	if depth == 0 {
		return fn()
	}
	return descend(depth-1, fn)
}
