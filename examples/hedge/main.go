// Hedge asks a second replica when the first is slow, and takes whichever answers.
// It starts its own two replicas.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiohttp"
	"github.com/aio-go/aio/aioio"
	"github.com/aio-go/aio/aiosync"
)

// hedge returns the first success among attempts. Each starts when the one before
// it has run for delay, or has failed. A value that comes second goes to release.
//
// If cancelled, hedge stops its attempts and releases every value.
func hedge[T any](co *aio.Co, delay time.Duration, release func(T), attempts ...func(*aio.Co) (T, error)) (T, error) {
	turns := make([]aiosync.Event, len(attempts)+1)
	turns[0].Set()
	staggered := make([]func(*aio.Co) (T, error), len(attempts))
	for i, attempt := range attempts {
		staggered[i] = func(co *aio.Co) (T, error) {
			turns[i].Wait(co)
			stop := co.After(delay, turns[i+1].Set)
			defer stop()
			v, err := attempt(co)
			if err != nil {
				turns[i+1].Set()
			}
			return v, err
		}
	}
	return aio.First(co, release, staggered...)
}

// get returns an attempt to fetch url. Cancelling it aborts the request.
func get(url string) func(*aio.Co) (string, error) {
	return func(co *aio.Co) (string, error) {
		request, err := http.NewRequest(http.MethodGet, url, nil)
		if err != nil {
			return "", err
		}
		var answer []byte
		err = aiohttp.Fetch(co, nil, request, func(response *http.Response, body *aioio.Reader) (err error) {
			if response.StatusCode != http.StatusOK {
				return fmt.Errorf("%s: %s", url, response.Status)
			}
			answer, err = body.ReadAll(co, 1<<20)
			return err
		})
		return string(answer), err
	}
}

func replica(name string, latency time.Duration) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(latency):
			fmt.Fprint(w, "an answer from the ", name, " replica")
		case <-r.Context().Done():
		}
	}))
}

func main() {
	slow, fast := replica("slow", time.Hour), replica("fast", 0)
	err := aio.Run(context.Background(), func(co *aio.Co) error {
		answer, err := hedge(co, 50*time.Millisecond, nil, get(slow.URL), get(fast.URL))
		fmt.Println(answer)
		return err
	})
	slow.Close() // which would wait an hour, had the request not been aborted
	fast.Close()
	if err != nil {
		log.Fatal(err)
	}
}
