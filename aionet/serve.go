package aionet

import (
	"errors"
	"net"
	"slices"
	"syscall"
	"time"

	"github.com/aio-go/aio/internal/failure"

	"github.com/aio-go/aio"
)

const (
	firstBackoff = 5 * time.Millisecond
	lastBackoff  = time.Second
)

// Serve accepts connections on l, runs handler for each in a task of its own, and
// closes the connection when handler ends. It suspends until l is closed and the
// handlers have ended, and then returns nil: closing l is how to drain a server.
//
// A handler's error goes at once to the loop's logger, with the peer's address, and
// the rest go on. A panic stays a panic, unless the handler uses [aio.Co.Recover].
// While the process is out of descriptors, Serve logs that and backs off. Any other
// failure to accept cancels the handlers, and is returned.
//
// If cancelled, Serve closes l, cancels the handlers and waits for them. If their
// cleanup fails it returns those errors, as [aio.Co.Group] does.
func Serve(co *aio.Co, l *Listener, handler func(*aio.Co, *Conn) error) error {
	// A task that is cancelled before its first step never runs, and so closes nothing.
	unstarted := map[*Conn]struct{}{}
	defer func() {
		for c := range unstarted {
			c.Close()
		}
	}()
	return co.Group(func(g *aio.Group) error {
		defer l.Close()
		g.KeepGoing()
		for {
			c, err := acceptPatiently(co, l)
			if errors.Is(err, net.ErrClosed) {
				return nil
			} else if err != nil {
				return err
			}
			unstarted[c] = struct{}{}
			g.Go(func(co *aio.Co) error {
				delete(unstarted, c)
				defer c.Close()
				if err := handler(co, c); co.Cancelling() > 0 && (errors.Is(err, aio.ErrCancelled) || failure.HasCleanup(err)) {
					return err // the cancellation as a library under Conn.IO has seen it, or a group's failed cleanup
				} else if err != nil {
					co.Logger().ErrorContext(co.Values(), "aionet: a handler failed", "peer", c.RemoteAddr(), "err", err)
				}
				return nil
			}).Named("aionet handler")
		}
	})
}

func acceptPatiently(co *aio.Co, l *Listener) (*Conn, error) {
	for pause := firstBackoff; ; pause = min(2*pause, lastBackoff) {
		c, err := l.Accept(co)
		if err == nil || !exhausted(err) {
			return c, err
		}
		if pause == firstBackoff {
			co.Logger().WarnContext(co.Values(), "aionet: cannot accept for now; backing off", "err", err)
		}
		co.Sleep(pause)
	}
}

// exhausted reports whether err is a shortage that closing connections can cure.
func exhausted(err error) bool {
	const wsaEMFILE, wsaENOBUFS = 10024, 10055 // Windows
	errno, _ := errors.AsType[syscall.Errno](err)
	return slices.Contains([]syscall.Errno{
		syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM, syscall.ENOSPC, wsaEMFILE, wsaENOBUFS,
	}, errno)
}
