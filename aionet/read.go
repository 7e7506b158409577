package aionet

import (
	"fmt"
	"io"
	"slices"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/stream"
)

// ErrTooLong is wrapped by the error of a [Conn.ReadUntil] or [Conn.ReadAll] that
// has passed its limit. It is the same error as aioio.ErrTooLong.
var ErrTooLong = stream.ErrTooLong

var errNoCloseNotify = fmt.Errorf("%w: the TLS stream ended without close_notify, and may have been cut short", io.ErrUnexpectedEOF)

// Read reads up to len(p) bytes, and suspends only while there are none. At the end
// of the stream it returns [io.EOF].
//
// If cancelled, Read has taken nothing.
func (c *Conn) Read(co *aio.Co, p []byte) (int, error) {
	c.replies.beginRead()
	n, err := c.in.Read(co, p)
	c.replies.endRead(n)
	return n, err
}

// ReadFull fills p, and suspends until it can. If the stream ends first, it returns
// what there was and [io.ErrUnexpectedEOF], or [io.EOF] if there was nothing.
//
// If cancelled, ReadFull has taken nothing: the bytes so far are there for the next read.
func (c *Conn) ReadFull(co *aio.Co, p []byte) (int, error) {
	c.replies.beginRead()
	n, err := c.in.ReadFull(co, p)
	c.replies.endRead(n)
	return n, err
}

// ReadUntil returns the bytes up to and including the next delimiter, in a new slice,
// and suspends until they have come. The delimiter is one byte or a sequence, such as
// '\n' or '\r', '\n'. If the stream ends first, ReadUntil returns what there was and
// [io.ErrUnexpectedEOF], or [io.EOF] if there was nothing. For a line longer than the
// limit, it takes nothing and returns [ErrTooLong].
//
// If cancelled, ReadUntil has taken nothing: the bytes so far are there for the next read.
func (c *Conn) ReadUntil(co *aio.Co, delim ...byte) ([]byte, error) {
	c.replies.beginRead()
	line, err := c.in.ReadUntil(co, delim)
	c.replies.endRead(len(line))
	return line, err
}

// Buffered returns the bytes that have been received and not yet read, and never
// suspends. The slice is good only until the task's next call to c, or its next suspension.
//
// It lets a handler answer pipelined requests in one system call: collect the replies
// while another whole request is buffered, and write them when none is.
func (c *Conn) Buffered() []byte { return slices.Clip(c.in.Bytes()) }

// SetLineLimit sets the most bytes that [Conn.ReadUntil] returns, delimiter
// included. The default is 64 KiB. It panics if n is not positive.
func (c *Conn) SetLineLimit(n int) { c.in.SetLineLimit(n) }

// ReadAll returns the rest of the stream, and suspends until it has ended. If the
// stream fails, ReadAll returns what there was with the error. If there are more
// than limit bytes, it takes nothing and returns [ErrTooLong].
//
// Under TLS, the stream is whole only if the peer says so with close_notify. Otherwise
// ReadAll returns what there was and an error that is [io.ErrUnexpectedEOF].
//
// If cancelled, ReadAll has taken nothing: the bytes so far are there for the next read.
func (c *Conn) ReadAll(co *aio.Co, limit int) ([]byte, error) {
	c.replies.beginRead()
	all, err := c.in.ReadAll(co, limit)
	c.replies.endRead(len(all))
	if s, secure := c.transport.(*tlsStream); secure && s.ranOut && err == nil {
		err = c.end.fail("read", errNoCloseNotify)
	}
	return all, err
}

// A source is a Conn as its [stream.Reader] sees it.
type source Conn

func (s *source) Begin(co *aio.Co) error {
	if err := s.end.admit(co, "read"); err != nil {
		return (*Conn)(s).fault(err)
	}
	return nil
}

func (s *source) Pace(co *aio.Co) { s.end.charge(co) }

func (s *source) Describe(err error) error { return s.end.fail("read", err) }

// Receive remembers a failure: the kernel tells of a reset once, and then shows a clean end.
func (s *source) Receive(co *aio.Co, p []byte) (n int, err error) {
	s.end.ration(co)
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
