package aionet

import (
	"cmp"
	"context"
	"net"

	"github.com/aio-go/aio"
)

// Dial connects to an address on "tcp", "tcp4", "tcp6" or "unix", as [net.Dial]
// does, or to a name on "memory". It suspends until it has connected or failed.
//
// Names are resolved off the loop. If a name has several addresses, Dial tries the next
// as soon as one fails or has been silent for 250 ms, and keeps the first that answers.
//
// If cancelled, Dial leaves nothing open.
func Dial(co *aio.Co, network, address string) (*Conn, error) {
	c, err := dial(co, network, address)
	if err != nil {
		return nil, err
	}
	c.replies.watched = true
	return c, nil
}

func dial(co *aio.Co, network, address string) (*Conn, error) {
	co.Pace()
	h := hostOf(co)
	if n := h.inMemory(network); n != nil {
		return h.dialInMemory(co, n, network, address)
	}
	if err := checkNetwork("dial", network, streamNetworks); err != nil {
		return nil, err
	}
	if c, err := h.dialOnLoop(co, network, address); c != nil || err != nil {
		return c, err
	}
	inner, err := openOffLoop(co, "dial", network, func(ctx context.Context) (net.Conn, error) {
		return dialAny(ctx, network, address)
	})
	if err != nil {
		return nil, err
	}
	return h.wrap("dial", given{inner, inner.LocalAddr(), inner.RemoteAddr(), true})
}

// Adopt takes over a stream that package net, or anything else, has made. The
// caller must not use or close conn again, even if Adopt fails. conn's deadlines
// are cleared, and its Close must end its blocked calls, as [net.Conn] requires.
//
// To reset a wrapper, [Conn.Close] needs a way to the socket: a SetLinger or NetConn
// method, or an embedded connection. A [crypto/tls.Conn] does not tell whether its stream
// was cut short, so adopt the connection under it and call [Conn.ClientTLS] instead.
//
// Adopt never suspends, and so is never cancelled.
func Adopt(co *aio.Co, conn net.Conn) (*Conn, error) {
	h, local := hostOf(co), conn.LocalAddr()
	if err := cmp.Or(checkStream(local), h.checkSimulated(local)); err != nil {
		h.closeOffLoop(conn)
		return nil, err
	}
	c, err := h.wrap("adopt", given{conn, local, conn.RemoteAddr(), false})
	if err != nil {
		return nil, err
	}
	c.replies.watched = true
	return c, nil
}

// A given is a connection that was made elsewhere.
type given struct {
	conn          net.Conn
	local, remote net.Addr
	prompt        bool // it is a socket that nobody can have told to linger, so its Close does not block
}

func (h *host) wrap(op string, g given) (*Conn, error) {
	c := h.newConn(g.local, g.remote)
	t, err := newTransport(&c.end, g)
	if err != nil {
		return nil, c.end.fail(op, err)
	}
	return c.open(t), nil
}
