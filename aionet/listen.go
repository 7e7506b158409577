package aionet

import (
	"context"
	"net"

	"github.com/aio-go/aio"
)

// An acceptor is what lies under a Listener. Neither method blocks.
type acceptor interface {
	accept() (*Conn, error)
	Close() error
}

// A Listener accepts connections.
type Listener struct {
	end      endpoint
	acceptor acceptor
}

// Listen listens on a network of [net.Listen]: "tcp", "tcp4", "tcp6" or "unix". It
// suspends while a goroutine resolves the address. On the network "memory", the
// address is any name, which only [Dial] on the same loop can reach.
//
// If cancelled, Listen leaves nothing open. If it succeeds all the same it returns
// the listener, and the next call that could suspend throws.
func Listen(co *aio.Co, network, address string) (*Listener, error) {
	if err := beginOpening(co, "listen", network); err != nil {
		return nil, err
	}
	h := hostOf(co)
	if network == memoryNetwork {
		return h.listenInMemory(address)
	}
	if err := checkNetwork("listen", network, streamNetworks); err != nil {
		return nil, err
	}
	inner, err := openOffLoop(co, func(ctx context.Context) (net.Listener, error) {
		var config net.ListenConfig
		config.SetMultipathTCP(false) // the poller relies on how plain TCP reads
		return config.Listen(ctx, network, address)
	})
	if err != nil {
		return nil, err
	}
	l := &Listener{end: endpoint{host: h, local: inner.Addr()}}
	if l.acceptor, err = newAcceptor(&l.end, inner); err != nil {
		return nil, l.end.fail("listen", err)
	}
	l.end.register(l)
	return l, nil
}

// Accept returns the next connection, and suspends only while there is none.
//
// If cancelled, Accept has taken nothing: the client is there for the next Accept.
func (l *Listener) Accept(co *aio.Co) (*Conn, error) {
	if err := l.end.begin(co, "accept"); err != nil {
		return nil, err
	}
	for !l.end.closed() {
		if c, err := l.acceptor.accept(); l.end.settled(co, &l.end.readers, 0, err) {
			return c, l.end.fail("accept", err)
		}
	}
	return nil, l.end.fail("accept", net.ErrClosed)
}

// Addr returns the address on which l listens.
func (l *Listener) Addr() net.Addr { return l.end.local }

// Close stops listening and removes a Unix socket's file, and never suspends. An
// Accept that waits, and every later one, returns an error that is [net.ErrClosed].
// The connections that were accepted stay open.
func (l *Listener) Close() error { return l.end.close(l.acceptor.Close) }
