package aionet

// The portable back end: a goroutine makes each blocking call of package net. A
// cancellation never interrupts one; its result waits for the next task to ask.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"syscall"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/poll"
	"github.com/aio-go/aio/internal/sched"
	"github.com/aio-go/aio/internal/stream"
)

const (
	// maxErrand is the most bytes that one goroutine is given to write.
	maxErrand = 256 << 10

	// linger is how long a write that is under way may go on after Close.
	linger = time.Second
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
	end  *endpoint
	conn net.Conn

	reader  errand
	in      stream.Buffer
	readErr error

	writer   errand
	writeErr error
	written  chan error // has the result of the writer's call, until the loop takes it
}

func newPortableStream(end *endpoint, conn net.Conn) *portableStream {
	end.source = end.host.loop
	_ = conn.SetDeadline(time.Time{}) // a conn that has no deadlines has none to clear
	return &portableStream{end: end, conn: conn, written: make(chan error, 1)}
}

func (s *portableStream) Read(p []byte) (int, error) {
	switch {
	case s.in.Len() > 0:
		return s.in.Take(p), nil
	case errors.Is(s.readErr, io.EOF) && errors.Is(s.writeErr, syscall.ECONNRESET):
		return 0, s.writeErr // the kernel tells only one call of a reset
	case s.readErr != nil:
		return 0, s.readErr
	case !s.reader.running:
		var in stream.Buffer
		var n int
		var err error
		s.reader.start(s.end.host, func() { n, err = s.conn.Read(in.ReadRoom()) }, func() {
			in.Filled(n)
			s.in, s.readErr = in, err
			s.end.Readable()
		})
	}
	return 0, poll.ErrAgain
}

func (s *portableStream) Write(p []byte) (int, error) {
	if err := s.flush(); err != nil {
		return 0, err
	}
	own := bytes.Clone(p[:min(len(p), maxErrand)])
	s.send(func() error {
		_, err := s.conn.Write(own)
		return err
	})
	return len(own), nil
}

func (s *portableStream) send(call func() error) {
	s.writer.start(s.end.host, func() { s.written <- call() }, func() {
		if !s.end.closed() { // or else close has the result
			s.writeErr = <-s.written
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

func (s *portableStream) close(policy resetPolicy) error {
	reset := policy == resetAlways
	writing := s.writer.running && !reset
	if isSocket(s.conn) && !writing {
		return closeConn(s.conn, reset)
	}
	// Another kind of conn may block in Close, as a tls.Conn does.
	s.end.host.helpers.Go(func() {
		if writing {
			select {
			case err := <-s.written:
				reset = err != nil && policy != resetNever
			case <-time.After(linger):
				reset = policy != resetNever
			}
		}
		_ = closeConn(s.conn, reset) // Close has returned, and nobody is left to tell
	})
	return nil
}

func isSocket(conn net.Conn) bool {
	switch conn.(type) {
	case *net.TCPConn, *net.UnixConn:
		return true
	}
	return false
}

func closeConn(conn net.Conn, reset bool) error {
	if wrapper, ok := conn.(interface{ NetConn() net.Conn }); ok && reset {
		_ = closeConn(wrapper.NetConn(), true) // before a tls.Conn can announce a clean end
	}
	if tcp, ok := conn.(*net.TCPConn); ok && reset {
		_ = tcp.SetLinger(0) // fails only if the connection is dead already
	}
	return conn.Close()
}

type portableListener struct {
	end    *endpoint
	inner  net.Listener
	errand errand
	result chan accepted // has the errand's result, until accept or Close takes it
}

type accepted struct {
	conn net.Conn
	err  error
}

func newPortableListener(end *endpoint, inner net.Listener) *portableListener {
	end.source = end.host.loop
	return &portableListener{end: end, inner: inner, result: make(chan accepted, 1)}
}

func (l *portableListener) accept() (*Conn, error) {
	if l.errand.running {
		return nil, poll.ErrAgain
	}
	if len(l.result) == 0 {
		l.errand.start(l.end.host, func() {
			conn, err := l.inner.Accept()
			l.result <- accepted{conn, err}
		}, l.end.Readable)
		return nil, poll.ErrAgain
	}
	r := <-l.result
	if r.err != nil {
		return nil, r.err
	}
	c := l.end.host.newConn(r.conn.LocalAddr(), r.conn.RemoteAddr())
	return c.open(newPortableStream(&c.end, r.conn)), nil
}

func (l *portableListener) Close() error {
	err := l.inner.Close() // which ends the errand at once
	if l.errand.running || len(l.result) > 0 {
		if r := <-l.result; r.err == nil {
			_ = closeConn(r.conn, true) // like the clients in the kernel's backlog
		}
	}
	return err
}

type portablePackets struct {
	io.Closer
	end  *endpoint
	conn *net.UDPConn

	errand errand
	ready  bool // what follows is a result; it is the errand's while that runs
	store  [maxDatagram]byte
	size   int
	from   netip.AddrPort
	err    error
}

func newPortablePackets(end *endpoint, conn *net.UDPConn) *portablePackets {
	end.source = end.host.loop
	return &portablePackets{Closer: conn, end: end, conn: conn}
}

func (s *portablePackets) receive(p []byte) (int, netip.AddrPort, error) {
	if s.ready {
		s.ready = false
		if s.err != nil {
			return 0, netip.AddrPort{}, s.err
		}
		copy(p, s.store[:s.size])
		return s.size, s.from, nil
	}
	if !s.errand.running {
		s.errand.start(s.end.host, func() { s.size, s.from, s.err = s.conn.ReadFromUDPAddrPort(s.store[:]) }, func() {
			s.ready = true
			s.end.Readable()
		})
	}
	return 0, netip.AddrPort{}, poll.ErrAgain
}

// send need not heed its ctx: no peer can hold up a datagram.
func (s *portablePackets) send(co *aio.Co, p []byte, to netip.AddrPort) error {
	own := bytes.Clone(p)
	_, err := aio.Call(co, func(context.Context) (int, error) { return s.conn.WriteToUDPAddrPort(own, to) })
	return err
}
