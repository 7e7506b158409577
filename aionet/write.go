package aionet

import (
	"errors"
	"net"

	"github.com/aio-go/aio"
)

// ErrTorn is wrapped by the error of every write that follows one which was
// cancelled half-way.
var ErrTorn = errors.New("aionet: an earlier write was cancelled half-way")

var errWriteClosed = errors.New("aionet: CloseWrite has been called")

// Write sends all of p, and suspends until the system has taken it, so a slow peer
// slows the writer. Nothing is left to flush, and p is not kept.
//
// If cancelled, Write has sent all of p, or none, or else the stream is marked as
// torn: later writes fail with [ErrTorn], and Close resets the connection. Reads
// go on working.
func (c *Conn) Write(co *aio.Co, p []byte) (int, error) {
	c.lockWrites(co)
	defer c.writing.Unlock()
	return c.write(co, p)
}

// CloseWrite ends the stream that the peer reads, while c can still read the
// answer. It suspends until earlier writes have gone out.
//
// If cancelled, CloseWrite may not have ended the stream, and can be called again.
func (c *Conn) CloseWrite(co *aio.Co) error {
	c.lockWrites(co)
	defer c.writing.Unlock()
	if !errors.Is(c.writeErr, errWriteClosed) {
		if _, err := c.write(co, nil); err != nil {
			return err
		}
		if err := c.transport.closeWrite(); err != nil {
			return c.end.fail("close", err)
		}
		c.writeErr = c.end.fail("write", errWriteClosed)
	}
	return c.end.fail("close", c.flush(co))
}

func (c *Conn) lockWrites(co *aio.Co) {
	c.end.begin(co)
	c.writing.Lock(co)
}

func (c *Conn) write(co *aio.Co, p []byte) (int, error) {
	switch {
	case c.end.closed():
		return 0, c.end.fail("write", net.ErrClosed)
	case c.writeErr != nil:
		return 0, c.writeErr
	case c.partial:
		return 0, c.end.fail("write", ErrTorn)
	}
	n, err := c.send(co, p)
	c.writeErr = c.end.fail("write", err)
	return n, c.writeErr
}

func (c *Conn) send(co *aio.Co, p []byte) (sent int, err error) {
	for sent < len(p) {
		if c.partial {
			c.end.pace(co)
		}
		n, err := c.end.retry(co, &c.end.writers, func() (int, error) { return c.transport.Write(p[sent:]) })
		if err != nil {
			return sent, err
		}
		sent += n
		c.partial = sent < len(p)
	}
	return sent, c.flush(co)
}

func (c *Conn) flush(co *aio.Co) error {
	_, err := c.end.retry(co, &c.end.writers, func() (int, error) { return 0, c.transport.flush() })
	return err
}
