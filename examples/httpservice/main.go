// Httpservice is an ordinary net/http server whose state lives on an aio loop: a
// mailbox that clients long-poll.
//
//	go run ./examples/httpservice
//	curl -X POST localhost:8080/take       # waits; Ctrl-C cancels its task
//	curl localhost:8080/status
//	curl -d hello localhost:8080/put
//	curl -X POST localhost:8080/panic      # fails only this request
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

const (
	maxMessages    = 100
	maxMessageSize = 64 << 10
)

// A mailbox is touched only by tasks, so it has no lock.
type mailbox struct {
	messages *aiosync.Queue[string]
	waiting  int
}

func (m *mailbox) put(_ *aio.Co, message string) (string, error) {
	return "", m.messages.TryPut(message)
}

// take waits for a message. If the client goes away, it unwinds from Get, and the
// next message is left for someone else.
func (m *mailbox) take(co *aio.Co, _ string) (string, error) {
	m.waiting++
	defer func() { m.waiting-- }()
	return m.messages.Get(co)
}

func (m *mailbox) status(*aio.Co, string) (string, error) {
	return fmt.Sprintf("%d messages, %d waiting\n", m.messages.Len(), m.waiting), nil
}

// onLoop makes a handler that runs fn as a task, with the request's body. Reading
// and writing can block, so they stay on the handler's goroutine.
func onLoop(loop *aio.Loop, fn func(*aio.Co, string) (string, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessageSize))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		// A disconnect ends r's context, which cancels the task. A panic in the task
		// is raised again here, where net/http logs it and drops the connection.
		reply, err := aio.Do(r.Context(), loop, func(co *aio.Co) (string, error) { return fn(co, string(body)) })
		if err != nil { // the mailbox is full, the service is stopping, or nobody is listening
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, reply)
	}
}

// serve runs the service until ctx ends.
func serve(ctx context.Context, listener net.Listener) error {
	loop := aio.Start(context.Background())
	box := &mailbox{messages: aiosync.NewQueue[string](maxMessages)}

	mux := http.NewServeMux()
	mux.Handle("POST /put", onLoop(loop, box.put))
	mux.Handle("POST /take", onLoop(loop, box.take))
	mux.Handle("GET /status", onLoop(loop, box.status))
	mux.Handle("POST /panic", onLoop(loop, func(*aio.Co, string) (string, error) { panic("a bug in a handler") }))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}

	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}

	// The loop stops first: that ends the long polls, which Shutdown would wait for.
	patience, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return errors.Join(err, loop.Stop(), server.Shutdown(patience))
}

func run(address string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	log.Println("listening on", listener.Addr())
	return serve(ctx, listener)
}

func main() {
	address := flag.String("addr", "localhost:8080", "the address to listen on")
	flag.Parse()
	if err := run(*address); err != nil {
		log.Fatal(err)
	}
}
