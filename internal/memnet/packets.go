package memnet

import (
	"net/netip"

	"github.com/aio-go/aio/internal/poll"
)

// A socket drops what arrives while it holds packetRoom. As in a kernel, a datagram takes
// more room than its bytes.
const (
	packetRoom     = 256 << 10
	packetOverhead = 256
)

// Packets is a socket for datagrams.
type Packets struct {
	Socket
	Send    func(p []byte, to netip.AddrPort) error // does not keep p
	Release func()                                  // frees the address

	queue []datagram
	held  int
}

type datagram struct {
	data []byte
	from netip.AddrPort
}

// Arrive is for the network. It keeps data, or reports false if there is no room.
func (s *Packets) Arrive(data []byte, from netip.AddrPort) bool {
	if s.held >= packetRoom {
		return false
	}
	s.held += len(data) + packetOverhead
	s.queue = append(s.queue, datagram{data, from})
	s.tell((*readable)(&s.Socket))
	return true
}

// Receive takes the oldest datagram and returns its size, which may exceed len(p).
func (s *Packets) Receive(p []byte) (int, netip.AddrPort, error) {
	if len(s.queue) == 0 {
		return 0, netip.AddrPort{}, poll.ErrAgain
	}
	d := s.queue[0]
	s.queue[0], s.queue = datagram{}, s.queue[1:]
	s.held -= len(d.data) + packetOverhead
	copy(p, d.data)
	return len(d.data), d.from, nil
}

// Close frees the address.
func (s *Packets) Close() error {
	s.Release()
	return nil
}
