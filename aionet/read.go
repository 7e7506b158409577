package aionet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/aio-go/aio"
)

const defaultLineLimit = 64 << 10

// ErrTooLong is wrapped by the error of a [Conn.ReadUntil] or [Conn.ReadAll] that
// has passed its limit.
var ErrTooLong = errors.New("aionet: input is too long")

// Read reads up to len(p) bytes, and suspends only while there are none. At the end
// of the stream it returns [io.EOF].
//
// If cancelled, Read has taken nothing.
func (c *Conn) Read(co *aio.Co, p []byte) (int, error) {
	c.lockReads(co)
	defer c.reading.Unlock()
	if len(p) == 0 && !c.end.closed() {
		return 0, nil
	}
	return c.read(co, p)
}

// ReadFull fills p, and suspends until it can. If the stream ends first, it returns
// what there was and [io.ErrUnexpectedEOF], or [io.EOF] if there was nothing.
//
// If cancelled, ReadFull has taken nothing: the bytes so far are there for the next read.
func (c *Conn) ReadFull(co *aio.Co, p []byte) (n int, err error) {
	c.lockReads(co)
	defer c.reading.Unlock()

	// Much that is buffered stays there until the rest has come, or a long read
	// that keeps timing out would copy it to and fro each time.
	for c.in.len() > chunkSize && c.in.len() < len(p) && err == nil {
		err = c.fill(co)
	}
	taken := 0
	defer func() {
		if !c.end.closed() {
			c.in.put(p[:taken]) // read suspends only with the buffer empty
		}
	}()
	for err = nil; taken < len(p) && err == nil; taken += n {
		n, err = c.read(co, p[taken:])
	}
	n, taken = taken, 0
	return n, unexpected(err, n)
}

// ReadUntil returns the bytes up to and including the next delim, in a new slice,
// and suspends until they have come. If the stream ends first, it returns what
// there was and [io.ErrUnexpectedEOF], or [io.EOF] if there was nothing. For a line
// longer than the limit, it takes nothing and returns [ErrTooLong].
//
// If cancelled, ReadUntil has taken nothing: the bytes so far are there for the next read.
func (c *Conn) ReadUntil(co *aio.Co, delim byte) ([]byte, error) {
	c.lockReads(co)
	defer c.reading.Unlock()
	for searched := 0; ; {
		window := c.in.bytes()[:min(c.in.len(), c.lineLimit)]
		searched = min(searched, len(window)) // Close or SetLineLimit may have come between
		if i := bytes.IndexByte(window[searched:], delim); i >= 0 {
			return c.takeNew(searched + i + 1), nil
		}
		if searched = len(window); searched == c.lineLimit {
			return nil, c.end.fail("read", fmt.Errorf("%w: no %q within %d bytes", ErrTooLong, delim, searched))
		}
		if err := c.fill(co); err != nil {
			rest := c.takeNew(c.in.len())
			return rest, unexpected(err, len(rest))
		}
	}
}

// SetLineLimit sets the most bytes that [Conn.ReadUntil] returns, delimiter
// included. The default is 64 KiB. It panics if n is not positive.
func (c *Conn) SetLineLimit(n int) {
	if n <= 0 {
		panic(fmt.Sprintf("aionet: SetLineLimit was called with %d; give a positive number of bytes", n))
	}
	c.lineLimit = n
}

// ReadAll returns the rest of the stream, and suspends until it has ended. If the
// stream fails, ReadAll returns what there was with the error. If there are more
// than limit bytes, it takes nothing and returns [ErrTooLong].
//
// If cancelled, ReadAll has taken nothing: the bytes so far are there for the next read.
func (c *Conn) ReadAll(co *aio.Co, limit int) ([]byte, error) {
	c.lockReads(co)
	defer c.reading.Unlock()
	for c.in.len() <= limit {
		if err := c.fill(co); err == io.EOF { //nolint:errorlint // only the bare one is a clean end
			return c.takeNew(c.in.len()), nil
		} else if err != nil {
			return c.takeNew(c.in.len()), err
		}
	}
	return nil, c.end.fail("read", fmt.Errorf("%w: no end within %d bytes", ErrTooLong, limit))
}

func (c *Conn) lockReads(co *aio.Co) {
	c.end.begin(co)
	c.reading.Lock(co)
}

// read returns at least one byte, or fails. It goes through the buffer unless p is
// large, so that small reads share a system call.
func (c *Conn) read(co *aio.Co, p []byte) (int, error) {
	if c.in.len() == 0 {
		if len(p) >= chunkSize {
			return c.receive(co, p)
		}
		if _, err := c.receive(co, nil); err != nil {
			return 0, err
		}
	}
	return c.in.take(p), nil
}

// fill adds at least one byte to the buffer, or fails.
func (c *Conn) fill(co *aio.Co) error {
	_, err := c.receive(co, nil)
	return err
}

// receive reads from the transport into p, or into the buffer if p is nil. It
// remembers a failure: the kernel tells of a reset once, and then shows a clean end.
func (c *Conn) receive(co *aio.Co, p []byte) (n int, err error) {
	c.end.pace(co)
	for !c.end.closed() {
		switch {
		case c.readErr != nil:
			return 0, c.readErr
		case p != nil:
			n, err = c.transport.Read(p)
		default:
			n, err = c.transport.Read(c.in.readRoom())
			c.in.filled(n)
		}
		if c.end.settled(co, &c.end.readers, n, err) {
			c.readErr = c.end.fail("read", err)
			return n, c.readErr
		}
	}
	return 0, c.end.fail("read", net.ErrClosed)
}

func (c *Conn) takeNew(n int) []byte {
	if n == 0 {
		return nil
	}
	p := make([]byte, n)
	c.in.take(p)
	return p
}

// unexpected is the error for an end that comes n bytes into a message.
func unexpected(err error, n int) error {
	if err == io.EOF && n > 0 { //nolint:errorlint // only the bare one is a clean end
		return io.ErrUnexpectedEOF
	}
	return err
}
