package aioexec

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"reflect"
	"sync"
	"time"
)

// An output copies a command's output to the writers that are not files. os/exec
// would do that too, but it waits for the pipes either for ever or for a fixed time
// after the exit. Here the wait lasts until the task is cancelled.
type output struct {
	pipes []*pipe
	ended chan struct{}
}

type pipe struct {
	r, w *os.File
	to   io.Writer
	err  error
}

// bufferSize is what a pipe holds, so that one read empties it.
const bufferSize = 64 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// startWithOutput starts cmd and the copying of its output.
func startWithOutput(cmd *exec.Cmd) (*output, error) {
	stdout, stderr := cmd.Stdout, cmd.Stderr
	o := &output{ended: make(chan struct{})}
	err := errors.Join(o.connect(&cmd.Stdout), o.connect(&cmd.Stderr))
	if err == nil {
		err = cmd.Start()
	}
	cmd.Stdout, cmd.Stderr = stdout, stderr

	// If the start failed, closing the write ends also ends the copies.
	var copies sync.WaitGroup
	for _, p := range o.pipes {
		p.w.Close()
		copies.Go(p.copy)
	}
	go func() {
		copies.Wait()
		close(o.ended)
	}()
	if err != nil {
		<-o.ended
	}
	return o, err
}

// connect puts a pipe in the place of *w. One writer gets one pipe, which keeps the
// order of what is written to it.
func (o *output) connect(w *io.Writer) error {
	if _, isFile := (*w).(*os.File); isFile || *w == nil {
		return nil
	}
	if len(o.pipes) == 0 || !reflect.ValueOf(*w).Comparable() || o.pipes[0].to != *w {
		pr, pw, err := os.Pipe()
		if err != nil {
			return err
		}
		o.pipes = append(o.pipes, &pipe{r: pr, w: pw, to: *w})
	}
	*w = o.pipes[len(o.pipes)-1].w
	return nil
}

func (p *pipe) copy() {
	defer p.r.Close()
	if f, ok := p.to.(*feed); ok {
		defer f.end()
	}
	buf := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buf)
	for {
		n, err := p.r.Read(buf[:])
		if errors.Is(err, os.ErrDeadlineExceeded) {
			// Cut off, perhaps behind a slow writer: take what the pipe still holds.
			_ = p.r.SetReadDeadline(time.Now().Add(afterKill))
			n, _ = p.r.Read(buf[:])
		}
		if n > 0 {
			if _, p.err = p.to.Write(buf[:n]); p.err != nil {
				return
			}
		}
		if err != nil {
			return
		}
	}
}

// finish gives the output d to end, cuts it off, and returns the writers' errors.
func (o *output) finish(d time.Duration) error {
	select {
	case <-o.ended:
	case <-time.After(d):
		for _, p := range o.pipes {
			if p.r.SetReadDeadline(time.Now()) != nil {
				p.r.Close()
			}
		}
		<-o.ended
	}
	var errs []error
	for _, p := range o.pipes {
		errs = append(errs, p.err)
	}
	return errors.Join(errs...)
}
