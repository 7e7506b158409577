package aionet

import (
	"net"
	"time"

	"github.com/aio-go/aio/internal/hangup"
	"github.com/aio-go/aio/internal/poll"
)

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
				_ = hangup.Reset(r.conn) // like the clients in the kernel's backlog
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
