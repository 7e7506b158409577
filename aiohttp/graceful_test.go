//go:build unix

package aiohttp_test

import (
	"net"
	"net/http"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiohttp"
)

func TestASignalDrainsTheServerUnderGraceful(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	answered := make(chan answer, 1)
	go func() { answered <- ask(http.DefaultClient, request(t.Context(), "http://"+l.Addr().String(), nil)) }()
	err = aio.Run(t.Context(), func(co *aio.Co) error {
		return co.Graceful(time.Minute, func(drain aio.Awaitable[os.Signal]) error {
			draining := make(chan struct{})
			server := serverOf(co, http1, func(co *aio.Co, w *aiohttp.Writer, _ *http.Request) error {
				if err := syscall.Kill(os.Getpid(), syscall.SIGTERM); err != nil {
					return err
				}
				aio.Recv(co, draining)
				return say(co, w, "in time")
			})
			server.RegisterOnShutdown(func() { close(draining) })
			drain.OnDone(func() { l.Close() })
			return aiohttp.Serve(co, server, l)
		})
	})
	if err != nil {
		t.Errorf("Run = %v", err)
	}
	(<-answered).is(t, http.StatusOK, "in time")
}
