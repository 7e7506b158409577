package aionet

// The sockets that need no kernel: those of the network "memory", and all of a simulated host's.

import (
	"errors"
	"net"
	"net/netip"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/memnet"
)

var errRealSocket = errors.New("aionet: a simulated host cannot use a real socket; open one with Dial, Listen or ListenPacket")

// Pipe returns the two ends of a connection in memory. It behaves like TCP, and
// holds 64 KiB in each direction. It uses no goroutine or descriptor, so virtual
// time goes on while a task waits on it.
//
// Pipe never suspends, and so is never cancelled.
func Pipe(co *aio.Co) (*Conn, *Conn) {
	h := hostOf(co)
	a, b := memnet.Pipe("pipe", "pipe")
	return h.openInMemory(a), h.openInMemory(b)
}

// inMemory returns what serves a network in place of the system, or nil.
func (h *host) inMemory(network string) memnet.Network {
	if network == memnet.Name {
		return h.names
	}
	if checkNetwork("", network, streamNetworks) != nil {
		return nil
	}
	return h.simulated
}

// checkSimulated refuses to adopt a real socket on a simulated host.
func (h *host) checkSimulated(addr net.Addr) error {
	switch addr.(type) {
	case *net.TCPAddr, *net.UDPAddr, *net.UnixAddr:
		if h.simulated != nil {
			return &net.OpError{Op: "adopt", Net: addr.Network(), Addr: addr, Err: errRealSocket}
		}
	}
	return nil
}

func (h *host) openInMemory(s *memnet.Stream) *Conn {
	c := h.newConn(s.Local, s.Remote)
	s.Watcher = &c.end
	return c.open(memoryStream{s})
}

func (h *host) dialInMemory(co *aio.Co, n memnet.Network, network, address string) (*Conn, error) {
	if err := openingFault(co, "dial", network); err != nil {
		return nil, err
	}
	co.Yield()
	s, err := n.Dial(network, address)
	if err != nil {
		return nil, err
	}
	c, connected := h.openInMemory(s), false
	defer func() {
		if !connected {
			c.Close()
		}
	}()
	for err = s.Connected(); !c.end.settled(co, &c.end.writers, 0, err); {
		err = s.Connected()
	}
	if connected = err == nil; !connected {
		return nil, c.end.fail("dial", err)
	}
	return c, nil
}

func (h *host) listenInMemory(co *aio.Co, n memnet.Network, network, address string) (*Listener, error) {
	if err := openingFault(co, "listen", network); err != nil {
		return nil, err
	}
	inner, err := n.Listen(network, address)
	if err != nil {
		return nil, err
	}
	l := &Listener{end: endpoint{host: h, local: inner.Local}, acceptor: memoryListener{inner, h}}
	inner.Watcher = &l.end
	l.end.register(l)
	return l, nil
}

func (h *host) listenPacketInMemory(network, address string) (*PacketConn, error) {
	inner, err := h.simulated.ListenPacket(network, address)
	if err != nil {
		return nil, err
	}
	c := &PacketConn{end: endpoint{host: h, local: inner.Local}, socket: memoryPackets{inner}}
	inner.Watcher = &c.end
	c.end.register(c)
	return c, nil
}

type memoryStream struct{ *memnet.Stream }

func (m memoryStream) flush() error { return nil }

func (m memoryStream) closeWrite() error {
	m.Link.CloseWrite()
	return nil
}

func (m memoryStream) close(policy resetPolicy, goodbye []byte) error {
	m.Close(policy == resetAlways, goodbye)
	return nil
}

type memoryListener struct {
	*memnet.Listener
	host *host
}

func (m memoryListener) accept() (*Conn, error) {
	s, err := m.Accept()
	if err != nil {
		return nil, err
	}
	return m.host.openInMemory(s), nil
}

type memoryPackets struct{ *memnet.Packets }

func (m memoryPackets) receive(p []byte) (int, netip.AddrPort, error)     { return m.Receive(p) }
func (m memoryPackets) send(_ *aio.Co, p []byte, to netip.AddrPort) error { return m.Send(p, to) }
