package aiohttp

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

// bufferSize is how much a Writer gathers before it sends. A response that fits is sent
// by ServeHTTP's own goroutine, after the task has ended.
const bufferSize = 32 << 10

var (
	errTorn  = errors.New("aiohttp: the response was aborted, because a write was cancelled")
	errEnded = errors.New("aiohttp: the handler has ended; it must wait for the tasks that use its Writer")
)

// A Writer is the response of a [Handler]. Any task of the loop may use it until the
// handler ends. Writes take turns, so their bytes are never mixed.
type Writer struct {
	out    exchange
	header http.Header
	room   int64 // how much more the declared length allows
	turn   aiosync.Mutex
	busy   int   // calls of Write and Flush that have not returned
	err    error // once it is set, out is no longer the Writer's to touch
}

// Header returns the response's header. Once the response has begun, changes count only
// if they are trailers. It never suspends.
func (w *Writer) Header() http.Header {
	if w.header == nil {
		w.header = w.out.preset.Clone()
	}
	if w.header == nil {
		w.header = http.Header{}
	}
	return w.header
}

// WriteHeader begins the response with the given status, unless it has begun. Without it,
// the first Write or Flush begins it with 200. An informational status is ignored.
// WriteHeader sends nothing, and never suspends.
func (w *Writer) WriteHeader(status int) {
	if status < 100 || status > 999 {
		panic(fmt.Sprintf("aiohttp: WriteHeader was called with %d; a status has three digits", status))
	}
	if w.err == nil && !w.out.begun() && status >= http.StatusOK {
		w.out.status, w.out.header = status, w.header.Clone()
		w.room = math.MaxInt64
		if declared := w.header["Content-Length"]; len(declared) > 0 {
			if length, err := strconv.ParseUint(declared[0], 10, 63); err == nil {
				w.room = int64(length)
			}
		}
	}
}

// Write adds p to the response, and keeps no hold on p. It suspends while it sends a full
// buffer of 32 KiB, while another task's Write or Flush does, and as [aio.Co.Pace] does.
// After a failure to send, every Write and Flush fails.
//
// If cancelled, Write aborts the response, however stalled the client is.
func (w *Writer) Write(co *aio.Co, p []byte) (n int, err error) {
	err = w.inTurn(co, func() error {
		out := &w.out
		if len(p) > 0 && (out.status == http.StatusNoContent || out.status == http.StatusNotModified) {
			return http.ErrBodyNotAllowed
		}
		if int64(len(p)) > w.room {
			return http.ErrContentLength
		}
		w.room -= int64(len(p))
		// The last byte always stays behind, so that a body whose length was declared
		// is still short if the handler then fails.
		for {
			part := p[n:min(len(p), n+bufferSize-len(out.unsent))]
			out.unsent = append(out.unsent, part...)
			if n += len(part); n == len(p) {
				return nil
			}
			if err := w.send(co, false); err != nil {
				return err
			}
		}
	})
	return n, err
}

// Flush sends the header and all that has been written. It suspends until the connection
// has taken them.
//
// If cancelled, Flush aborts the response, however stalled the client is.
func (w *Writer) Flush(co *aio.Co) error {
	return w.inTurn(co, func() error { return w.send(co, true) })
}

// inTurn runs write alone, and aborts the response if the task unwinds.
func (w *Writer) inTurn(co *aio.Co, write func() error) error {
	unwinding := true
	w.busy++
	defer func() {
		if w.busy--; unwinding {
			w.tear()
		}
	}()
	w.turn.Lock(co)
	defer w.turn.Unlock()
	co.Pace()
	err := w.err
	if err == nil {
		w.WriteHeader(http.StatusOK)
		err = write()
	}
	unwinding = false
	return err
}

func (w *Writer) send(co *aio.Co, flush bool) error {
	err, _ := aio.Recv(co, w.out.start(flush))
	if w.err == nil && errors.Is(err, http.ErrNotSupported) { // the bytes are written, and go out later
		return fmt.Errorf("aiohttp: a middleware's ResponseWriter cannot flush, and has no Unwrap method: %w", err)
	}
	if w.err == nil && err != nil {
		w.err, w.out.fault, w.out.torn = err, err, true
	}
	return w.err
}

func (w *Writer) tear() {
	if w.err == nil {
		w.err = errTorn
		w.out.interrupt()
	}
}

// end hands the response back to ServeHTTP's goroutine.
func (w *Writer) end() {
	if w.busy > 0 {
		w.tear()
	}
	// A task that outlives the handler may still change the header, so that goroutine
	// cannot share it.
	if !w.out.begun() {
		w.out.header = w.header.Clone()
	} else if hasTrailers(w.header) {
		w.out.trailer = w.header.Clone()
	}
	w.err = errEnded
}

func hasTrailers(header http.Header) bool {
	for key := range header {
		if key == "Trailer" || strings.HasPrefix(key, http.TrailerPrefix) {
			return true
		}
	}
	return false
}
