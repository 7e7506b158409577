package aionet

// The portable back end: a goroutine makes each blocking call of package net. A
// cancellation never interrupts one; its result waits for the next task to ask.

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"time"

	"github.com/aio-go/aio"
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

type portableListener struct {
	end    *endpoint
	inner  net.Listener
	prompt bool // as in a given
	errand errand
	result chan accepted // has the errand's result, until accept or Close takes it
}

type accepted struct {
	given
	err error
}

func newPortableListener(end *endpoint, inner net.Listener, prompt bool) *portableListener {
	end.source = end.host.loop
	if timed, ok := inner.(interface{ SetDeadline(time.Time) error }); ok {
		_ = timed.SetDeadline(time.Time{})
	}
	return &portableListener{end: end, inner: inner, prompt: prompt, result: make(chan accepted, 1)}
}

func (l *portableListener) accept() (*Conn, error) {
	if l.errand.running {
		return nil, poll.ErrAgain
	}
	if len(l.result) == 0 {
		l.errand.start(l.end.host, func() {
			conn, err := l.inner.Accept()
			if err != nil {
				l.result <- accepted{err: err}
				return
			}
			// A wrapper may block to learn its addresses.
			l.result <- accepted{given: given{conn, conn.LocalAddr(), conn.RemoteAddr(), l.prompt}}
		}, l.end.Readable)
		return nil, poll.ErrAgain
	}
	r := <-l.result
	if r.err != nil {
		return nil, r.err
	}
	return l.end.host.wrap("accept", r.given)
}

func (l *portableListener) Close() error {
	unclaimed := l.errand.running || len(l.result) > 0
	release := func() error {
		err := l.inner.Close() // which ends the errand
		if unclaimed {
			if r := <-l.result; r.err == nil {
				_ = closeConn(r.conn, true) // like the clients in the kernel's backlog
			}
		}
		return err
	}
	switch l.inner.(type) {
	case *net.TCPListener, fileListener:
		return release()
	}
	l.end.host.helpers.Go(func() { _ = release() }) // a wrapper may block
	return nil
}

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
