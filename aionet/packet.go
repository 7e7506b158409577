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
// If cancelled, ListenPacket leaves nothing open. If it succeeds all the same it
// returns the socket, and the next call that could suspend throws.
func ListenPacket(co *aio.Co, network, address string) (*PacketConn, error) {
	if err := beginOpening(co, "listen", network); err != nil {
		return nil, err
	}
	if err := checkNetwork("listen", network, []string{"udp", "udp4", "udp6"}); err != nil {
		return nil, err
	}
	inner, err := openOffLoop(co, func(ctx context.Context) (net.PacketConn, error) {
		return new(net.ListenConfig).ListenPacket(ctx, network, address)
	})
	if err != nil {
		return nil, err
	}
	c := &PacketConn{end: endpoint{host: hostOf(co), local: inner.LocalAddr()}}
	if c.socket, err = newPacketSocket(&c.end, inner.(*net.UDPConn)); err != nil {
		return nil, c.end.fail("listen", err)
	}
	c.end.register(c)
	return c, nil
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
