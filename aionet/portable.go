package aionet

// The portable back end: a goroutine makes each blocking call of package net. A
// cancellation never interrupts one; its result waits for the next task to ask.

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/aio-go/aio/internal/hangup"
	"github.com/aio-go/aio/internal/poll"
	"github.com/aio-go/aio/internal/sched"
	"github.com/aio-go/aio/internal/stream"
)

const (
	// maxErrand is the most bytes that one goroutine is given to write.
	maxErrand = 256 << 10

	// resetLag is how long the end of a stream waits for a write that is under way. That
	// write may have been told of a reset, and then ends at once.
	resetLag = 500 * time.Millisecond
)

// An errand is a blocking call on a goroutine. Its fields belong to the loop.
type errand struct{ running bool }

// start runs call on a goroutine, and then, if the loop still runs, done on the loop.
func (e *errand) start(h *host, call, done func()) {
	e.running = true
	h.helpers.Go(func() {
		call()
		h.loop.Post(sched.Func(func() {
			e.running = false
			done()
		}))
	})
}

type portableStream struct {
	end *endpoint
	given

	reader  errand
	in      stream.Buffer
	readErr error
	doubt   *time.Timer // set while readErr is an end that waits for the writer

	writer   errand
	writeErr error
	written  chan error // has the result of the writer's call, until the loop takes it
}

func newPortableStream(end *endpoint, g given) *portableStream {
	end.source = end.host.loop
	_ = g.conn.SetDeadline(time.Time{}) // a conn that has no deadlines has none to clear
	return &portableStream{end: end, given: g, written: make(chan error, 1)}
}

func (s *portableStream) Read(p []byte) (int, error) {
	switch {
	case s.in.Len() > 0:
		return s.in.Take(p), nil
	case s.doubt != nil:
	case errors.Is(s.readErr, io.EOF) && poll.Severed(s.writeErr):
		return 0, s.writeErr
	case s.readErr != nil:
		return 0, s.readErr
	case !s.reader.running:
		var in stream.Buffer
		var n int
		var err error
		s.reader.start(s.end.host, func() { n, err = s.conn.Read(in.ReadRoom()) }, func() {
			in.Filled(n)
			s.in, s.readErr = in, err
			if errors.Is(err, io.EOF) && s.writer.running && !s.end.closed() {
				s.doubt = time.AfterFunc(resetLag, func() { s.end.host.loop.Post(sched.Func(s.endDoubt)) })
			}
			s.end.Readable()
		})
	}
	return 0, poll.ErrAgain
}

func (s *portableStream) endDoubt() {
	if s.doubt != nil {
		s.doubt.Stop()
		s.doubt = nil
		s.end.Readable()
	}
}

func (s *portableStream) Write(p []byte) (int, error) {
	if err := s.flush(); err != nil {
		return 0, err
	}
	own := bytes.Clone(p[:min(len(p), maxErrand)])
	s.send(func() error {
		n, err := s.conn.Write(own)
		if err == nil && n < len(own) {
			return io.ErrShortWrite
		}
		return err
	})
	return len(own), nil
}

func (s *portableStream) send(call func() error) {
	s.writer.start(s.end.host, func() { s.written <- call() }, func() {
		if !s.end.closed() { // or else close has the result
			s.writeErr = <-s.written
			s.endDoubt()
			s.end.Writable()
		}
	})
}

func (s *portableStream) flush() error {
	if s.writer.running {
		return poll.ErrAgain
	}
	return s.writeErr
}

func (s *portableStream) closeWrite() error {
	half, ok := s.conn.(interface{ CloseWrite() error })
	if !ok {
		return fmt.Errorf("%w: a %T has no CloseWrite", errors.ErrUnsupported, s.conn)
	}
	s.send(half.CloseWrite)
	return nil
}

func (s *portableStream) close(policy resetPolicy, goodbye []byte) error {
	s.endDoubt()
	reset := policy == resetAlways
	writing := s.writer.running && !reset
	if s.prompt && !writing && len(goodbye) == 0 {
		return closeConn(s.conn, reset)
	}
	h := s.end.host
	h.helpers.Go(func() {
		if writing && policy == resetIfUnsent {
			select {
			case err := <-s.written:
				reset = err != nil
			case <-time.After(linger):
				reset = true
			}
			writing = false
		}
		if !reset && (writing || len(goodbye) > 0) {
			h.sayGoodbye(func() {
				if (!writing || <-s.written == nil) && len(goodbye) > 0 {
					_, _ = s.conn.Write(goodbye)
				}
			})
		}
		_ = closeConn(s.conn, reset) // Close has returned, and nobody is left to tell
	})
	return nil
}

func closeConn(conn net.Conn, reset bool) error {
	if reset {
		return hangup.Reset(conn)
	}
	return conn.Close()
}
