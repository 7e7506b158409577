package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

// A frame is a call or its reply. It begins with the call's number.
type frame [48]byte

func (f *frame) id() uint64 { return binary.LittleEndian.Uint64(f[:]) }

func newFrame(id uint64) (f frame) {
	binary.LittleEndian.PutUint64(f[:], id)
	return f
}

const rpcCallers = 96

// An rpcLoad says how a service multiplexed on one connection behaves.
type rpcLoad struct {
	timeout time.Duration
	tail    bool                          // latencies are wanted
	delay   func(id uint64) time.Duration // of the handler
}

var (
	rpc = rpcWorkload("rpc", 384_000, 2.2, rpcLoad{time.Minute, false, func(uint64) time.Duration { return 0 }})

	// Every other handler is too slow.
	overload = rpcWorkload("overload", 48_000, 1.5, rpcLoad{time.Millisecond, true, func(id uint64) time.Duration {
		return time.Duration(id%2) * time.Second
	}})
)

func rpcWorkload(name string, ops int, target float64, load rpcLoad) workload {
	return workload{name, ops, target, load.onAio, counted(load.onGoroutines)}
}

func (load rpcLoad) prepare(m *meter) {
	if load.tail {
		m.latencies = make(chan time.Duration, m.ops)
	}
}

// unlessTimeout drops the error of a call that ran out of time, which counts as done.
func unlessTimeout(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}

func (load rpcLoad) onAio(co *aio.Co, m *meter) error {
	load.prepare(m)
	l, err := aionet.Listen(co, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer l.Close()
	conn, err := aionet.Dial(co, "tcp", l.Addr().String())
	if err != nil {
		return err
	}
	conn.AllowLateReplies()
	pending, last := map[uint64]*aio.Future[frame]{}, uint64(0)
	call := func(co *aio.Co) error {
		last++
		request, reply := newFrame(last), aio.NewFuture[frame](co)
		pending[last] = reply
		defer delete(pending, last)
		if _, err := conn.Write(co, request[:]); err != nil {
			return err
		}
		_, err := reply.Await(co)
		return err
	}
	return co.Group(func(g *aio.Group) error {
		g.Background(func(co *aio.Co) error { return aionet.Serve(co, l, load.serveOnAio) })
		g.Background(func(co *aio.Co) error {
			for f := new(frame); ; {
				if _, err := conn.ReadFull(co, f[:]); err != nil {
					return err
				}
				if reply := pending[f.id()]; reply != nil {
					_ = reply.SetResult(*f)
				}
			}
		})
		return crowd(co, rpcCallers, func(co *aio.Co) (err error) {
			for i := 0; i < m.ops/rpcCallers && err == nil; i++ {
				start := m.now()
				err = unlessTimeout(co.Timeout(load.timeout, func() error { return call(co) }))
				m.done++
				m.took(start) //aiovet:ignore the channel has room for every call
			}
			return err
		})
	})
}

func (load rpcLoad) serveOnAio(co *aio.Co, conn *aionet.Conn) error {
	return co.Group(func(g *aio.Group) error {
		for {
			f := new(frame)
			if _, err := conn.ReadFull(co, f[:]); err != nil {
				return err
			}
			g.Go(func(co *aio.Co) error {
				return unlessTimeout(co.Timeout(load.timeout, func() error {
					if d := load.delay(f.id()); d > 0 {
						co.Sleep(d)
					}
					_, err := conn.Write(co, f[:])
					return err
				}))
			})
		}
	})
}

// writeFrames is a connection's writing goroutine. Like gRPC's, it yields before it
// flushes, so that other goroutines can add to the batch.
func writeFrames(ctx context.Context, conn net.Conn, frames <-chan frame) {
	w := bufio.NewWriterSize(conn, 32<<10)
	for f := new(frame); ; {
		var err error
		if *f, err = receive(ctx, frames); err != nil {
			return
		}
		_, _ = w.Write(f[:]) // Flush has the error
		if len(frames) == 0 {
			runtime.Gosched()
		}
		if len(frames) == 0 && w.Flush() != nil {
			return
		}
	}
}

func readFrames(conn net.Conn, each func(frame)) {
	r := bufio.NewReaderSize(conn, 32<<10)
	for f := new(frame); ; each(*f) {
		if _, err := io.ReadFull(r, f[:]); err != nil {
			return
		}
	}
}

func (load rpcLoad) onGoroutines(ctx context.Context, m *meter, done *atomic.Int64) error {
	load.prepare(m)
	client, server, err := loopbackPair()
	if err != nil {
		return err
	}
	defer client.Close()
	defer server.Close()
	requests, replies := make(chan frame, rpcCallers), make(chan frame, rpcCallers)
	go writeFrames(ctx, client, requests)
	go writeFrames(ctx, server, replies)
	go readFrames(server, func(f frame) {
		go withTimeout(ctx, load.timeout, func(ctx context.Context) error { //nolint:errcheck // it can only time out
			if d := load.delay(f.id()); d > 0 {
				if err := sleep(ctx, d); err != nil {
					return err
				}
			}
			return send(ctx, replies, f)
		})
	})

	var mu sync.Mutex
	pending, last := map[uint64]chan frame{}, uint64(0)
	take := func(id uint64) chan frame {
		mu.Lock()
		defer mu.Unlock()
		defer delete(pending, id)
		return pending[id]
	}
	go readFrames(client, func(f frame) {
		if reply := take(f.id()); reply != nil {
			reply <- f
		}
	})
	call := func(ctx context.Context) error {
		reply := make(chan frame, 1)
		mu.Lock()
		last++
		id := last
		pending[id] = reply
		mu.Unlock()
		err := send(ctx, requests, newFrame(id))
		if err == nil {
			_, err = receive(ctx, reply)
		}
		if err != nil {
			take(id)
		}
		return err
	}
	return crowdOfGoroutines(ctx, rpcCallers, func(ctx context.Context) (err error) {
		i := 0
		for ; i < m.ops/rpcCallers && err == nil; i++ {
			start := m.now()
			err = unlessTimeout(withTimeout(ctx, load.timeout, call))
			m.took(start)
		}
		done.Add(int64(i))
		return err
	})
}

func loopbackPair() (client, server net.Conn, err error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	defer l.Close()
	return connect(l)
}

func connect(l net.Listener) (client, server net.Conn, err error) {
	if client, err = net.Dial("tcp", l.Addr().String()); err == nil {
		server, err = l.Accept()
	}
	return client, server, err
}
