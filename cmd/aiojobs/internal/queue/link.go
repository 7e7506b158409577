package queue

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"
)

// A meter dials for the client, and counts the bytes that arrive.
type meter struct{ received atomic.Uint64 }

func (m *meter) Dial(network, address string) (net.Conn, error) {
	conn, err := net.DialTimeout(network, address, connectTimeout)
	if err != nil {
		return nil, err
	}
	return meteredConn{conn, m}, nil
}

type meteredConn struct {
	net.Conn
	meter *meter
}

func (c meteredConn) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	c.meter.received.Add(uint64(n))
	return n, err
}

const (
	// largeMessage is more than any but a job or its output takes.
	largeMessage = 2 << 10

	maxDownload = 10 * time.Minute
)

// within is context.WithTimeout, except that the time starts anew while large messages are
// coming in. The answer may be among them or behind them, and to ask again would only load
// a slow link more.
func (q *Queue) within(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if !q.Shared() {
		return context.WithTimeout(ctx, timeout)
	}
	ctx, stop := context.WithTimeout(ctx, timeout+maxDownload) // or the client would set a deadline of its own
	ctx, cancel := context.WithCancelCause(ctx)
	bytes, messages := q.meter.received.Load(), q.conn.Stats().InMsgs
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(timeout):
			}
			bytesNow, messagesNow := q.meter.received.Load(), q.conn.Stats().InMsgs
			if bytesNow-bytes < largeMessage*(messagesNow-messages+1) {
				cancel(context.DeadlineExceeded)
			}
			bytes, messages = bytesNow, messagesNow
		}
	}()
	return expiring{ctx}, stop
}

// An expiring context says so in its error, since the client does not report a cause.
type expiring struct{ context.Context }

func (c expiring) Err() error {
	if errors.Is(context.Cause(c.Context), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return c.Context.Err()
}
