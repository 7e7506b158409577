package aioio

import (
	"bytes"
	"fmt"
	"io"
	"sync"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/internal/stream"
)

var copies = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// A Writer writes to an [io.Writer] for tasks. Each Write is one call of the underlying
// Write, and there are never two at once. The first error is the result of every later
// call, so nothing is written after a gap.
//
// A Writer does not close the underlying writer. Closing a file or pipe ends a write
// that is still blocked; call [Writer.Flush] first to let it finish.
type Writer struct {
	errand errand
	to     io.Writer
	turn   aiosync.Mutex
	failed error

	// These are the errand's while it runs.
	own     *bytes.Buffer // a copy, since the caller may have its slice back before the write ends
	written int
}

// NewWriter returns a Writer to w. Nothing else may write to w from then on, unless w
// is safe for several goroutines.
func NewWriter(w io.Writer) *Writer {
	if w == nil {
		panic("aioio: NewWriter was called with a nil io.Writer; give it a stream to write to")
	}
	writer := &Writer{to: w}
	writer.errand = errand{call: writer.write, reportsErrors: true}
	return writer
}

// Write writes all of p, and suspends until the underlying Write has returned. p is
// not kept. To batch small writes, put a bufio.Writer over [Writer.IO].
//
// If cancelled, Write has written none of p, or else all of it still goes out, ahead of
// any later write. Later writes wait for it, so no more than one is ever held. If it
// then fails, they return its error; if none is waiting, that is logged too.
func (w *Writer) Write(co *aio.Co, p []byte) (int, error) {
	if err := w.errand.begin(co); err != nil {
		w.failed = err
		return 0, err
	}
	w.turn.Lock(co)
	defer w.turn.Unlock()
	co.Pace()
	if err := w.settle(co); err != nil || len(p) == 0 {
		return 0, err
	}
	w.own, w.written = copies.Get().(*bytes.Buffer), 0
	w.own.Reset()
	w.own.Write(p)
	w.errand.start()
	err := w.settle(co)
	return w.written, err
}

// Flush suspends until earlier writes have ended, and returns the error of one that
// failed. Only a cancelled Write leaves anything to wait for, and [aio.Run] does not wait
// for that. Flush does not call a Flush method of the underlying writer.
//
// If cancelled, Flush has changed nothing.
func (w *Writer) Flush(co *aio.Co) error {
	_, err := w.Write(co, nil)
	return err
}

// IO returns a view of w for bufio, fmt, encoding/json and the like, which only co's
// task may use. Its Write is that of w, and suspends as that does. Do not give the view
// to code that starts goroutines, or that writes under a sync.Mutex which other tasks take.
//
// If cancelled, the view's Write returns an error as [aio.Co.Intercept] does, and its
// bytes go out whole or not at all.
func (w *Writer) IO(co *aio.Co) io.Writer { return stream.WriteView{Co: co, To: w} }

func (w *Writer) settle(co *aio.Co) error {
	for w.errand.running {
		w.errand.wait(co)
	}
	if err := w.errand.result(); err != nil {
		return err
	}
	return w.failed
}

// write runs on the errand's goroutine.
func (w *Writer) write() error {
	defer copies.Put(w.own)
	p := w.own.Bytes()
	w.own = nil
	n, err := w.to.Write(p)
	if n < 0 || n > len(p) {
		return fmt.Errorf("aioio: a %T claims to have written %d bytes of %d", w.to, n, len(p))
	}
	if w.written = n; n < len(p) && err == nil {
		return io.ErrShortWrite
	}
	return err
}
