package aionet

// crypto/tls holds mutexes while it does I/O, and remembers most errors for good.
// So no task ever suspends inside it. The handshake runs on a goroutine. After it,
// crypto/tls writes to a buffer what cannot go at once, and its reads give
// poll.ErrAgain, after which it keeps the partial record and can be called again.

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/stream"
)

const (
	// tlsBatch is how much is encrypted at a time.
	tlsBatch = 64 << 10

	// maxUnsent bounds the answers to key updates from a peer that never reads them.
	maxUnsent = 1 << 20
)

// DialTLS is [Dial] followed by [Conn.ClientTLS], and suspends for both. config may
// be nil; if it names no server, the host in address is the name that is verified.
//
// If cancelled, DialTLS leaves nothing open.
func DialTLS(co *aio.Co, network, address string, config *tls.Config) (*Conn, error) {
	if config = config.Clone(); config == nil {
		config = new(tls.Config)
	}
	if config.ServerName == "" {
		config.ServerName = address
		if host, _, err := net.SplitHostPort(address); err == nil {
			config.ServerName = host
		}
	}
	c, err := Dial(co, network, address)
	if err != nil {
		return nil, err
	}
	if err := c.ClientTLS(co, config); err != nil {
		return nil, err
	}
	return c, nil
}

// ClientTLS suspends for a client's TLS handshake, after which all that c reads and
// writes is encrypted. Bytes that were buffered but not read count as part of the
// handshake, never as data. The cryptography of the handshake, and config's
// callbacks, run on a goroutine. Renegotiation is not supported.
//
// If cancelled, or if it fails, ClientTLS closes c.
func (c *Conn) ClientTLS(co *aio.Co, config *tls.Config) error {
	return c.startTLS(co, config, tls.Client)
}

// ServerTLS is [Conn.ClientTLS] for the server's side. Call it in the handler, inside
// a timeout, so that a silent client holds up nobody else.
//
// If cancelled, or if it fails, ServerTLS closes c.
func (c *Conn) ServerTLS(co *aio.Co, config *tls.Config) error {
	return c.startTLS(co, config, tls.Server)
}

// TLS returns what the handshake agreed on, or nil if there has been none.
func (c *Conn) TLS() *tls.ConnectionState {
	s, ok := c.transport.(*tlsStream)
	if !ok {
		return nil
	}
	return new(s.conn.ConnectionState())
}

func (c *Conn) startTLS(co *aio.Co, config *tls.Config, side func(net.Conn, *tls.Config) *tls.Conn) error {
	secured := false
	defer func() {
		if !secured {
			c.Close()
		}
	}()
	if err := c.end.begin(co, "handshake"); err != nil {
		return err
	}
	c.in.Turn.Lock(co)
	defer c.in.Turn.Unlock()
	c.writing.Lock(co)
	defer c.writing.Unlock()
	switch {
	case config == nil:
		return c.end.fail("handshake", errors.New("aionet: the tls.Config is nil"))
	case config.Renegotiation != tls.RenegotiateNever:
		return c.end.fail("handshake", errors.New("aionet: TLS renegotiation is not supported"))
	}

	w := &wire{end: &c.end, lower: c.transport}
	conn := side(w, config)
	if err := c.handshake(co, conn, w); err != nil {
		return c.end.fail("handshake", err)
	}
	w.in.Put(c.in.TakeNew(c.in.Len()))
	s := &tlsStream{conn: conn, wire: w, lowerOnWritable: c.end.onWritable}
	c.transport, c.end.onWritable, secured = s, s.resume, true
	return nil
}

// A wire is the net.Conn that crypto/tls is given.
type wire struct {
	end     *endpoint
	lower   transport
	in, out stream.Buffer
	await   func() error // during the handshake, sends out and fills in
	ranOut  bool         // crypto/tls has met the end of lower, which it never does after close_notify
}

func (w *wire) Read(p []byte) (int, error) {
	if w.in.Len() == 0 {
		if w.await == nil {
			n, err := w.lower.Read(p)
			w.ranOut = err == io.EOF //nolint:errorlint // only the bare one is a clean end
			return n, err
		}
		if err := w.await(); err != nil {
			return 0, err
		}
	}
	return w.in.Take(p), nil
}

