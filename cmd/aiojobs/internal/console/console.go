// Package console prints for tasks, in order and off the loop, so that a reader
// who stops reading cannot keep a job from being cancelled.
package console

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/worker"
)

// A Console is standard output, for data, and standard error, for the rest. Only
// Serve and Flush suspend.
type Console struct {
	// Quiet leaves out the lines for jobs that succeed.
	Quiet bool

	stdout, stderr stream
	writes         *aiosync.Queue[func() error]

	// Used only by the writes, which run one at a time.
	progress string
	midLine  bool // a job's standard error has ended without a newline
}

type stream struct {
	*os.File
	terminal bool
}

// New returns a console on the process's own streams.
func New() *Console {
	open := func(f *os.File) stream { return stream{f, term.IsTerminal(int(f.Fd()))} }
	return &Console{stdout: open(os.Stdout), stderr: open(os.Stderr), writes: aiosync.NewQueue[func() error](aiosync.Unbounded)}
}

// Serve does the printing until it is cancelled or a write fails.
func (c *Console) Serve(co *aio.Co) error {
	for {
		write, err := c.writes.Get(co)
		if err != nil {
			return err
		}
		_, err = aio.CallOrAbandon(co, func(context.Context) (struct{}, error) { return struct{}{}, write() }, nil)
		if err != nil {
			return err
		}
		c.writes.TaskDone()
	}
}

// Flush suspends until everything has been printed.
func (c *Console) Flush(co *aio.Co) { c.writes.Join(co) }

// Print has write called, above the progress line.
func (c *Console) Print(write func(stdout io.Writer) error) {
	_ = c.writes.TryPut(func() error { // the queue has no bound, and is never closed
		if c.progress != "" {
			fmt.Fprint(c.stderr, "\r\x1b[K")
		}
		err := write(c.stdout)
		if c.progress != "" && err == nil {
			width, _, _ := term.GetSize(int(c.stderr.Fd()))
			fmt.Fprint(c.stderr, shorten(c.progress, max(cmp.Or(width, 80)-1, 1)))
		}
		return err
	})
}

// Say prints a message on a line of its own.
func (c *Console) Say(format string, args ...any) {
	line := "aiojobs: " + fmt.Sprintf(format, args...)
	c.Print(func(io.Writer) error { return c.writeLine(line) })
}

func (c *Console) writeLine(line string) error {
	if line = Line(line); c.midLine {
		line, c.midLine = "\n"+line, false
	}
	_, err := fmt.Fprintln(c.stderr, line)
	return err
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

// Report prints the whole output of an attempt, and then a line on how it ended. The
// standard output of one that will be repeated is left out, so that what a pipe
// receives has each job in it once.
func (c *Console) Report(a *worker.Attempt) {
	c.Print(func(io.Writer) error {
		defer a.Close()
		if a.Result.State.Final() {
			if err := c.copyOutput(c.stdout, a.Stdout.Reader()); err != nil {
				return err
			}
		}
		if err := c.copyOutput(c.stderr, a.Stderr.Reader()); err != nil {
			return err
		}
		if c.Quiet && a.Recorded && a.Result.State == job.Done {
			return nil
		}
		return c.writeLine(describe(a))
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

func describe(a *worker.Attempt) string {
	r := a.Result
	note := r.Reason
	switch {
	case !a.Recorded:
		r.State, note = job.Pending, cmp.Or(note, "succeeded")+"; the broker has not confirmed it, so it may run again"
	case r.State == job.Retrying:
		note += fmt.Sprint("; again in ", a.Delay)
	}
	if note != "" {
		note = "  [" + note + "]"
	}
	return fmt.Sprintf("%-8s %s %8v  %s%s", r.State, a.Job.ShortID(), r.Took(), shorten(a.Job.Command, 100), note)
}
