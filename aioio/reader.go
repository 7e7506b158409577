package aioio

import (
	"fmt"
	"io"
	"io/fs"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/stream"
)

// ErrTooLong is wrapped by the error of a [Reader.ReadUntil] or [Reader.ReadAll] that
// has passed its limit. Packages aionet and aioexec give the same error.
var ErrTooLong = stream.ErrTooLong

var errClosed = fmt.Errorf("aioio: the Reader is closed: %w", fs.ErrClosed)

// A Reader reads an [io.Reader] for tasks, through a buffer.
//
// It calls the underlying Read only while a task needs more bytes than it has, and
// never twice at once. What a call brings after its task has been cancelled is kept for
// the next read. The first error, [io.EOF] too, comes after the bytes before it, and is
// the result of every later read.
type Reader struct{ source source }

// NewReader returns a Reader of r. Nothing else may read r from then on.
func NewReader(r io.Reader) *Reader {
	if r == nil {
		panic("aioio: NewReader was called with a nil io.Reader; give it a stream to read")
	}
	reader := new(Reader)
	s := &reader.source
	s.from, s.in.Source, s.call = r, s, s.read
	return reader
}

// Read reads up to len(p) bytes, and suspends while there are none, and as
// [aio.Co.Pace] does. At the end of the stream it returns [io.EOF].
//
// If cancelled, Read has taken nothing.
func (r *Reader) Read(co *aio.Co, p []byte) (int, error) { return r.source.in.Read(co, p) }

// ReadFull fills p, and suspends until it can. If the stream ends first, it returns
// what there was and [io.ErrUnexpectedEOF], or [io.EOF] if there was nothing.
//
// If cancelled, ReadFull has taken nothing: the bytes so far are there for the next read.
func (r *Reader) ReadFull(co *aio.Co, p []byte) (int, error) { return r.source.in.ReadFull(co, p) }

// ReadUntil returns the bytes up to and including the next delimiter, in a new slice,
// and suspends until they have come. The delimiter is one byte or a sequence, such as
// '\n' or '\r', '\n'. If the stream ends first, ReadUntil returns what there was and
// [io.ErrUnexpectedEOF], or [io.EOF] if there was nothing. For a line longer than the
// limit, it takes nothing and returns [ErrTooLong].
//
// If cancelled, ReadUntil has taken nothing: the bytes so far are there for the next read.
func (r *Reader) ReadUntil(co *aio.Co, delim ...byte) ([]byte, error) {
	return r.source.in.ReadUntil(co, delim)
}

// SetLineLimit sets the most bytes that [Reader.ReadUntil] returns, delimiter
// included. The default is 64 KiB. It panics if n is not positive.
func (r *Reader) SetLineLimit(n int) { r.source.in.SetLineLimit(n) }

// ReadAll returns the rest of the stream, and suspends until it has ended. If the
// stream fails, ReadAll returns what there was with the error. If there are more
// than limit bytes, it takes nothing and returns [ErrTooLong].
//
// If cancelled, ReadAll has taken nothing: the bytes so far are there for the next read.
func (r *Reader) ReadAll(co *aio.Co, limit int) ([]byte, error) {
	return r.source.in.ReadAll(co, limit)
}

// IO returns a view of r for bufio, encoding/json and the like, which only co's task
// may use. Its Read is that of r, and suspends as that does. Do not give the view to
// code that starts goroutines, or that reads under a sync.Mutex which other tasks take.
//
// If cancelled, the view's Read has taken nothing, and returns an error as
// [aio.Co.Intercept] does. A decoder may have lost its place: do not use it again.
func (r *Reader) IO(co *aio.Co) io.Reader { return stream.ReadView{Co: co, From: &r.source.in} }

// Close drops what is buffered, and never suspends or blocks. Reads that wait, and all
// later calls, return an error that is [fs.ErrClosed].
//
// If the underlying reader is an [io.Closer], a goroutine closes it, and its error is
// dropped. That is what ends a Read that is still blocked, so it must be safe beside
// one, as it is for files, pipes and HTTP bodies. To keep a reader open, give NewReader
// a struct{ io.Reader } that holds it.
func (r *Reader) Close() error {
	s := &r.source
	if s.closed {
		return errClosed
	}
	s.closed = true
	s.abort(errClosed)
	if closer, ok := s.from.(io.Closer); ok {
		go closer.Close()
	}
	return nil
}
