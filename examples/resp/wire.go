package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiosync"
)

const (
	maxArgs    = 1 << 10
	maxRequest = 1 << 20  // bytes, in all of the arguments
	maxHeader  = 32       // bytes in a line such as "$5\r\n"
	maxBatch   = 64 << 10 // bytes of replies that may wait for the rest of a pipeline
)

var errProtocol = errors.New("protocol error")

// A wire reads requests and collects replies. It sends the replies just before it
// would wait for input, so those of a pipeline share a system call.
type wire struct {
	conn    *aionet.Conn
	in      []byte
	parsed  int      // bytes of in
	args    [][]byte // which point into in
	out     []byte
	sending aiosync.Mutex
}

// request returns the next request's arguments, which are good until the next call.
func (w *wire) request(co *aio.Co) ([][]byte, error) {
	if len(w.out) > maxBatch {
		if err := w.flush(co); err != nil {
			return nil, err
		}
	}
	w.forget()
	count, err := w.header(co, '*')
	if err != nil {
		return nil, err
	}
	if count < 1 || count > maxArgs {
		return nil, fmt.Errorf("%w: a request must have 1 to %d arguments", errProtocol, maxArgs)
	}
	for room := maxRequest; len(w.args) < count; {
		size, err := w.header(co, '$')
		if err != nil {
			return nil, err
		}
		if room -= size; room < 0 {
			return nil, fmt.Errorf("%w: a request may have at most %d bytes", errProtocol, maxRequest)
		}
		arg, err := w.take(co, size+2)
		if err != nil {
			return nil, err
		}
		if string(arg[size:]) != "\r\n" {
			return nil, fmt.Errorf("%w: an argument is longer than its stated %d bytes", errProtocol, size)
		}
		w.args = append(w.args, arg[:size])
	}
	return w.args, nil
}

// header reads a line such as "*3" or "$5", and returns its number.
func (w *wire) header(co *aio.Co, kind byte) (int, error) {
	line, err := w.line(co)
	if err != nil {
		return 0, err
	}
	n, err := strconv.Atoi(string(bytes.TrimSuffix(line[1:], []byte("\r\n"))))
	if line[0] != kind || err != nil || n < 0 {
		return 0, fmt.Errorf("%w: expected %q and a length, got %q", errProtocol, kind, line)
	}
	return n, nil
}

func (w *wire) line(co *aio.Co) ([]byte, error) {
	for {
		window := w.in[w.parsed:min(len(w.in), w.parsed+maxHeader)]
		if i := bytes.IndexByte(window, '\n'); i >= 0 {
			w.parsed += i + 1
			return window[:i+1], nil
		}
		if len(window) == maxHeader {
			return nil, fmt.Errorf("%w: a header may have at most %d bytes", errProtocol, maxHeader)
		}
		if err := w.fill(co); err != nil {
			return nil, err
		}
	}
}

// take returns the next n bytes.
func (w *wire) take(co *aio.Co, n int) ([]byte, error) {
	for len(w.in)-w.parsed < n {
		if err := w.fill(co); err != nil {
			return nil, err
		}
	}
	w.parsed += n
	return w.in[w.parsed-n : w.parsed], nil
}

// fill takes all that has been received. If that is nothing, it sends the replies
// and waits for one byte.
func (w *wire) fill(co *aio.Co) error {
	start, n := len(w.in), len(w.conn.Buffered())
	if n == 0 {
		if err := w.flush(co); err != nil {
			return err
		}
		n = 1
	}
	w.in = slices.Grow(w.in, n)[:start+n]
	_, err := w.conn.ReadFull(co, w.in[start:])
	return err
}

// forget drops the requests that have been answered, once that frees more than it copies.
func (w *wire) forget() {
	if rest := w.in[w.parsed:]; len(rest) < w.parsed {
		if cap(w.in) > maxBatch { // an idle client keeps no large buffer
			w.in, w.args = nil, nil
		}
		w.in, w.parsed = append(w.in[:0], rest...), 0
	}
	w.args = w.args[:0]
}

// flush sends what has been collected. Other tasks may add to it meanwhile.
func (w *wire) flush(co *aio.Co) error {
	w.sending.Lock(co) // so that batches leave in order
	defer w.sending.Unlock()
	batch := w.out
	if len(batch) == 0 {
		return nil
	}
	w.out = nil
	_, err := w.conn.Write(co, batch)
	if w.out == nil && cap(batch) <= maxBatch {
		w.out = batch[:0]
	}
	return err
}

// refuse says why the connection ends. It then reads on for a moment, because to
// close with input unread would reset the connection, and could lose the message.
func (w *wire) refuse(co *aio.Co, why error) {
	w.fail("ERR " + why.Error())
	_ = co.Timeout(time.Second, func() error { // the client may have gone
		if err := errors.Join(w.flush(co), w.conn.CloseWrite(co)); err != nil {
			return err
		}
		_, err := io.Copy(io.Discard, w.conn.IO(co))
		return err
	})
}

// These add to the replies, and never suspend.

func (w *wire) status(text string) { w.add('+', text) }
func (w *wire) fail(text string)   { w.add('-', text) }
func (w *wire) integer(n int)      { w.number(':', n) }
func (w *wire) noString()          { w.number('$', -1) }
func (w *wire) noArray()           { w.number('*', -1) }

func (w *wire) bulk(s string) {
	w.number('$', len(s))
	w.out = append(append(w.out, s...), "\r\n"...)
}

func (w *wire) array(items ...string) {
	w.number('*', len(items))
	for _, item := range items {
		w.bulk(item)
	}
}

func (w *wire) add(kind byte, text string) {
	w.out = append(append(append(w.out, kind), text...), "\r\n"...)
}

func (w *wire) number(kind byte, n int) {
	w.out = append(strconv.AppendInt(append(w.out, kind), int64(n), 10), "\r\n"...)
}
