package aiohttp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/aio-go/aio"
)

const (
	// drainBound leaves handlers time to clean up within a loop's default grace period.
	drainBound = 3 * time.Second
	stopBound  = 10 * time.Second
)

// Serve runs server on l, and suspends until it has stopped, its connections are closed
// and its handlers have returned. That includes a handler that has hijacked its connection,
// as one for WebSocket does. For TLS, give it a listener from [crypto/tls.NewListener].
//
// To drain the server for as long as that takes, close l or call server.Shutdown; Serve
// then returns nil. Shutdown blocks, so a task must call it inside [aio.Co.Call]. Any other
// failure to accept stops the server as a cancellation does, and is returned.
//
// Serve wraps the server's Handler, BaseContext, ConnContext and ConnState, so set those
// first. Several Serves may share a server, and they stop together.
//
// If cancelled, Serve closes l and gives the requests in progress 3 seconds. It then resets
// the connections that remain and ends their requests' ctx, which is logged and is no
// failure. It fails if a handler is still running 10 seconds after the cancellation.
func Serve(co *aio.Co, server *http.Server, l net.Listener) error {
	s := attach(server)
	accepting := make(chan error, 1)
	go func() { accepting <- s.serve(l) }()

	// Within a bound that has ended, no cleanup can suspend.
	defer s.cut()
	defer s.shutDown()

	return co.Finally(func() error {
		if err, _ := aio.Recv(co, accepting); !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, net.ErrClosed) {
			return fmt.Errorf("aiohttp: cannot accept: %w", err)
		}
		aio.Recv(co, s.stopped)
		return nil
	}, stopBound+time.Second, func(error) error {
		s.shutDown()
		if endsWithin(co, s.stopped, drainBound) {
			return nil
		}
		co.Logger().WarnContext(co.Values(), "aiohttp: requests outlasted the drain, and were aborted",
			"addr", l.Addr(), "requests", s.running())
		if s.cut(); endsWithin(co, s.stopped, stopBound-drainBound) {
			return nil
		}
		return fmt.Errorf("aiohttp: handlers were still running %v after the server on %v began to stop: %d",
			stopBound, l.Addr(), s.running())
	})
}

// endsWithin suspends until done is closed, for at most d, and reports whether it was.
func endsWithin(co *aio.Co, done <-chan struct{}, d time.Duration) bool {
	return co.Timeout(d, func() error {
		aio.Recv(co, done)
		return nil
	}) == nil
}

// An origin is what Serve tells a Handler about a request's connection.
type origin struct {
	conn net.Conn
	life context.Context // ends when the server aborts what remains
}

type originKey struct{}

func originOf(r *http.Request) (from origin, served bool) {
	from, served = r.Context().Value(originKey{}).(origin)
	if !served {
		from.life = context.Background()
	}
	return from, served
}

// underlying goes beneath TLS, whose Close waits 5 seconds for a stalled peer.
func underlying(conn net.Conn) net.Conn {
	if secure, ok := conn.(interface{ NetConn() net.Conn }); ok {
		return secure.NetConn()
	}
	return conn
}