func (w *wire) Write(p []byte) (int, error) {
	if w.out.Len() > maxUnsent {
		return 0, errors.New("aionet: the peer keeps asking for TLS key updates, but does not read")
	}
	sent := 0
	if w.await == nil && w.out.Len() == 0 {
		sent, _ = w.lower.Write(p) // on a failure the rest is kept, and flush fails too
	}
	w.out.Put(p[sent:])
	return len(p), nil
}

func (w *wire) LocalAddr() net.Addr            { return w.end.local }
func (w *wire) RemoteAddr() net.Addr           { return w.end.remote }
func (*wire) Close() error                     { return nil }
func (*wire) SetDeadline(time.Time) error      { return nil }
func (*wire) SetReadDeadline(time.Time) error  { return nil }
func (*wire) SetWriteDeadline(time.Time) error { return nil }

// A tlsStream is a transport after its handshake.
type tlsStream struct {
	conn *tls.Conn
	*wire
	lowerOnWritable func() // set if the lower transport is TLS too

	stalled bool // a flush was blocked, and resume will go on with it
	ending  bool // the lower transport is to be half-closed after the flush
	hasData bool // out holds some of a Write, not just TLS's own records
	readErr error
	sendErr error
}

func (s *tlsStream) Read(p []byte) (int, error) {
	if s.readErr != nil {
		return 0, s.readErr
	}
	n, err := s.conn.Read(p)
	if s.out.Len() > 0 {
		_ = s.flush() // an alert or a key update; a failure is kept for the next write
	}
	if !blocked(err) {
		s.readErr = err
	}
	if n > 0 {
		return n, nil
	}
	return 0, err
}

func (s *tlsStream) Write(p []byte) (int, error) {
	if err := s.flush(); err != nil {
		return 0, err
	}
	n, err := s.conn.Write(p[:min(len(p), tlsBatch)])
	if err == nil {
		s.hasData = true
		_ = s.flush() // its result comes again from the next one
	}
	return n, err
}

func (s *tlsStream) flush() error {
	if s.sendErr != nil {
		return s.sendErr
	}
	err := s.push()
	s.stall(blocked(err))
	if !s.stalled {
		s.sendErr = err
	}
	return err
}

func (s *tlsStream) push() error {
	for s.out.Len() > 0 {
		n, err := s.lower.Write(s.out.Bytes())
		if err != nil {
			return err
		}
		s.out.Discard(n)
	}
	s.hasData = false
	if err := s.lower.flush(); err != nil || !s.ending {
		return err
	}
	s.ending = false
	// The peer has been told of the end already, so a lower transport need not manage it.
	_ = s.lower.closeWrite()
	return s.lower.flush()
}

// stall keeps the loop watching while records wait, even if no task does.
func (s *tlsStream) stall(stalled bool) {
	if stalled && !s.stalled {
		s.end.expect(1)
	} else if !stalled && s.stalled {
		s.end.expect(-1)
	}
	s.stalled = stalled
}

func (s *tlsStream) resume() {
	if s.lowerOnWritable != nil {
		s.lowerOnWritable()
	}
	if s.stalled {
		_ = s.flush()
	}
}

func (s *tlsStream) closeWrite() error {
	s.ending = true
	return s.conn.CloseWrite()
}

func (s *tlsStream) close(policy resetPolicy, goodbye []byte) error {
	s.ending = false
	if policy == resetAlways {
		return s.closeLower(policy, nil)
	}
	switch err := s.flush(); {
	case err == nil:
		policy = resetNever
	case s.hasData && policy == resetIfUnsent:
		return s.closeLower(resetAlways, nil)
	case !blocked(err):
		return s.closeLower(policy, nil)
	}
	if len(goodbye) > 0 {
		_, _ = s.conn.Write(goodbye) // a wire takes it all
	}
	_ = s.conn.CloseWrite()
	return s.closeLower(policy, s.out.TakeNew(s.out.Len()))
}

func (s *tlsStream) closeLower(policy resetPolicy, goodbye []byte) error {
	s.stall(false)
	return s.lower.close(policy, goodbye)
}
