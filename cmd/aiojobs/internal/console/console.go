// Package console prints for tasks, in order and off the loop, so that a reader
// who stops reading cannot keep a job from being cancelled.
package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

// A Console is standard output, for data, and standard error, for the rest. Only
// Serve and Flush suspend.
type Console struct {
	stdout, stderr stream
	writes         *aiosync.Queue[*write]

	// Used only by the writes, which run one at a time.
	progress string
	midLine  bool // a job's standard error has ended without a newline
}

type write struct {
	do   func() error
	done aiosync.Event
}

type stream struct {
	*os.File
	terminal bool
}

// New returns a console on the process's own streams.
func New() *Console {
	open := func(f *os.File) stream { return stream{f, term.IsTerminal(int(f.Fd()))} }
	return &Console{stdout: open(os.Stdout), stderr: open(os.Stderr), writes: aiosync.NewQueue[*write](aiosync.Unbounded)}
}

// ErrWrite is wrapped by the error of Serve.
var ErrWrite = errors.New("cannot print")

// Serve does the printing until it is cancelled or a write fails.
func (c *Console) Serve(co *aio.Co) error {
	for next := range c.writes.All(co) {
		_, err := aio.CallOrAbandon(co, func(context.Context) (struct{}, error) { return struct{}{}, next.do() }, nil)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrWrite, err)
		}
		next.done.Set()
		c.writes.TaskDone()
	}
	return nil
}

// Flush suspends until everything has been printed.
func (c *Console) Flush(co *aio.Co) { c.writes.Join(co) }

// Print has fn called, above the progress line. The event is set once that has succeeded.
func (c *Console) Print(fn func(stdout io.Writer) error) *aiosync.Event {
	w := &write{do: func() error {
		if c.progress != "" {
			fmt.Fprint(c.stderr, "\r\x1b[K")
		}
		err := fn(c.stdout)
		if c.progress != "" && err == nil {
			width, _, _ := term.GetSize(int(c.stderr.Fd()))
			fmt.Fprint(c.stderr, Shorten(c.progress, max(cmp.Or(width, 80)-1, 1)))
		}
		return err
	}}
	_ = c.writes.TryPut(w) // the queue has no bound, and is never closed
	return &w.done
}

// Say prints a message from aiojobs on a line of its own.
func (c *Console) Say(format string, args ...any) { c.Log("aiojobs: " + fmt.Sprintf(format, args...)) }

// Log prints a line to standard error, as [Line] shows it.
func (c *Console) Log(line string) {
	c.Print(func(io.Writer) error {
		if line = Line(line); c.midLine {
			line, c.midLine = "\n"+line, false
		}
		_, err := fmt.Fprintln(c.stderr, line)
		return err
	})
}

// Live reports whether there is a terminal to show progress on.
func (c *Console) Live() bool { return c.stderr.terminal && os.Getenv("TERM") != "dumb" }

// Progress replaces the progress line, or removes it if line is empty.
func (c *Console) Progress(line string) {
	c.Print(func(io.Writer) error {
		c.progress = line
		return nil
	})
}

// Output prints the output of a job, whole. The event is set once it has been written.
func (c *Console) Output(stdout, stderr io.Reader) *aiosync.Event {
	return c.Print(func(io.Writer) error {
		if err := c.copyOutput(c.stdout, stdout); err != nil {
			return err
		}
		return c.copyOutput(c.stderr, stderr)
	})
}

// copyOutput gives a pipe or a file the very bytes, and a terminal only text.
func (c *Console) copyOutput(to stream, from io.Reader) error {
	if to.terminal {
		return CopyText(to, from)
	}
	_, err := io.Copy(writerFunc(func(b []byte) (int, error) {
		if to == c.stderr && len(b) > 0 {
			c.midLine = b[len(b)-1] != '\n'
		}
		return to.Write(b)
	}), from)
	return err
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(b []byte) (int, error) { return f(b) }
