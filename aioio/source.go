package aioio

import (
	"fmt"
	"io"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/stream"
)

const (
	// The room for one Read doubles each time that it is filled. So a short stream
	// takes little memory, and a fast one few trips to a goroutine.
	firstRoom = 8 << 10
	lastRoom  = 256 << 10

	// maxEmptyReads is how often in a row a Read may return neither bytes nor an error.
	maxEmptyReads = 100
)

// A source is a [stream.Source] that reads on an errand.
type source struct {
	errand
	from   io.Reader
	in     stream.Reader
	closed bool

	room []byte
	full bool   // the last Read filled room
	held []byte // the part of room that has yet to be delivered
}

func (s *source) Begin(co *aio.Co) error {
	err := s.begin(co)
	if err != nil {
		s.abort(err)
	}
	return err
}

func (*source) Pace(co *aio.Co) { co.Pace() }

func (s *source) abort(err error) {
	s.in.Abort(err)
	s.waiters.WakeAll()
}

func (s *source) Receive(co *aio.Co, p []byte) (int, error) {
	for s.in.Err == nil {
		switch {
		case s.running:
			s.wait(co)
		case len(s.held) > 0:
			n := s.in.Deliver(p, s.held)
			s.held = s.held[n:]
			return n, nil
		case s.err != nil:
			s.room, s.held = nil, nil
			s.in.Err = s.result()
		default:
			s.start()
		}
	}
	return 0, s.in.Err
}

func (*source) Describe(err error) error { return err }

// read runs on the errand's goroutine.
func (s *source) read() error {
	if s.room == nil || s.full && len(s.room) < lastRoom {
		s.room = make([]byte, max(firstRoom, 2*len(s.room)))
	}
	for range maxEmptyReads {
		n, err := s.from.Read(s.room)
		if n < 0 || n > len(s.room) {
			return fmt.Errorf("aioio: a %T claims to have read %d bytes into room for %d", s.from, n, len(s.room))
		}
		if n > 0 || err != nil {
			s.held, s.full = s.room[:n], n == len(s.room)
			return err
		}
	}
	return io.ErrNoProgress
}
