package aiohttp_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiohttp"
	"github.com/aio-go/aio/aioio"
)

func ExampleHandler() {
	loop := aio.Start(context.Background())
	defer loop.Stop() //nolint:errcheck // nothing here can fail

	visits := 0 // only tasks touch it, so it needs no lock
	count := aiohttp.Handler(loop, func(co *aio.Co, w *aiohttp.Writer, _ *http.Request) error {
		visits++
		_, err := w.Write(co, fmt.Append(nil, "visit ", visits))
		return err
	})

	for range 2 {
		response := httptest.NewRecorder()
		count.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/", nil))
		fmt.Println(response.Code, response.Body)
	}
	// Output:
	// 200 visit 1
	// 200 visit 2
}

func ExampleServe() {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	err = aio.Run(context.Background(), func(co *aio.Co) error {
		var serving *aio.Task[struct{}]
		server := &http.Server{Handler: aiohttp.Handler(co.Loop(), func(co *aio.Co, w *aiohttp.Writer, _ *http.Request) error {
			serving.Cancel()
			co.Sleep(10 * time.Millisecond)
			w.WriteHeader(http.StatusAccepted) // the request in progress still gets its answer
			return nil
		})}
		serving = co.Go(func(co *aio.Co) error { return aiohttp.Serve(co, server, l) })

		r, _ := http.NewRequest(http.MethodPost, "http://"+l.Addr().String(), nil)
		return aiohttp.Fetch(co, nil, r, func(response *http.Response, _ *aioio.Reader) error {
			fmt.Println(response.Status)
			return nil
		})
	})
	fmt.Println(err)
	// Output:
	// 202 Accepted
	// <nil>
}

func ExampleFetch() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "one\ntwo\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done() // the third line never comes
	}))
	defer server.Close()

	r, _ := http.NewRequest(http.MethodGet, server.URL, nil)
	err := aio.Run(context.Background(), func(co *aio.Co) error {
		return aiohttp.Fetch(co, server.Client(), r, func(_ *http.Response, body *aioio.Reader) error {
			for {
				err := co.Timeout(250*time.Millisecond, func() error {
					line, err := body.ReadUntil(co, '\n')
					fmt.Print(string(line))
					return err
				})
				if err != nil {
					return err
				}
			}
		})
	})
	fmt.Println(err)
	// Output:
	// one
	// two
	// aio: timed out
}
