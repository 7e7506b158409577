package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/aio-go/aio"
)

var bridge = []workload{
	calls("Call", 1),
	calls("Call-64-at-once", 64),
	hashes("Co.Call-hash-64B", 64, 320_000),
	hashes("Co.Call-hash-64KiB", 64<<10, 3200),
	errands("Do", 1, do),
	errands("Do-64-at-once", 64, do),
	errands("Loop.Do", 1, loopDo),
	errands("Loop.Do-64-at-once", 64, loopDo),
	posts("Post", 1),
	posts("Post-64-at-once", 64),
	{"Send-Recv", 200_000, 0,
		func(co *aio.Co, m *meter) error {
			ping, pong := echoServer()
			defer close(ping)
			for range m.ops {
				aio.Send(co, ping, m.done)
				m.done, _ = aio.Recv(co, pong)
			}
			return nil
		},
		func(ctx context.Context, m *meter) error {
			ping, pong := echoServer()
			defer close(ping)
			return m.batches(1, func() (err error) {
				if err = send(ctx, ping, m.done); err == nil {
					m.done, err = receive(ctx, pong)
				}
				return err
			})
		}},
	{"loop-per-core", 768_000, 0,
		func(co *aio.Co, m *meter) (err error) {
			m.done, err = aio.Call(co, func(ctx context.Context) (int, error) {
				return onEachCore(ctx, m, func(ctx context.Context, m *meter) error {
					return aio.Run(ctx, func(co *aio.Co) error { return workers.aio(co, m) })
				})
			})
			return err
		},
		func(ctx context.Context, m *meter) (err error) {
			m.done, err = onEachCore(ctx, m, workers.goroutines)
			return err
		}},
}

func echoServer() (chan<- int, <-chan int) {
	ping, pong := make(chan int), make(chan int)
	go func() {
		for v := range ping {
			pong <- v + 1
		}
	}()
	return ping, pong
}

// onEachCore shares m's operations among as many runs of fn as there are cores.
func onEachCore(ctx context.Context, m *meter, fn func(context.Context, *meter) error) (int, error) {
	cores := runtime.NumCPU()
	var started, done atomic.Int64
	err := crowdOfGoroutines(ctx, cores, func(ctx context.Context) error {
		share := meter{ops: (m.ops + int(started.Add(1)) - 1) / cores}
		defer func() { done.Add(int64(share.done)) }()
		return fn(ctx, &share)
	})
	return int(done.Load()), err
}

// calls compares Call with starting a goroutine that has a ctx of its own, and
// waiting for it. Code that is free to block needs neither.
func calls(name string, callers int) workload {
	work := func(ctx context.Context) (int, error) { return 1, ctx.Err() }
	return contended(name, callers, 192_000,
		func(*aio.Co) func(*aio.Co) error {
			return func(co *aio.Co) error {
				_, err := aio.Call(co, work)
				return err
			}
		},
		func() func(context.Context) error {
			return func(ctx context.Context) error {
				ctx, cancel := context.WithCancel(ctx)
				defer cancel()
				result := make(chan error, 1)
				go func() {
					_, err := work(ctx)
					result <- err
				}()
				return <-result
			}
		})
}

// hashes compares Co.Call with doing the work in place, as a goroutine may.
func hashes(name string, size, ops int) workload {
	hasher := func() func(context.Context) error {
		data := make([]byte, size)
		return func(ctx context.Context) error {
			sha256.Sum256(data)
			return ctx.Err()
		}
	}
	return contended(name, 8, ops,
		func(*aio.Co) func(*aio.Co) error {
			hash := hasher()
			return func(co *aio.Co) error { return co.Call(hash) }
		}, hasher)
}

// An errand is how a goroutine has a loop's task add one to count.
type errand func(loop *aio.Loop, count *int) func(context.Context) error

func do(loop *aio.Loop, count *int) func(context.Context) error {
	add := func(*aio.Co) (int, error) { *count++; return *count, nil }
	return func(ctx context.Context) error { return errOf(aio.Do(ctx, loop, add)) }
}

func loopDo(loop *aio.Loop, count *int) func(context.Context) error {
	add := func(*aio.Co) error { *count++; return nil }
	return func(ctx context.Context) error { return loop.Do(ctx, add) }
}

func post(loop *aio.Loop, count *int) func(context.Context) error {
	add := func(*aio.Co) error { *count++; return nil }
	return func(context.Context) error { return loop.Post(add) }
}

func (e errand) from(callers int) func(*aio.Co, *meter) error {
	return func(co *aio.Co, m *meter) error {
		loop := co.Loop()
		return co.Call(func(ctx context.Context) error {
			err := shared(ctx, callers, m.ops, e(loop, &m.done))
			return errors.Join(err, loop.Do(ctx, func(*aio.Co) error { return nil })) // after all that was posted
		})
	}
}

// withOwner runs body beside a goroutine that owns some state, and runs the
// functions that are sent to it.
func withOwner(capacity int, body func(chan<- func()) error) error {
	requests := make(chan func(), capacity)
	var owner sync.WaitGroup
	defer owner.Wait()
	defer close(requests)
	owner.Go(func() {
		for request := range requests {
			request()
		}
	})
	return body(requests)
}

// errands compares e with sending a function to an owner, and waiting for its reply.
func errands(name string, callers int, e errand) workload {
	return workload{name, 192_000, 0, e.from(callers), func(ctx context.Context, m *meter) error {
		return withOwner(callers, func(requests chan<- func()) error {
			return shared(ctx, callers, m.ops, func(ctx context.Context) error {
				reply := make(chan int, 1)
				sendErr := send(ctx, requests, func() { m.done++; reply <- m.done })
				_, err := receive(ctx, reply)
				return errors.Join(sendErr, err)
			})
		})
	}}
}

// posts compares Post with sending a function to an owner.
func posts(name string, callers int) workload {
	return workload{name, 384_000, 0, errand(post).from(callers), func(ctx context.Context, m *meter) error {
		add := func() { m.done++ }
		return withOwner(1024, func(requests chan<- func()) error {
			return shared(ctx, callers, m.ops, func(ctx context.Context) error { return send(ctx, requests, add) })
		})
	}}
}
