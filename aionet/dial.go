package aionet

import (
	"context"
	"io"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/driver"
)

var streamNetworks = []string{"tcp", "tcp4", "tcp6", "unix"}

// Dial connects to an address on "tcp", "tcp4", "tcp6" or "unix", as [net.Dial]
// does, or to a name on "memory". It suspends until it has connected or failed.
// Names are resolved off the loop.
//
// If cancelled, Dial leaves nothing open. If it connects all the same it returns
// the connection, and the next call that could suspend throws.
func Dial(co *aio.Co, network, address string) (*Conn, error) {
	if err := beginOpening(co, "dial", network); err != nil {
		return nil, err
	}
	if network == memoryNetwork {
		co.Yield()
		return hostOf(co).dialInMemory(address)
	}
	if err := checkNetwork("dial", network, streamNetworks); err != nil {
		return nil, err
	}
	if c, err := hostOf(co).dialOnLoop(co, network, address); c != nil || err != nil {
		return c, err
	}
	inner, err := openOffLoop(co, func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, address)
	})
	if err != nil {
		return nil, err
	}
	return Adopt(co, inner)
}

// Adopt takes over a stream that package net, or anything else, has made. The
// caller must not use or close conn again, even if Adopt fails. conn's deadlines
// are cleared, and its Close must end its blocked calls, as [net.Conn] requires.
//
// Adopt never suspends, and so is never cancelled.
func Adopt(co *aio.Co, conn net.Conn) (*Conn, error) {
	c := hostOf(co).newConn(conn.LocalAddr(), conn.RemoteAddr())
	if network := networkOf(c.end.local); slices.Contains([]string{"udp", "unixgram", "unixpacket"}, network) {
		conn.Close()
		return nil, checkNetwork("adopt", network, streamNetworks)
	}
	t, err := newTransport(&c.end, conn)
	if err != nil {
		return nil, c.end.fail("adopt", err)
	}
	return c.open(t), nil
}

// beginOpening is [endpoint.begin] for a call that has yet to make its endpoint.
func beginOpening(co *aio.Co, op, network string) error {
	co.Checkpoint()
	if err := driver.Fault(co); err != nil {
		return &net.OpError{Op: op, Net: network, Err: err}
	}
	return nil
}

func checkNetwork(op, network string, known []string) error {
	if slices.Contains(known, network) {
		return nil
	}
	return &net.OpError{Op: op, Net: network, Err: net.UnknownNetworkError(network)}
}

// openOffLoop is aio.Call for a socket, which it closes if the end of a Cleanup's
// bound takes the task away without it.
func openOffLoop[T io.Closer](co *aio.Co, open func(context.Context) (T, error)) (T, error) {
	var opened T
	var oneDone atomic.Bool // whichever of the two sides finishes second closes it
	returned := false
	defer func() {
		if !returned && oneDone.Swap(true) {
			opened.Close()
		}
	}()
	socket, err := aio.Call(co, func(ctx context.Context) (T, error) {
		socket, err := open(untimed{ctx})
		if err == nil {
			if opened = socket; oneDone.Swap(true) {
				socket.Close()
			}
		} else if ctx.Err() != nil {
			err = ctx.Err()
		}
		return socket, err
	})
	returned = true
	return socket, err
}

// untimed hides a deadline, which package net would enforce even after it had moved.
type untimed struct{ context.Context }

func (untimed) Deadline() (_ time.Time, ok bool) { return }
