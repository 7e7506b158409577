package aioexec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioio"
	"github.com/aio-go/aio/internal/driver"
	"github.com/aio-go/aio/internal/stream"
)

// ErrLineTooLong is wrapped by the error of an [Output.ReadLine] that has passed its
// limit. It is the same error as [aioio.ErrTooLong].
var ErrLineTooLong = aioio.ErrTooLong

var (
	errOwnStdout = errors.New("aioexec: the output goes to cmd.Stdout; leave that nil to read it from the Process")
	errOwnStderr = errors.New("aioexec: the errors go to cmd.Stderr; set that to aioexec.Separate to read them from the Process")
	errRouting   = errors.New("aioexec: Separate and Merged are only for cmd.Stderr, and Separate only with Stream")
	errBodyEnded = fmt.Errorf("aioexec: the body of Stream has ended: %w", fs.ErrClosed)
)

// A Routing is a value for cmd.Stderr that says how standard error is to be read.
type Routing uint8

const (
	// Separate gives standard error to [Process.Stderr]. Read it in a task of its own,
	// since a command waits for as long as either of its streams is full.
	Separate Routing = iota + 1

	// Merged makes standard error part of standard output, in the order of writing.
	Merged
)

// Write always fails. It is there so that a Routing can be assigned to cmd.Stderr.
func (Routing) Write([]byte) (int, error) { return 0, errRouting }

// An Output is a command's standard output or standard error. Its reads take turns.
type Output struct {
	feed  *feed  // nil if the stream goes elsewhere
	chunk []byte // what feed has given, and in has yet to take
	in    stream.Reader
}

// attach returns the feed for o if it is wanted. If not, reads fail with refusal.
func (o *Output) attach(wanted bool, refusal error) *feed {
	o.in.Source = (*source)(o)
	if wanted {
		o.feed = &feed{make(chan []byte), make(chan struct{})}
	} else {
		o.in.Abort(refusal)
	}
	return o.feed
}

// detach drops the rest of the stream. A task that still reads must not take that for its end.
func (o *Output) detach() {
	if o.feed != nil {
		o.in.Abort(errBodyEnded)
		close(o.feed.detached)
	}
}

// Read reads up to len(b) bytes, and returns [io.EOF] at the end of the stream. It
// suspends while there is nothing to read, and as [aio.Co.Pace] does. A command that
// writes faster than it is read is held up.
//
// If cancelled, Read has taken nothing.
func (o *Output) Read(co *aio.Co, b []byte) (int, error) { return o.in.Read(co, b) }

// ReadLine returns the next line without its "\n" or "\r\n", and [io.EOF] after the
// last, which needs no ending. It suspends while there is no whole line, and as
// [aio.Co.Pace] does. For a line longer than the limit, it takes nothing, and its error
// wraps [ErrLineTooLong].
//
// If cancelled, ReadLine has taken nothing: the start of the line stays.
func (o *Output) ReadLine(co *aio.Co) (string, error) {
	line, err := o.in.ReadUntil(co, []byte("\n"))
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return "", err
	}
	return string(bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))), nil
}

// SetLineLimit sets the length of the longest line that [Output.ReadLine] accepts,
// its ending included. The default is 64 KiB. It panics if n is not positive.
func (o *Output) SetLineLimit(n int) { o.in.SetLineLimit(n) }

// A source is an Output as its [stream.Reader] sees it.
type source Output

func (*source) Pace(co *aio.Co) { co.Pace() }

func (s *source) Begin(co *aio.Co) error {
	err := driver.Begin(co, nil)
	if err != nil {
		s.in.Abort(err)
	}
	return err
}

func (s *source) Receive(co *aio.Co, b []byte) (int, error) {
	if len(s.chunk) == 0 && s.in.Err == nil {
		co.Yield() // or a flood would keep other tasks, and timeouts, from running
		s.chunk, _ = aio.Recv(co, s.feed.chunks)
	}
	switch {
	case s.in.Err != nil:
		return 0, s.in.Err
	case len(s.chunk) == 0:
		return 0, io.EOF
	}
	n := s.in.Deliver(b, s.chunk)
	s.chunk = s.chunk[n:]
	return n, nil
}

func (*source) Describe(err error) error {
	return fmt.Errorf("aioexec: %w; SetLineLimit allows more", err)
}

// A feed carries output from the goroutine that copies it to the loop.
type feed struct {
	chunks   chan []byte
	detached chan struct{} // there is no more reader
}

func (f *feed) Write(b []byte) (int, error) {
	if !closed(f.detached) {
		select {
		case f.chunks <- bytes.Clone(b):
		case <-f.detached:
		}
	}
	return len(b), nil
}

func (f *feed) end() { close(f.chunks) }
