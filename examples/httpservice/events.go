package main

import (
	"net/http"
	"strings"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiohttp"
)

// dataLines keeps a line of a message from being read as a field of its event.
var dataLines = strings.NewReplacer("\r\n", "\ndata: ", "\r", "\ndata: ", "\n", "\ndata: ")

// events streams the board as server-sent events. If the client leaves, the task is
// cancelled. If it is too slow, the error is logged and the response aborted.
func (b *board) events(co *aio.Co, w *aiohttp.Writer, _ *http.Request) error {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	write := func(text string) error {
		if _, err := w.Write(co, []byte(text)); err != nil {
			return err
		}
		return w.Flush(co)
	}
	return b.follow(co,
		func(message string) error { return write("data: " + dataLines.Replace(message) + "\n\n") },
		func() error { return write(":\n\n") })
}
