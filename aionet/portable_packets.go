package aionet

import (
	"bytes"
	"net"
	"net/netip"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/poll"
)

type portablePackets struct {
	end  *endpoint
	conn net.PacketConn

	writer errand
	reader errand
	ready  bool // what follows is a result; it is the reader's while that runs
	store  [maxDatagram]byte
	size   int
	from   net.Addr
	err    error
}

func newPortablePackets(end *endpoint, conn net.PacketConn) *portablePackets {
	end.source = end.host.loop
	_ = conn.SetDeadline(time.Time{}) // a conn that has no deadlines has none to clear
	return &portablePackets{end: end, conn: conn}
}

func (s *portablePackets) receive(p []byte) (int, netip.AddrPort, error) {
	if s.ready {
		s.ready = false
		if s.err != nil {
			return 0, netip.AddrPort{}, s.err
		}
		from, ok := s.from.(*net.UDPAddr)
		if !ok {
			return 0, netip.AddrPort{}, notUDP(s.from)
		}
		copy(p, s.store[:s.size])
		return s.size, from.AddrPort(), nil
	}
	if !s.reader.running {
		s.reader.start(s.end.host, func() { s.size, s.from, s.err = s.conn.ReadFrom(s.store[:]) }, func() {
			s.ready = true
			s.end.Readable()
		})
	}
	return 0, netip.AddrPort{}, poll.ErrAgain
}

func (s *portablePackets) send(co *aio.Co, p []byte, to netip.AddrPort) error {
	if s.writer.running {
		return poll.ErrAgain
	}
	own, sent := bytes.Clone(p), false
	var err error
	s.writer.start(s.end.host, func() { _, err = s.conn.WriteTo(own, net.UDPAddrFromAddrPort(to)) }, func() {
		sent = true
		s.end.Writable()
	})
	for !sent {
		if s.end.closed() {
			return net.ErrClosed
		}
		s.end.settled(co, &s.end.writers, 0, poll.ErrAgain)
	}
	return err
}

func (s *portablePackets) Close() error {
	if _, plain := s.conn.(*net.UDPConn); plain {
		return s.conn.Close()
	}
	s.end.host.closeOffLoop(s.conn)
	return nil
}
