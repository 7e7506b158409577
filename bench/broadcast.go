package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiosync"
)

const (
	subscribers = 1000
	deaf        = subscribers / 10 // they never read
	listeners   = subscribers - deaf
	backlog     = 8 // messages that may wait for a subscriber, before it is dropped
	messageSize = 1 << 10
)

func isDeaf(subscriber int) bool { return subscriber%(subscribers/deaf) == 0 }

// A broadcast publishes so many messages at a time, and waits until every listener
// has them. One operation is one message read by one listener.
type broadcast struct{ burst int }

func (b broadcast) named(name string) workload {
	return workload{name, 80 * listeners, 2, b.onAio, b.onGoroutines}
}

// An audience is the subscribers, which are the same goroutines for both sides.
type audience struct {
	conns    []net.Conn // the server's ends
	theirs   []net.Conn
	bytes    atomic.Int64
	caughtUp chan struct{}
}

func (b broadcast) newAudience() (*audience, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer l.Close()
	a := &audience{caughtUp: make(chan struct{}, 1)}
	for i := range subscribers {
		client, server, err := connect(l)
		if err != nil {
			return nil, err
		}
		a.conns, a.theirs = append(a.conns, server), append(a.theirs, client)
		if !isDeaf(i) {
			go a.listen(client, b.burst*messageSize)
		} else if err := errors.Join(client.(*net.TCPConn).SetReadBuffer(1), server.(*net.TCPConn).SetWriteBuffer(1)); err != nil {
			return nil, err // without small buffers, the run would be over before they were full
		}
	}
	return a, nil
}

func (a *audience) listen(conn net.Conn, burstSize int) {
	for p := make([]byte, burstSize); ; {
		n, err := conn.Read(p)
		if err != nil {
			return
		}
		if a.bytes.Add(int64(n))%int64(burstSize*listeners) == 0 {
			a.caughtUp <- struct{}{}
		}
	}
}

// leave tells m what was heard, and checks how many subscribers the server has kept.
func (a *audience) leave(m *meter, kept int) error {
	for _, conn := range a.theirs {
		_ = conn.(*net.TCPConn).SetLinger(0) // or ports in TIME_WAIT would slow the later rounds
		conn.Close()
	}
	if m.done = int(a.bytes.Load()) / messageSize; kept != listeners {
		return fmt.Errorf("%d subscribers were kept, not %d", kept, listeners)
	}
	return nil
}

func (b broadcast) onAio(co *aio.Co, m *meter) error {
	a, err := aio.Call(co, func(context.Context) (*audience, error) { return b.newAudience() })
	if err != nil {
		return err
	}
	outboxes := map[*aionet.Conn]*aiosync.Queue[[]byte]{}
	err = co.Group(func(g *aio.Group) error {
		for _, conn := range a.conns {
			c, err := aionet.Adopt(co, conn)
			if err != nil {
				return err
			}
			outbox := aiosync.NewQueue[[]byte](backlog)
			outboxes[c] = outbox
			g.Background(func(co *aio.Co) error {
				for message := range outbox.All(co) {
					if _, err := c.Write(co, message); err != nil {
						break
					}
				}
				return nil
			})
		}
		m.time(func() {
			for range m.ops / listeners / b.burst {
				for range b.burst {
					message := make([]byte, messageSize)
					for c, outbox := range outboxes {
						if outbox.TryPut(message) != nil {
							delete(outboxes, c)
							c.Close()
						}
					}
				}
				aio.Recv(co, a.caughtUp)
			}
		})
		return nil
	})
	return errors.Join(err, a.leave(m, len(outboxes)))
}

func (b broadcast) onGoroutines(ctx context.Context, m *meter) error {
	a, err := b.newAudience()
	if err != nil {
		return err
	}
	var writers sync.WaitGroup
	outboxes := map[net.Conn]chan []byte{} // only the publisher uses the map
	drop := func(conn net.Conn) {
		close(outboxes[conn])
		delete(outboxes, conn)
		conn.Close()
	}
	for _, conn := range a.conns {
		outbox := make(chan []byte, backlog)
		outboxes[conn] = outbox
		writers.Go(func() { writeBacklog(conn, outbox) })
	}
	m.time(func() {
		err = m.batches(listeners*b.burst, func() error {
			for range b.burst {
				message := make([]byte, messageSize)
				for conn, outbox := range outboxes {
					select {
					case outbox <- message:
					default:
						drop(conn)
					}
				}
			}
			_, err := receive(ctx, a.caughtUp)
			return err
		})
	})
	err = errors.Join(err, a.leave(m, len(outboxes)))
	for conn := range outboxes {
		drop(conn)
	}
	writers.Wait()
	return err
}

// writeBacklog sends all the messages that wait in one system call.
func writeBacklog(conn net.Conn, outbox <-chan []byte) {
	var waiting [backlog + 1][]byte
	var batch net.Buffers
	for message := range outbox {
		batch = append(waiting[:0], message)
		for range len(outbox) {
			batch = append(batch, <-outbox)
		}
		if _, err := batch.WriteTo(conn); err != nil {
			return
		}
	}
}
