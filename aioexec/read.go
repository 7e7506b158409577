package aioexec

import (
	"bytes"
	"errors"
	"io"

	"github.com/aio-go/aio"
)

const maxLine = 1 << 20

// ErrLineTooLong is returned by [Process.ReadLine] for a line of more than 1 MiB.
var ErrLineTooLong = errors.New("aioexec: a line of output is longer than 1 MiB")

var errOwnStdout = errors.New("aioexec: the output goes to cmd.Stdout; leave that nil to read it from the Process")

// Read reads from the command's standard output, and returns [io.EOF] at its end. It
// suspends only while there is nothing to read. A command that writes faster than
// it is read is held up.
//
// If cancelled, Read has taken nothing.
func (p *Process) Read(co *aio.Co, b []byte) (int, error) {
	co.Pace()
	if p.unread.Len() == 0 && len(b) > 0 {
		if err := p.fill(co); err != nil {
			return 0, err
		}
	}
	return p.unread.Read(b)
}

// ReadLine returns the next line of output without its "\n" or "\r\n", and [io.EOF]
// after the last, which needs no ending. It suspends only while there is no whole
// line. After [ErrLineTooLong] the line is still there for [Process.Read].
//
// If cancelled, ReadLine has taken nothing: the start of the line stays.
func (p *Process) ReadLine(co *aio.Co) (string, error) {
	co.Pace()
	for searched, atEnd := 0, false; ; {
		more, _, whole := bytes.Cut(p.unread.Bytes()[searched:], []byte("\n"))
		searched += len(more)
		line := p.unread.Bytes()[:searched]
		switch {
		case len(line) > maxLine:
			return "", ErrLineTooLong
		case whole || atEnd && len(line) > 0:
			p.unread.Next(len(line) + 1)
			return string(bytes.TrimSuffix(line, []byte("\r"))), nil
		case atEnd:
			return "", io.EOF
		}
		if err := p.fill(co); errors.Is(err, io.EOF) {
			atEnd = true
		} else if err != nil {
			return "", err
		}
	}
}

func (p *Process) fill(co *aio.Co) error {
	if p.stdout == nil {
		return errOwnStdout
	}
	co.Yield() // or a flood would keep other tasks, and timeouts, from running
	chunk, ok := aio.Recv(co, p.stdout.chunks)
	if !ok {
		return io.EOF
	}
	p.unread.Write(chunk)
	return nil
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
