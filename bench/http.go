package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiohttp"
	"github.com/aio-go/aio/aioio"
)

const httpConnections = 32

// Both servers count the requests, and have the same clients.
var httpServer = workload{"http", 9600, 0.95,
	func(co *aio.Co, m *meter) error {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		server := &http.Server{Handler: aiohttp.Handler(co.Loop(), func(co *aio.Co, w *aiohttp.Writer, _ *http.Request) error {
			m.done++
			_, err := w.Write(co, strconv.AppendInt(nil, int64(m.done), 10))
			return err
		})}
		return co.Group(func(g *aio.Group) error {
			g.Background(func(co *aio.Co) error { return aiohttp.Serve(co, server, l) })
			return co.Call(func(ctx context.Context) error { return makeRequests(ctx, m, "http://"+l.Addr().String()) })
		})
	},
	func(ctx context.Context, m *meter) error {
		var mu sync.Mutex
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			mu.Lock()
			m.done++
			n := m.done
			mu.Unlock()
			_, _ = w.Write(strconv.AppendInt(nil, int64(n), 10))
		}))
		defer server.Close()
		return makeRequests(ctx, m, server.URL)
	}}

func newClient() *http.Client {
	return &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: httpConnections}}
}

func makeRequests(ctx context.Context, m *meter, url string) (err error) {
	client := newClient()
	defer client.CloseIdleConnections()
	m.time(func() {
		err = shared(ctx, httpConnections, m.ops, func(ctx context.Context) error {
			_, err := download(ctx, client, url)
			return err
		})
	})
	return err
}

func download(ctx context.Context, client *http.Client, url string) (int64, error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, err
	}
	response, err := client.Do(r)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	return io.Copy(io.Discard, response.Body)
}

// fetches downloads a body of size bytes, eight at a time.
func fetches(name string, size, ops int) workload {
	// The server lasts as long as the process, which measures once.
	serve := func() (*http.Client, string) {
		body := make([]byte, size)
		return newClient(), httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) })).URL
	}
	whole := func(n int64, err error) error {
		if err == nil && n != int64(size) {
			return fmt.Errorf("the body had %d bytes, not %d", n, size)
		}
		return err
	}
	return contended(name, 8, ops,
		func(*aio.Co) func(*aio.Co) error {
			client, url := serve()
			return func(co *aio.Co) error {
				r, err := http.NewRequest(http.MethodGet, url, nil)
				if err != nil {
					return err
				}
				return aiohttp.Fetch(co, client, r, func(_ *http.Response, body *aioio.Reader) error {
					return whole(io.Copy(io.Discard, body.IO(co)))
				})
			}
		},
		func() func(context.Context) error {
			client, url := serve()
			return func(ctx context.Context) error { return whole(download(ctx, client, url)) }
		})
}
