package aionet

import (
	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/stream"
)

// ErrTooLong is wrapped by the error of a [Conn.ReadUntil] or [Conn.ReadAll] that
// has passed its limit. It is the same error as aioio.ErrTooLong.
var ErrTooLong = stream.ErrTooLong

// Read reads up to len(p) bytes, and suspends only while there are none. At the end
// of the stream it returns [io.EOF].
//
// If cancelled, Read has taken nothing.
func (c *Conn) Read(co *aio.Co, p []byte) (int, error) { return c.in.Read(co, p) }

// ReadFull fills p, and suspends until it can. If the stream ends first, it returns
// what there was and [io.ErrUnexpectedEOF], or [io.EOF] if there was nothing.
//
// If cancelled, ReadFull has taken nothing: the bytes so far are there for the next read.
func (c *Conn) ReadFull(co *aio.Co, p []byte) (int, error) { return c.in.ReadFull(co, p) }

// ReadUntil returns the bytes up to and including the next delimiter, in a new slice,
// and suspends until they have come. The delimiter is one byte or a sequence, such as
// '\n' or '\r', '\n'. If the stream ends first, ReadUntil returns what there was and
// [io.ErrUnexpectedEOF], or [io.EOF] if there was nothing. For a line longer than the
// limit, it takes nothing and returns [ErrTooLong].
//
// If cancelled, ReadUntil has taken nothing: the bytes so far are there for the next read.
func (c *Conn) ReadUntil(co *aio.Co, delim ...byte) ([]byte, error) { return c.in.ReadUntil(co, delim) }

// SetLineLimit sets the most bytes that [Conn.ReadUntil] returns, delimiter
// included. The default is 64 KiB. It panics if n is not positive.
func (c *Conn) SetLineLimit(n int) { c.in.SetLineLimit(n) }

// ReadAll returns the rest of the stream, and suspends until it has ended. If the
// stream fails, ReadAll returns what there was with the error. If there are more
// than limit bytes, it takes nothing and returns [ErrTooLong].
//
// If cancelled, ReadAll has taken nothing: the bytes so far are there for the next read.
func (c *Conn) ReadAll(co *aio.Co, limit int) ([]byte, error) { return c.in.ReadAll(co, limit) }

// A source is a Conn as its [stream.Reader] sees it.
type source Conn

func (s *source) Begin(co *aio.Co) error {
	if err := s.end.begin(co, "read"); err != nil {
		return (*Conn)(s).fault(err)
	}
	return nil
}

func (s *source) Describe(err error) error { return s.end.fail("read", err) }

// Receive remembers a failure: the kernel tells of a reset once, and then shows a clean end.
func (s *source) Receive(co *aio.Co, p []byte) (n int, err error) {
	s.end.pace(co)
	for s.in.Err == nil {
		if p != nil {
			n, err = s.transport.Read(p)
		} else {
			n, err = s.transport.Read(s.in.ReadRoom())
			s.in.Filled(n)
		}
		if s.end.settled(co, &s.end.readers, n, err) {
			s.in.Err = s.end.fail("read", err)
			return n, s.in.Err
		}
	}
	return 0, s.end.fail("read", s.in.Err)
}
