package memnet

import (
	"bytes"
	"net"

	"github.com/aio-go/aio/internal/poll"
)

// window is how far a writer can run ahead of the reader.
const window = 64 << 10

// A Link carries what one end of a stream does to the other, at once or later, in order.
type Link interface {
	// Send is told of bytes that the peer holds already, and cannot read until they Arrive.
	Send(p []byte)
	CloseWrite()
	Close(reset bool)
}

// A Stream is one end of a connection.
type Stream struct {
	Socket
	Remote net.Addr
	Link   Link

	// Connecting is set by a network whose dials take time, until it calls Connect.
	Connecting bool

	peer    *Stream
	in      bytes.Buffer // the bytes that have arrived, and then those on their way
	arrived int
	ending  error // what follows the bytes that have arrived, once that is known
	broken  error // of writes
	full    bool  // a Write has been blocked
}

// Join makes a and b the ends of one connection.
func Join(a, b *Stream) {
	a.peer, b.peer = b, a
	a.Remote, b.Remote = b.Local, a.Local
}

// Connected returns the outcome of the dial.
func (s *Stream) Connected() error {
	if s.Connecting && s.broken == nil {
		return poll.ErrAgain
	} else if s.Connecting {
		return s.broken
	}
	return nil
}

// Read returns some bytes or an error, never both.
func (s *Stream) Read(p []byte) (int, error) {
	switch {
	case s.arrived > 0:
		n := copy(p, s.in.Next(min(len(p), s.arrived)))
		if s.arrived -= n; s.peer.full {
			s.peer.full = false
			s.peer.tell((*writable)(&s.peer.Socket))
		}
		return n, nil
	case s.ending != nil:
		return 0, s.ending
	}
	return 0, poll.ErrAgain
}

// Write takes as much of p as there is room for.
func (s *Stream) Write(p []byte) (int, error) {
	n := min(len(p), window-s.peer.in.Len())
	switch {
	case s.broken != nil:
		return 0, s.broken
	case n <= 0:
		s.full = true
		return 0, poll.ErrAgain
	}
	s.send(p[:n])
	return n, nil
}

func (s *Stream) send(p []byte) {
	s.peer.in.Write(p)
	s.Link.Send(p)
}

// Close sends goodbye, for which there is always room, and closes this end.
func (s *Stream) Close(reset bool, goodbye []byte) {
	if len(goodbye) > 0 && s.broken == nil {
		s.send(goodbye)
	}
	s.Link.Close(reset)
	s.in.Next(s.arrived)
	s.Watcher, s.arrived = nil, 0
}

// Unread reports whether bytes have arrived that nobody has read.
func (s *Stream) Unread() bool { return s.arrived > 0 }

// Connect is for the network, when the dial has been answered.
func (s *Stream) Connect() {
	s.Connecting = false
	s.tell((*writable)(&s.Socket))
}

// Arrive is for the network, to let n more bytes be read.
func (s *Stream) Arrive(n int) {
	s.arrived += n
	s.tell((*readable)(&s.Socket))
}

// EndReads is for the network: err follows the bytes that have arrived. The first stands.
func (s *Stream) EndReads(err error) {
	if s.ending == nil {
		s.ending = err
		s.tell((*readable)(&s.Socket))
	}
}

// EndWrites is for the network: writes, or the dial, fail with err. The first stands.
func (s *Stream) EndWrites(err error) {
	if s.broken == nil {
		s.broken = err
		s.tell((*writable)(&s.Socket))
	}
}
