package aioexec

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/driver"
	"github.com/aio-go/aio/internal/stream"
)

// ErrLineTooLong is wrapped by the error of a [Process.ReadLine] that has passed its
// limit. It is the same error as aioio.ErrTooLong.
var ErrLineTooLong = stream.ErrTooLong

var errOwnStdout = errors.New("aioexec: the output goes to cmd.Stdout; leave that nil to read it from the Process")

// Read reads from the command's standard output, and returns [io.EOF] at its end. It
// suspends only while there is nothing to read. A command that writes faster than
// it is read is held up.
//
// If cancelled, Read has taken nothing.
func (p *Process) Read(co *aio.Co, b []byte) (int, error) { return p.in.Read(co, b) }

// ReadLine returns the next line of output without its "\n" or "\r\n", and [io.EOF]
// after the last, which needs no ending. It suspends only while there is no whole
// line. For a line longer than the limit, it takes nothing and returns [ErrLineTooLong].
//
// If cancelled, ReadLine has taken nothing: the start of the line stays.
func (p *Process) ReadLine(co *aio.Co) (string, error) {
	line, err := p.in.ReadUntil(co, []byte("\n"))
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return "", err
	}
	return string(bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))), nil
}

// SetLineLimit sets the length of the longest line that [Process.ReadLine] accepts,
// its ending included. The default is 64 KiB. It panics if n is not positive.
func (p *Process) SetLineLimit(n int) { p.in.SetLineLimit(n) }

// A source is a Process as its [stream.Reader] sees it.
type source Process

func (s *source) Begin(co *aio.Co) error {
	co.Pace()
	if s.stdout == nil {
		return errOwnStdout
	}
	err := driver.Fault(co)
	if err != nil {
		s.in.Abort(err)
	}
	return err
}

func (s *source) Receive(co *aio.Co, b []byte) (int, error) {
	if len(s.chunk) == 0 && s.in.Err == nil {
		co.Yield() // or a flood would keep other tasks, and timeouts, from running
		s.chunk, _ = aio.Recv(co, s.stdout.chunks)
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
	return fmt.Errorf("aioexec: %w; Process.SetLineLimit allows more", err)
}

// A feed carries output from the goroutine that copies it to the loop.
type feed struct {
	chunks   chan []byte
	detached chan struct{}
}

func newFeed() *feed { return &feed{make(chan []byte), make(chan struct{})} }

func (f *feed) Write(b []byte) (int, error) {
	select {
	case f.chunks <- bytes.Clone(b):
	case <-f.detached:
	}
	return len(b), nil
}

// end says that there is no more output, and detach that there is no more reader.
func (f *feed) end()    { close(f.chunks) }
func (f *feed) detach() { close(f.detached) }
