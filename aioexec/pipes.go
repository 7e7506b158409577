package aioexec

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aio-go/aio/internal/failure"
)

const (
	// bufferSize is what a pipe usually holds, and maxPipe the most that it can be made to.
	bufferSize = 64 << 10
	maxPipe    = 1 << 20

	// quiet is how long a pipe is read in vain before it is taken from a process that
	// has left the group.
	quiet = 250 * time.Millisecond
)

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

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

// giveBackWriters lets no more writes begin, and waits for one that is under way, unless
// it is blocked.
func (p *pipes) giveBackWriters() {
	for _, d := range p.outputs {
		if _, ours := d.to.(*feed); ours {
			continue
		}
		d.dropped.Store(true)
		for began := d.writing.Load(); began != nil && time.Since(*began) < slowWrite; began = d.writing.Load() {
			closedWithin(d.done, firstPoll)
		}
	}
}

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

// A drain copies one pipe of output to its writer.
type drain struct {
	from  *os.File
	to    io.Writer
	cut   atomic.Bool   // only what the pipe already holds is still wanted
	steps atomic.Uint32 // is odd during a read
	done  chan struct{}

	dropped atomic.Bool               // the writer is the caller's again
	writing atomic.Pointer[time.Time] // since when, during a write

	// These are set before done is closed.
	whole bool
	err   error
}

func (d *drain) copy(hungUp func()) {
	if f, ok := d.to.(*feed); ok {
		defer f.end()
	}
	defer close(d.done)
	defer d.from.Close()
	buf := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buf)

	// After the cut, one short read empties the pipe, and the next finds its end.
	for short, late := 0, 0; short < 2 && late <= maxPipe && d.err == nil; {
		cut := d.cut.Load()
		d.steps.Add(1)
		n, err := d.from.Read(buf[:])
		d.steps.Add(1)
		if err != nil {
			if d.whole = errors.Is(err, io.EOF); d.whole {
				hungUp()
			}
			return
		}
		if cut {
			if late += n; n < len(buf) {
				short++
			}
		}
		d.err = d.write(buf[:n])
	}
}

func (d *drain) write(b []byte) error {
	// This comes first, so that giveBackWriters either sees the write or prevents it.
	d.writing.Store(new(time.Now()))
	defer d.writing.Store(nil)
	if len(b) == 0 || d.dropped.Load() {
		return nil
	}
	n, err := d.to.Write(b)
	if n != len(b) && err == nil {
		return io.ErrShortWrite
	}
	return err
}

// await closes the pipe under a read that brings nothing. Time that is spent in the
// writer does not count, so a slow one loses no output.
func (d *drain) await(hurry <-chan struct{}) {
	for patience := quiet; !closed(d.done); {
		step := d.steps.Load()
		select {
		case <-d.done:
		case <-hurry:
			patience, hurry = moment, nil
		case <-time.After(patience):
			if step%2 == 1 && step == d.steps.Load() {
				d.from.Close()
			}
		}
	}
}
