// Package stream is the buffered, cancel-safe reading that aioio, aionet and aioexec
// share. Each of them supplies a [Source], and documents the calls for its users.
//
// Bytes leave a Reader for good only as a call returns. A Source adds none to the
// buffer while it waits, so a call that unwinds can put back what it had taken.
package stream

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

const defaultLineLimit = 64 << 10

// ErrTooLong is wrapped by the error of a read that has passed its limit.
var ErrTooLong = errors.New("aioio: input is too long")

// A Source is where a Reader's bytes come from.
type Source interface {
	// Begin opens each call, before the task has its turn. It does what [aio.Co.Checkpoint]
	// does, and must not suspend. If it fails, so does the call.
	Begin(co *aio.Co) error

	// Pace does at least what [aio.Co.Pace] does.
	Pace(co *aio.Co)

	// Receive suspends until it has put at least one byte in p, or in the Reader's
	// Buffer if p is nil, or else fails. It never does both, and it fails at once
	// if the Reader's Err is set.
	Receive(co *aio.Co, p []byte) (int, error)

	// Describe gives an error the form that the source's users expect.
	Describe(err error) error
}

// A Reader buffers a Source. Its calls take turns, and a cancelled one has taken nothing.
type Reader struct {
	Source Source
	Buffer
	Err error // what follows the buffered bytes, for good

	Turn      aiosync.Mutex
	lineLimit int // or zero for the default
	aborted   bool
}

// Abort drops the buffered bytes, and makes err the result of all further reads.
func (r *Reader) Abort(err error) {
	r.Discard(r.Len())
	r.Err, r.aborted = err, true
}

// lock takes the turn before it paces, or the call would be overtaken by later ones.
func (r *Reader) lock(co *aio.Co) error {
	if err := r.Source.Begin(co); err != nil {
		return err
	}
	if !r.Turn.TryLock() {
		r.Turn.Lock(co)
		return nil // it has given way already
	}
	paced := false
	defer func() {
		if !paced {
			r.Turn.Unlock()
		}
	}()
	r.Source.Pace(co)
	paced = true
	return nil
}

// Read reads up to len(p) bytes.
func (r *Reader) Read(co *aio.Co, p []byte) (int, error) {
	if err := r.lock(co); err != nil {
		return 0, err
	}
	defer r.Turn.Unlock()
	if len(p) == 0 && !r.aborted {
		return 0, nil
	}
	return r.read(co, p)
}

// ReadFull fills p.
func (r *Reader) ReadFull(co *aio.Co, p []byte) (n int, err error) {
	if err := r.lock(co); err != nil {
		return 0, err
	}
	defer r.Turn.Unlock()

	// Much that is buffered stays there until the rest has come, or a long read
	// that keeps timing out would copy it to and fro each time.
	for r.Len() > chunkSize && r.Len() < len(p) && err == nil {
		_, err = r.Source.Receive(co, nil)
	}
	taken := 0
	defer func() {
		if !r.aborted {
			r.Put(p[:taken]) // read suspends only with the buffer empty
		}
	}()
	for err = nil; taken < len(p) && err == nil; taken += n {
		n, err = r.read(co, p[taken:])
	}
	n, taken = taken, 0
	return n, unexpected(err, n)
}

// ReadUntil returns the bytes up to and including the next delim.
func (r *Reader) ReadUntil(co *aio.Co, delim []byte) ([]byte, error) {
	if len(delim) == 0 {
		panic(fmt.Sprintf(`aioio: ReadUntil was called in task %q with no delimiter; give one byte or more, such as '\n'`, co.Name()))
	}
	if err := r.lock(co); err != nil {
		return nil, err
	}
	defer r.Turn.Unlock()
	for from := 0; ; {
		limit := cmp.Or(r.lineLimit, defaultLineLimit)
		window := r.Bytes()[:min(r.Len(), limit)]
		from = min(from, len(window)) // Abort or SetLineLimit may have come between
		if i := bytes.Index(window[from:], delim); i >= 0 {
			return r.TakeNew(from + i + len(delim)), nil
		}
		if len(window) == limit {
			return nil, r.tooLong(quote(delim), limit)
		}
		from = max(0, len(window)-len(delim)+1) // the window may end inside a delimiter
		if _, err := r.Source.Receive(co, nil); err != nil {
			rest := r.TakeNew(r.Len())
			return rest, unexpected(err, len(rest))
		}
	}
}

func quote(delim []byte) string {
	if len(delim) == 1 {
		return fmt.Sprintf("%q", delim[0])
	}
	return fmt.Sprintf("%q", string(delim))
}

// SetLineLimit sets the most bytes that ReadUntil returns.
func (r *Reader) SetLineLimit(n int) {
	if n <= 0 {
		panic(fmt.Sprintf("aioio: SetLineLimit was called with %d; give a positive number of bytes", n))
	}
	r.lineLimit = n
}

// ReadAll returns the rest of the stream, if that is at most limit bytes.
func (r *Reader) ReadAll(co *aio.Co, limit int) ([]byte, error) {
	if err := r.lock(co); err != nil {
		return nil, err
	}
	defer r.Turn.Unlock()
	for r.Len() <= limit {
		if _, err := r.Source.Receive(co, nil); err == io.EOF { //nolint:errorlint // only the bare one is a clean end
			return r.TakeNew(r.Len()), nil
		} else if err != nil {
			return r.TakeNew(r.Len()), err
		}
	}
	return nil, r.tooLong("end", limit)
}

func (r *Reader) tooLong(sought string, limit int) error {
	return r.Source.Describe(fmt.Errorf("%w: no %s within %d bytes", ErrTooLong, sought, limit))
}

// read returns at least one byte, or fails. It goes through the buffer unless p is
// large, so that small reads share a system call.
func (r *Reader) read(co *aio.Co, p []byte) (int, error) {
	if r.Len() == 0 {
		if len(p) >= chunkSize {
			return r.Source.Receive(co, p)
		}
		if _, err := r.Source.Receive(co, nil); err != nil {
			return 0, err
		}
	}
	return r.Take(p), nil
}

// Deliver is the end of a Receive for a source that holds bytes of its own. It moves
// some of held to p, or to the buffer if p is nil, and returns how many.
func (r *Reader) Deliver(p, held []byte) int {
	if p != nil {
		return copy(p, held)
	}
	n := copy(r.ReadRoom(), held)
	r.Filled(n)
	return n
}

// unexpected is the error for an end that comes n bytes into a message.
func unexpected(err error, n int) error {
	if err == io.EOF && n > 0 { //nolint:errorlint // only the bare one is a clean end
		return io.ErrUnexpectedEOF
	}
	return err
}
