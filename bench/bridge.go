package main

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"

	"github.com/aio-go/aio"
)

var bridge = []workload{
	calls("Call", 1),
	calls("Call-64-at-once", 64),
	errands("Do", 1),
	errands("Do-64-at-once", 64),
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

// errands compares Do with sending a function to the goroutine that owns some
// state, and waiting for its reply.
func errands(name string, callers int) workload {
	share := func(ctx context.Context, m *meter, op func(context.Context) error) error {
		return crowdOfGoroutines(ctx, callers, func(ctx context.Context) (err error) {
			for i := 0; i < m.ops/callers && err == nil; i++ {
				err = op(ctx)
			}
			return err
		})
	}
	return workload{name, 192_000, 0,
		func(co *aio.Co, m *meter) error {
			loop, count := co.Loop(), func(*aio.Co) (int, error) { m.done++; return m.done, nil }
			_, err := aio.Call(co, func(ctx context.Context) (int, error) {
				return 0, share(ctx, m, func(ctx context.Context) error {
					_, err := aio.Do(ctx, loop, count)
					return err
				})
			})
			return err
		},
		func(ctx context.Context, m *meter) error {
			requests := make(chan func(), callers)
			defer close(requests)
			go func() {
				for request := range requests {
					request()
				}
			}()
			return share(ctx, m, func(ctx context.Context) error {
				reply := make(chan int, 1)
				sendErr := send(ctx, requests, func() { m.done++; reply <- m.done })
				_, err := receive(ctx, reply)
				return errors.Join(sendErr, err)
			})
		}}
}
