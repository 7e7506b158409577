package aiohttp_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiohttp"
)

// BenchmarkSmallRequest compares a counter on a loop with one under a mutex, from 32 connections.
func BenchmarkSmallRequest(b *testing.B) {
	var mu sync.Mutex
	var count int64
	b.Run("mutex", func(b *testing.B) {
		load(b, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			mu.Lock()
			count++
			n := count
			mu.Unlock()
			_, _ = w.Write(strconv.AppendInt(nil, n, 10))
		}))
	})
	b.Run("loop", func(b *testing.B) {
		load(b, aiohttp.Handler(aio.Start(b.Context()), func(co *aio.Co, w *aiohttp.Writer, _ *http.Request) error {
			count++
			_, err := w.Write(co, strconv.AppendInt(nil, count, 10))
			return err
		}))
	})
}

func load(b *testing.B, h http.Handler) {
	const connections = 32
	server := httptest.NewServer(h)
	defer server.Close()
	client := server.Client()
	client.Transport.(*http.Transport).MaxIdleConnsPerHost = connections
	b.ReportAllocs()
	var sent atomic.Int64
	var clients sync.WaitGroup
	for range connections {
		clients.Go(func() {
			for sent.Add(1) <= int64(b.N) {
				response, err := client.Get(server.URL)
				if err != nil {
					b.Error(err)
					return
				}
				_, _ = io.Copy(io.Discard, response.Body)
				response.Body.Close()
			}
		})
	}
	clients.Wait()
}
