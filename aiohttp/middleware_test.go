package aiohttp_test

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiohttp"
)

func TestFlushThatMiddlewareCannotDoLeavesTheResponseWhole(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		s := start(t, p, func(co *aio.Co, w *aiohttp.Writer, _ *http.Request) error {
			if err := say(co, w, "first"); !errors.Is(err, http.ErrNotSupported) {
				t.Errorf("Flush = %v", err)
			}
			_, err := w.Write(co, []byte(" second"))
			return err
		}, func(next http.Handler) http.Handler { return http.TimeoutHandler(next, time.Hour, "") })
		s.get("/").is(t, http.StatusOK, "first second")
	})
}
