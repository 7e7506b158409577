// Package memnet has sockets that need no kernel, for aionet's network "memory" and for
// the simulator. Nothing here blocks: a call that must wait gives poll.ErrAgain, and the
// socket's Watcher is told when to try again.
//
// A socket has methods for its owner, and others for the network that it is on.
package memnet

import (
	"net"

	"github.com/aio-go/aio/internal/poll"
	"github.com/aio-go/aio/internal/sched"
)

// A Network gives out streams by address. Its errors are [*net.OpError]s.
type Network interface {
	// Dial returns a stream that may still be connecting.
	Dial(network, address string) (*Stream, error)
	Listen(network, address string) (*Listener, error)
}

// An Internet is a Network that stands in for the system's.
type Internet interface {
	Network
	ListenPacket(network, address string) (*Packets, error)
}

// A Watcher is told when an operation that was blocked may succeed.
type Watcher interface {
	Readable()
	Writable()
}

// A Socket is what streams, listeners and packet sockets share.
type Socket struct {
	Local   net.Addr
	Watcher Watcher // nil while the socket has no owner

	// Loop is the owner's, if the network works from outside that.
	Loop interface{ Schedule(sched.Step) }
}

type (
	readable Socket
	writable Socket
)

func (s *readable) Run() {
	if s.Watcher != nil {
		s.Watcher.Readable()
	}
}

func (s *writable) Run() {
	if s.Watcher != nil {
		s.Watcher.Writable()
	}
}

func (s *Socket) tell(news sched.Step) {
	switch {
	case s.Watcher == nil:
	case s.Loop != nil:
		s.Loop.Schedule(news)
	default:
		news.Run()
	}
}

// A Listener holds the streams that have yet to be accepted.
type Listener struct {
	Socket
	Release func() // frees the address
	backlog []*Stream
}

// Offer is for the network, when a client has come.
func (l *Listener) Offer(s *Stream) {
	l.backlog = append(l.backlog, s)
	l.tell((*readable)(&l.Socket))
}

// Accept returns the stream that has waited longest.
func (l *Listener) Accept() (*Stream, error) {
	if len(l.backlog) == 0 {
		return nil, poll.ErrAgain
	}
	s := l.backlog[0]
	l.backlog[0], l.backlog = nil, l.backlog[1:]
	return s, nil
}

// Close resets the streams that were not accepted.
func (l *Listener) Close() error {
	l.Release()
	for _, s := range l.backlog {
		s.Close(true, nil)
	}
	l.backlog = nil
	return nil
}
