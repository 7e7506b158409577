package aioexec

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/aio-go/aio/internal/failure"
)

var errInputRefused = errors.New("aioexec: the command takes no more input")

// pipes connect a command to the reader and writers that are not files. os/exec would
// do that too, but then nothing could end the wait for them.
type pipes struct {
	// Stream sets these, for the streams that its Process has.
	processInput   bool
	stdout, stderr *feed

	input    *os.File      // the end to write to, or nil
	inputErr chan error    // has the result of copying cmd.Stdin, if that is being done
	outputs  []*drain      // at most two
	theirs   []*os.File    // the ends that the command inherits
	copied   chan struct{} // all copying has ended

	hungUp atomic.Pointer[time.Time] // when the command last closed one of them
}

// around calls start with pipes in the place of cmd's streams, and begins the copying.
func (p *pipes) around(cmd *exec.Cmd, start func() error) error {
	stdin, stdout, stderr := cmd.Stdin, cmd.Stdout, cmd.Stderr
	err := p.connect(cmd)
	if err == nil {
		err = start()
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	for _, f := range p.theirs {
		f.Close()
	}
	if err != nil {
		p.input.Close()
		for _, d := range p.outputs {
			d.from.Close()
		}
		return err
	}

	p.copied = make(chan struct{})
	var copies atomic.Int32
	ended := func() {
		if copies.Add(-1) == 0 {
			close(p.copied)
		}
	}
	begin := func(copy func()) {
		copies.Add(1)
		go func() { defer ended(); copy() }()
	}
	copies.Add(1)
	defer ended()
	for _, d := range p.outputs {
		begin(func() { d.copy(p.noteHangUp) })
	}
	if p.input != nil && !p.processInput {
		p.inputErr = make(chan error, 1)
		begin(func() { p.inputErr <- fill(p.input, stdin) })
	}
	return nil
}

func (p *pipes) connect(cmd *exec.Cmd) (err error) {
	if _, isFile := cmd.Stdin.(*os.File); p.processInput || cmd.Stdin != nil && !isFile {
		r, w, err := os.Pipe()
		if err != nil {
			return err
		}
		cmd.Stdin, p.input, p.theirs = r, w, append(p.theirs, r)
	}

	stdout, stderr := cmd.Stdout, cmd.Stderr
	if p.stdout != nil {
		stdout = p.stdout
	}
	if p.stderr != nil {
		stderr = p.stderr
	}
	if stdout == Separate || stdout == Merged || stderr == Separate {
		return errRouting
	}
	if cmd.Stdout, err = p.connectOutput(stdout); err != nil {
		return err
	}
	// One writer gets one pipe, which keeps the order of what is written to it.
	if stderr == Merged || stderr != nil && reflect.ValueOf(stderr).Comparable() && stderr == stdout {
		cmd.Stderr = cmd.Stdout
		return nil
	}
	cmd.Stderr, err = p.connectOutput(stderr)
	return err
}

// connectOutput returns what the command is to be given in the place of to.
func (p *pipes) connectOutput(to io.Writer) (io.Writer, error) {
	if _, isFile := to.(*os.File); isFile || to == nil {
		return to, nil
	}
	r, w, err := os.Pipe()
	if err == nil {
		p.outputs = append(p.outputs, &drain{from: r, to: to, done: make(chan struct{})})
		p.theirs = append(p.theirs, w)
	}
	return w, err
}

// closeProcessInput makes Process.Write fail, even if another process holds the pipe.
func (p *pipes) closeProcessInput() {
	if p.processInput {
		interrupt(p.input)
	}
}

// interrupt closes a pipe that may be in use. On Windows, Close can miss a read or
// write that is just beginning, and then waits for it.
func interrupt(pipe *os.File) {
	if runtime.GOOS == "windows" {
		go pipe.Close()
	} else {
		pipe.Close()
	}
}

func (p *pipes) noteHangUp() { p.hungUp.Store(new(time.Now())) }

// finish ends the copying once the group is gone. It waits for a writer that blocks,
// but not for a reader. It reports whether every stream had reached its end.
func (p *pipes) finish(hurry <-chan struct{}) (whole bool, readErr, writeErr error) {
	interrupt(p.input)
	for _, d := range p.outputs {
		d.cut.Store(true)
	}
	whole = true
	if p.inputErr != nil {
		select {
		case readErr = <-p.inputErr:
		case <-time.After(moment):
			whole = false
		}
	}
	for _, d := range p.outputs {
		d.await(hurry)
		whole, writeErr = whole && d.whole, failure.Join(writeErr, d.err)
	}
	return whole, readErr, writeErr
}

// fill copies from to the command's input. That the command stops reading is no error.
func fill(input *os.File, from io.Reader) error {
	defer input.Close()
	if _, err := io.Copy(refusable{input}, from); !errors.Is(err, errInputRefused) {
		return err
	}
	return nil
}

// A refusable gives the pipe's errors a form that no reader's has.
type refusable struct{ pipe *os.File }

func (r refusable) Write(b []byte) (int, error) {
	n, err := r.pipe.Write(b)
	if err != nil {
		err = errInputRefused
	}
	return n, err
}
