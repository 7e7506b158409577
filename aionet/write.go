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
// slows the writer. Nothing is left to flush, and p is not kept. Small writes that
// several tasks make on one turn share a system call. With an error, the count is of the
// bytes that the system took, which may be all of them, and the peer may have those.
//
// If cancelled, Write has sent all of p, or none, or else the stream is marked as
// torn: later writes fail with [ErrTorn], and Close resets the connection. Reads
// go on working.
func (c *Conn) Write(co *aio.Co, p []byte) (int, error) {
	if err := c.end.admit(co, "write"); err != nil {
		return 0, c.fault(err)
	}
	queued := !c.writing.TryLock()
	if queued {
		c.writing.Lock(co)
	}
	hasTurn := true
	defer func() {
		if hasTurn {
			c.writing.Unlock()
		}
	}()
	c.end.charge(co) // with the turn, or a write that is paced would be overtaken
	if !c.gathers(co, len(p), queued) {
		return c.write(co, p, true)
	}
	hasTurn = false
	c.writing.Unlock()
	return c.writeGathered(co, p)
}

// CloseWrite ends the stream that the peer reads, while c can still read the
// answer. It suspends until earlier writes have gone out.
//
// If cancelled, CloseWrite may not have ended the stream, and can be called again.
func (c *Conn) CloseWrite(co *aio.Co) error {
	if err := c.end.begin(co, "close"); err != nil {
		return c.fault(err)
	}
	c.writing.Lock(co)
	defer c.writing.Unlock()
	if !errors.Is(c.writeErr, errWriteClosed) {
		if _, err := c.write(co, nil, false); err != nil {
			return err
		}
		if err := c.transport.closeWrite(); err != nil {
			return c.end.fail("close", err)
		}
		c.writeErr = c.end.fail("write", errWriteClosed)
	}
	return c.end.fail("close", c.flush(co))
}

// write is Write once the task has its turn. request says that p is the user's, and not a handshake's.
func (c *Conn) write(co *aio.Co, p []byte, request bool) (sent int, err error) {
	if c.partial && c.writeErr == nil && !c.end.closed() {
		c.writeErr = c.end.fail("write", ErrTorn)
	}
	for !c.end.closed() {
		if c.writeErr != nil {
			return sent, c.writeErr
		}
		if c.gathering.pending() {
			c.end.settled(co, &c.end.writers, 0, c.sendGathered())
			continue
		}
		if c.gathering.members > 0 { // they have been woken, and return first
			co.Yield()
			continue
		}
		if sent == len(p) {
			c.writeErr = c.end.fail("write", c.flush(co))
			return sent, c.writeErr
		}
		n, err := c.transport.Write(p[sent:])
		if !c.end.settled(co, &c.end.writers, n, err) {
			continue
		}
		if c.writeErr = c.end.fail("write", err); err == nil {
			if sent == 0 && request && c.replies.watched {
				c.requested(co)
			}
			sent += n
			if c.partial = sent < len(p); c.partial {
				c.end.ration(co)
			}
		}
	}
	return sent, c.end.fail("write", net.ErrClosed)
}

func (c *Conn) flush(co *aio.Co) error {
	for !c.end.closed() {
		if c.partial { // only a fault can tear the stream after the last byte was taken
			return c.writeErr
		}
		if err := c.transport.flush(); c.end.settled(co, &c.end.writers, 0, err) {
			return err
		}
	}
	return net.ErrClosed
}
