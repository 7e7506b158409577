package aionet

import (
	"io"
	"net"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/internal/stream"
)

// A transport carries a Conn's bytes. No method blocks, and each slice is non-empty.
type transport interface {
	// Read returns some bytes or an error, never both.
	Read(p []byte) (int, error)

	// Write takes some of p, or returns an error. What it has taken goes out with
	// no further call.
	Write(p []byte) (int, error)

	// flush is blocked until all that was taken has been handed to the system.
	flush() error

	// closeWrite is called once, after a flush, and is followed by one.
	closeWrite() error

	// close sends goodbye, which is the last of TLS's own records or nil, after all
	// else. It keeps the slice, and goes on in the background if there is no room yet.
	close(policy resetPolicy, goodbye []byte) error
}

// A resetPolicy says when closing makes the peer's reads fail, where the network
// allows that.
type resetPolicy uint8

const (
	resetIfUnsent resetPolicy = iota // if what Write has taken cannot all go out
	resetAlways
	resetNever // what may be unsent is only TLS's goodbye
)

// A Conn is a stream of bytes in each direction, with buffered reads. Any tasks of
// its loop may use it at once: reads take turns, and so do writes, each call whole.
//
// A task that its peer never keeps waiting still yields now and then, so a flood
// can neither starve the loop nor outrun a cancellation.
type Conn struct {
	end       endpoint
	transport transport

	in      stream.Reader
	replies replies

	gathering gathering
	writing   aiosync.Mutex
	partial   bool  // the transport has some of a Write's bytes, but not all
	writeErr  error // for good
}

// newConn returns a Conn that must not be used until it is given a transport.
func (h *host) newConn(local, remote net.Addr) *Conn {
	c := &Conn{end: endpoint{host: h, local: local, remote: remote}}
	c.in.Source = (*source)(c)
	return c
}

func (c *Conn) open(t transport) *Conn {
	c.transport = t
	c.end.register(c)
	return c
}

// LocalAddr returns the address of this end.
func (c *Conn) LocalAddr() net.Addr { return c.end.local }

// RemoteAddr returns the address of the peer.
func (c *Conn) RemoteAddr() net.Addr { return c.end.remote }

// Close closes the connection, and never suspends or blocks. Calls that wait on it,
// and all later ones, return an error that is [net.ErrClosed].
//
// What finished Writes have sent is still delivered, unless input is left unread:
// TCP answers that with a reset. To rule it out, call [Conn.CloseWrite] and read to
// the end first.
//
// If a Write has been cut off, Close resets the connection, so that the peer does not
// take the fragment for the whole. Unix sockets have no reset: there the peer sees
// an early end.
func (c *Conn) Close() error {
	c.endGathering()
	return c.end.close(func() error {
		c.in.Abort(net.ErrClosed)
		c.replies.ignore()
		if c.partial {
			return c.transport.close(resetAlways, nil)
		}
		return c.transport.close(resetIfUnsent, nil)
	})
}

// IO returns a view of c for bufio, encoding/json, a protocol's client and the like,
// which only co's task may use. Its Read and Write are those of c, and suspend as they
// do. Do not give the view to code that starts goroutines, or that uses it under a
// sync.Mutex which other tasks take.
//
// If cancelled, the view's Read or Write leaves c as c's own would, and returns an
// error as [aio.Co.Intercept] does. So the code that was using it runs its error path,
// and the task unwinds afterwards. A decoder may have lost its place: do not use it again.
func (c *Conn) IO(co *aio.Co) io.ReadWriter {
	return view{stream.ReadView{Co: co, From: c}, stream.WriteView{Co: co, To: c}}
}

type view struct {
	stream.ReadView
	stream.WriteView
}

// fault breaks c in both directions, as a reset would, and returns err.
func (c *Conn) fault(err error) error {
	if !c.end.closed() {
		c.in.Abort(err)
		c.writeErr, c.partial = err, true
		c.end.Readable()
		c.end.Writable()
	}
	return err
}
