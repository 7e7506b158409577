package aiohttp

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/http"
	"sync"

	"github.com/aio-go/aio/internal/hangup"
)

var errCut = errors.New("aiohttp: the server has stopped")

// A service keeps count of what a server is doing. [http.Server.Shutdown] is not enough: it
// polls, forgets hijacked connections, and waits 5 seconds for one that has sent nothing.
type service struct {
	server  *http.Server
	next    http.Handler
	life    context.Context
	endLife context.CancelCauseFunc
	once    sync.Once     // Shutdown runs the server's hooks each time that it is called
	stopped chan struct{} // closed once the server has shut down and nothing is left

	mu       sync.Mutex
	conns    map[net.Conn]bool // whether each has yet to send anything
	handlers int
	chores   int // accept loops, and the call of Shutdown
	over     bool
}

// attaching lets the Serves of several loops share a server.
var attaching sync.Mutex

// attach returns server's service, and counts one more accept loop.
func attach(server *http.Server) *service {
	attaching.Lock()
	defer attaching.Unlock()
	s, ok := server.Handler.(*service)
	if !ok || s.server != server {
		s = newService(server)
	}
	s.update(func() { s.chores++ })
	return s
}

func newService(server *http.Server) *service {
	s := &service{server: server, next: server.Handler, stopped: make(chan struct{}), conns: map[net.Conn]bool{}, chores: 1}
	s.life, s.endLife = context.WithCancelCause(context.Background())
	if s.next == nil {
		s.next = http.DefaultServeMux
	}
	baseContext, connContext, connState := server.BaseContext, server.ConnContext, server.ConnState
	server.Handler = s
	server.BaseContext = func(l net.Listener) context.Context {
		if baseContext == nil {
			return s.life
		}
		ctx, cancel := context.WithCancelCause(baseContext(l))
		context.AfterFunc(s.life, func() { cancel(errCut) })
		return ctx
	}
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		if connContext != nil {
			ctx = connContext(ctx, conn)
		}
		return context.WithValue(ctx, originKey{}, origin{conn, s.life})
	}
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		if connState != nil {
			connState(conn, state)
		}
		s.track(conn, state)
	}
	return s
}

// update makes a change to the counts.
func (s *service) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if change(); !s.over && s.chores == 0 && s.handlers == 0 && len(s.conns) == 0 {
		s.over = true
		close(s.stopped)
	}
}

func (s *service) running() (handlers int) {
	s.update(func() { handlers = s.handlers })
	return handlers
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var late bool
	s.update(func() { s.handlers++; late = s.over })
	defer s.update(func() { s.handlers-- })
	if late { // an HTTP/2 handler can start after its connection has closed
		panic(http.ErrAbortHandler)
	}
	s.next.ServeHTTP(w, r)
}

func (s *service) track(conn net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		s.update(func() { s.conns[conn] = true })
	case http.StateActive:
		s.update(func() {
			if s.conns[conn] {
				s.conns[conn] = false
			}
		})
	case http.StateHijacked, http.StateClosed:
		s.update(func() { delete(s.conns, conn) })
	}
}

// serve is an accept loop. However it ends, the server shuts down.
func (s *service) serve(l net.Listener) error {
	defer s.update(func() { s.chores-- })
	err := s.server.Serve(l)
	if errors.Is(err, http.ErrServerClosed) { // whoever closed the server has done what shutDown does
		s.once.Do(func() { s.update(func() { s.chores-- }) })
	}
	s.shutDown()

	// A server that is shutting down drops the next request of a connection in any case.
	for conn, silent := range s.connections() {
		if silent {
			underlying(conn).Close()
		}
	}
	return err
}

// shutDown has the server close its listeners, and each connection once it is idle. It does not block.
func (s *service) shutDown() {
	s.once.Do(func() {
		go func() {
			defer s.update(func() { s.chores-- })
			ended, cancel := context.WithCancel(context.Background())
			cancel()
			_ = s.server.Shutdown(ended)
		}()
	})
}

// cut aborts what remains. The connections go first, or a handler that returns at the end of
// its ctx would complete its response.
func (s *service) cut() {
	for conn := range s.connections() {
		_ = hangup.Reset(conn)
	}
	s.endLife(errCut)
}

func (s *service) connections() (conns map[net.Conn]bool) {
	s.update(func() { conns = maps.Clone(s.conns) })
	return conns
}
