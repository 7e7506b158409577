// Httpservice is a message board that clients follow by server-sent events or WebSocket.
// Its state lives on a loop, so it has no lock. A client that is slow is dropped and holds
// nobody up; one that vanishes is noticed.
//
//	go run ./examples/httpservice
//	curl localhost:8080/events              # follows the board
//	curl -d hello localhost:8080/messages   # posts to it
//	curl localhost:8080/status
//
// ws://localhost:8080/socket both posts and follows. Ctrl-C ends the streams in good order,
// and finishes the requests in progress.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiohttp"
	"github.com/aio-go/aio/aioio"
)

const (
	maxMessage = 16 << 10
	patience   = 5 * time.Second  // for a client to take or send one message
	heartbeat  = 15 * time.Second // how long a stream may be silent
)

func main() {
	address := flag.String("addr", "localhost:8080", "the address to listen on")
	flag.Parse()
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	log.Println("listening on", listener.Addr())
	err = aio.Run(context.Background(), func(co *aio.Co) error {
		return co.Graceful(30*time.Second, func(drain aio.Awaitable[os.Signal]) error {
			return serve(co, listener, drain)
		})
	})
	if err != nil {
		log.Fatal(err)
	}
}

// serve runs the service until drain is done and the requests in progress have ended.
func serve(co *aio.Co, listener net.Listener, drain aio.Handle) error {
	loop, b := co.Loop(), newBoard()
	mux := http.NewServeMux()
	mux.Handle("POST /messages", aiohttp.Handler(loop, b.post))
	mux.Handle("GET /status", aiohttp.Handler(loop, b.status))
	mux.Handle("GET /events", aiohttp.Handler(loop, b.events))
	mux.Handle("GET /socket", upgrade(loop, co.Logger(), b.socket))

	server := &http.Server{Handler: mux, Protocols: new(http.Protocols), ReadHeaderTimeout: patience, IdleTimeout: time.Minute}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	drain.OnDone(func() {
		listener.Close() // Serve now waits for the handlers,
		b.close()        // and this ends those that would go on for ever
	})
	return aiohttp.Serve(co, server, listener)
}

func (b *board) post(co *aio.Co, w *aiohttp.Writer, r *http.Request) error {
	var message []byte
	err := co.Timeout(patience, func() (err error) {
		message, err = aioio.NewReader(r.Body).ReadAll(co, maxMessage)
		return err
	})
	switch {
	case errors.Is(err, aio.ErrTimeout):
		w.WriteHeader(http.StatusRequestTimeout)
	case errors.Is(err, aioio.ErrTooLong):
		w.WriteHeader(http.StatusRequestEntityTooLarge)
	case err != nil:
		w.WriteHeader(http.StatusBadRequest)
	case !b.publish(string(message)):
		w.WriteHeader(http.StatusServiceUnavailable)
	default:
		w.WriteHeader(http.StatusNoContent)
	}
	return nil
}

func (b *board) status(co *aio.Co, w *aiohttp.Writer, _ *http.Request) error {
	_, err := w.Write(co, fmt.Appendf(nil, "%d following\n", len(b.followers)))
	return err
}
