package aionet

import (
	"io"
	"net"
	"strconv"
	"syscall"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/poll"
	"github.com/aio-go/aio/internal/stream"
)

const (
	memoryNetwork = "memory"

	// memoryWindow is how far a writer can run ahead of the reader.
	memoryWindow = 64 << 10
)

type memoryAddr string

func (memoryAddr) Network() string  { return memoryNetwork }
func (a memoryAddr) String() string { return string(a) }

// Pipe returns the two ends of a connection in memory. It behaves like TCP, and
// holds 64 KiB in each direction. It uses no goroutine or descriptor, so virtual
// time goes on while a task waits on it.
//
// Pipe never suspends, and so is never cancelled.
func Pipe(co *aio.Co) (*Conn, *Conn) { return hostOf(co).pipe("pipe", "pipe") }

func (h *host) pipe(near, far memoryAddr) (*Conn, *Conn) {
	a, b := h.newConn(near, far), h.newConn(far, near)
	ta, tb := &memoryStream{end: &a.end}, &memoryStream{end: &b.end}
	ta.peer, tb.peer = tb, ta
	return a.open(ta), b.open(tb)
}

type memoryStream struct {
	end    *endpoint
	peer   *memoryStream
	in     stream.Buffer
	ending error // what follows the bytes of in, once that is known
}

func (m *memoryStream) Read(p []byte) (int, error) {
	switch {
	case m.in.Len() > 0:
		n := m.in.Take(p)
		m.peer.end.Writable()
		return n, nil
	case m.ending != nil:
		return 0, m.ending
	}
	return 0, poll.ErrAgain
}

func (m *memoryStream) Write(p []byte) (int, error) {
	n := min(len(p), memoryWindow-m.peer.in.Len())
	switch {
	case m.peer.end.closed():
		return 0, syscall.EPIPE
	case n == 0:
		return 0, poll.ErrAgain
	}
	m.peer.in.Put(p[:n])
	m.peer.end.Readable()
	return n, nil
}

func (m *memoryStream) flush() error { return nil }

func (m *memoryStream) closeWrite() error {
	m.peer.finish(io.EOF)
	return nil
}

func (m *memoryStream) close(policy resetPolicy, goodbye []byte) error {
	if !m.peer.end.closed() {
		m.peer.in.Put(goodbye)
	}
	m.in.Discard(m.in.Len())
	if policy == resetAlways {
		m.peer.finish(syscall.ECONNRESET)
	}
	m.peer.finish(io.EOF)
	m.peer.end.Writable()
	return nil
}

func (m *memoryStream) finish(err error) {
	if m.ending == nil {
		m.ending = err
		m.end.Readable()
	}
}

type memoryListener struct {
	end     *endpoint
	backlog []*Conn
	dials   int
}

func (h *host) listenInMemory(name string) (*Listener, error) {
	l := &Listener{end: endpoint{host: h, local: memoryAddr(name)}}
	if h.names[name] != nil {
		return nil, l.end.fail("listen", syscall.EADDRINUSE)
	}
	m := &memoryListener{end: &l.end}
	h.names[name], l.acceptor = m, m
	l.end.register(l)
	return l, nil
}

func (h *host) dialInMemory(name string) (*Conn, error) {
	m := h.names[name]
	if m == nil {
		return nil, &net.OpError{Op: "dial", Net: memoryNetwork, Addr: memoryAddr(name), Err: syscall.ECONNREFUSED}
	}
	m.dials++
	client, server := h.pipe(memoryAddr(name+"#"+strconv.Itoa(m.dials)), memoryAddr(name))
	m.backlog = append(m.backlog, server)
	m.end.Readable()
	return client, nil
}

func (m *memoryListener) accept() (*Conn, error) {
	if len(m.backlog) == 0 {
		return nil, poll.ErrAgain
	}
	c := m.backlog[0]
	m.backlog[0], m.backlog = nil, m.backlog[1:]
	return c, nil
}

func (m *memoryListener) Close() error {
	delete(m.end.host.names, m.end.local.String())
	for _, c := range m.backlog {
		_ = c.end.close(func() error { return c.transport.close(resetAlways, nil) })
	}
	m.backlog = nil
	return nil
}
