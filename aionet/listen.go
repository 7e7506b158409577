package aionet

import (
	"cmp"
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
// On "unix", Listen replaces a socket file that no process has open any more.
//
// If cancelled, Listen leaves nothing open.
func Listen(co *aio.Co, network, address string) (*Listener, error) {
	return ListenWith(co, nil, network, address)
}

// ListenWith is [Listen] with a config, for keep-alives or for options such as
// SO_REUSEPORT. config's Control runs on the goroutine. A nil config is that of Listen,
// which differs from the zero value in not using Multipath TCP.
//
// If cancelled, ListenWith leaves nothing open.
func ListenWith(co *aio.Co, config *net.ListenConfig, network, address string) (*Listener, error) {
	co.Pace()
	h := hostOf(co)
	if n := h.inMemory(network); n != nil {
		return h.listenInMemory(co, n, network, address)
	}
	if err := checkNetwork("listen", network, streamNetworks); err != nil {
		return nil, err
	}
	config = ownConfig(config)
	inner, err := openOffLoop(co, "listen", network, func(ctx context.Context) (net.Listener, error) {
		if network == "unix" {
			return listenAtPath(ctx, config, address)
		}
		return config.Listen(ctx, network, address)
	})
	if err != nil {
		return nil, err
	}
	return h.newListener("listen", inner, config, config.Control == nil)
}

// ownConfig returns a config that a goroutine may use after its task has gone.
func ownConfig(config *net.ListenConfig) *net.ListenConfig {
	if config != nil {
		return new(*config)
	}
	config = new(net.ListenConfig)
	config.SetMultipathTCP(false) // plain TCP takes fewer system calls
	return config
}

// AdoptListener takes over a listener that package net, or anything else, has made: one
// from [net.FileListener], say, for socket activation. The caller must not use or close l
// again, even if AdoptListener fails. Its Close must end a blocked Accept, as
// [net.Listener] requires, and decides whether a Unix socket's file is removed.
//
// On Linux, the connections of a [net.TCPListener] get package net's default keep-alive.
// To choose another, use [ListenWith].
//
// AdoptListener never suspends, and so is never cancelled.
func AdoptListener(co *aio.Co, l net.Listener) (*Listener, error) {
	h := hostOf(co)
	if err := cmp.Or(checkStream(l.Addr()), h.checkSimulated(l.Addr())); err != nil {
		h.closeOffLoop(l)
		return nil, err
	}
	return h.newListener("adopt", guardFile(l), new(net.ListenConfig), false)
}

// newListener takes over inner. prompt is as in a [given], for each of its connections.
func (h *host) newListener(op string, inner net.Listener, config *net.ListenConfig, prompt bool) (_ *Listener, err error) {
	l := &Listener{end: endpoint{host: h, local: inner.Addr()}}
	if l.acceptor, err = newAcceptor(&l.end, inner, config, prompt); err != nil {
		return nil, l.end.fail(op, err)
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

// Close stops listening, and never suspends. It removes a Unix socket's file, unless
// another has taken its place. An Accept that waits, and every later one, returns an
// error that is [net.ErrClosed]. The connections that were accepted stay open.
func (l *Listener) Close() error { return l.end.close(l.acceptor.Close) }
