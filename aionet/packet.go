package aionet

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"

	"github.com/aio-go/aio"
)

// maxDatagram is more than any UDP datagram holds.
const maxDatagram = 64 << 10

// A packetSocket is what lies under a PacketConn.
type packetSocket interface {
	// receive does not block. It returns the datagram's size, which may exceed len(p).
	receive(p []byte) (int, netip.AddrPort, error)

	// send may suspend, or be blocked.
	send(co *aio.Co, p []byte, to netip.AddrPort) error

	Close() error
}

// A PacketConn is a UDP socket. Any tasks of its loop may use it at once, and a
// flood starves none of them.
type PacketConn struct {
	end    endpoint
	socket packetSocket
}

// ListenPacket opens a socket on "udp", "udp4" or "udp6". A client listens too, on
// port 0. It suspends while a goroutine resolves the address.
//
// If cancelled, ListenPacket leaves nothing open.
func ListenPacket(co *aio.Co, network, address string) (*PacketConn, error) {
	return ListenPacketWith(co, nil, network, address)
}

// ListenPacketWith is [ListenPacket] with a config, whose Control runs on the goroutine.
// config may be nil.
//
// If cancelled, ListenPacketWith leaves nothing open.
func ListenPacketWith(co *aio.Co, config *net.ListenConfig, network, address string) (*PacketConn, error) {
	co.Pace()
	if err := checkNetwork("listen", network, packetNetworks); err != nil {
		return nil, err
	}
	if h := hostOf(co); h.simulated != nil {
		return h.listenPacketInMemory(network, address)
	}
	config = ownConfig(config)
	inner, err := openOffLoop(co, "listen", network, func(ctx context.Context) (net.PacketConn, error) {
		return config.ListenPacket(ctx, network, address)
	})
	if err != nil {
		return nil, err
	}
	return hostOf(co).newPacketConn("listen", inner)
}

// AdoptPacketConn takes over a UDP socket, or a wrapper of one: a socket from
// [net.FilePacketConn] or [net.ListenMulticastUDP], say. The caller must not use or close
// conn again, even if AdoptPacketConn fails. conn's deadlines are cleared.
//
// AdoptPacketConn never suspends, and so is never cancelled.
func AdoptPacketConn(co *aio.Co, conn net.PacketConn) (*PacketConn, error) {
	h := hostOf(co)
	if err := h.checkSimulated(conn.LocalAddr()); err != nil {
		h.closeOffLoop(conn)
		return nil, err
	}
	return h.newPacketConn("adopt", conn)
}

func (h *host) newPacketConn(op string, inner net.PacketConn) (_ *PacketConn, err error) {
	c := &PacketConn{end: endpoint{host: h, local: inner.LocalAddr()}}
	if _, udp := c.end.local.(*net.UDPAddr); !udp {
		h.closeOffLoop(inner)
		return nil, c.end.fail(op, notUDP(c.end.local))
	}
	if c.socket, err = newPacketSocket(&c.end, inner); err != nil {
		return nil, c.end.fail(op, err)
	}
	c.end.register(c)
	return c, nil
}

func notUDP(addr net.Addr) error {
	return fmt.Errorf("aionet: a PacketConn needs UDP addresses, and got a %T", addr)
}

// ReadFrom reads one datagram, and suspends only while there is none. If it does
// not fit, p has its beginning and the error is [io.ErrShortBuffer].
//
// If cancelled, ReadFrom has taken nothing.
func (c *PacketConn) ReadFrom(co *aio.Co, p []byte) (n int, from netip.AddrPort, err error) {
	if err := c.end.begin(co, "read"); err != nil {
		return 0, netip.AddrPort{}, err
	}
	for !c.end.closed() {
		if n, from, err = c.socket.receive(p); c.end.settled(co, &c.end.readers, n, err) {
			if n > len(p) {
				err = fmt.Errorf("%w: a datagram of %d bytes was cut to %d", io.ErrShortBuffer, n, len(p))
			}
			return min(n, len(p)), unmap(from), c.end.fail("read", err)
		}
	}
	return 0, netip.AddrPort{}, c.end.fail("read", net.ErrClosed)
}

// WriteTo sends p as one datagram, and suspends until the system has taken it.
//
// If cancelled, WriteTo has sent all of p or none.
func (c *PacketConn) WriteTo(co *aio.Co, p []byte, to netip.AddrPort) error {
	if err := c.end.begin(co, "write"); err != nil {
		return err
	}
	if !to.IsValid() {
		return c.end.fail("write", &net.AddrError{Err: "missing address"})
	}
	for !c.end.closed() {
		if err := c.socket.send(co, p, unmap(to)); c.end.settled(co, &c.end.writers, len(p), err) {
			return c.end.fail("write", err)
		}
	}
	return c.end.fail("write", net.ErrClosed)
}

// LocalAddr returns the socket's own address.
func (c *PacketConn) LocalAddr() netip.AddrPort { return unmap(c.end.local.(*net.UDPAddr).AddrPort()) }

// Close closes the socket, and never suspends. Calls that wait on it, and all later
// ones, return an error that is [net.ErrClosed].
func (c *PacketConn) Close() error { return c.end.close(c.socket.Close) }

// unmap gives an IPv4 address one form, whichever kind of socket it came through.
func unmap(a netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(a.Addr().Unmap(), a.Port()) }
