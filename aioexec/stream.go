package aioexec

import (
	"cmp"
	"context"
	"io"
	"os/exec"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/stream"
)

// A Process is a running command's standard input and output, until the body of
// [Stream] ends. Any task of the loop may use it, and reads take turns.
type Process struct {
	task *aio.Task[error]

	stdin     io.WriteCloser // nil if the caller set cmd.Stdin
	lastInput *inputStep

	stdout *feed  // nil if the caller set cmd.Stdout
	chunk  []byte // what stdout has given, and in has yet to take
	in     stream.Reader
}

// Stream is [Run], with body running beside the command. Through the Process, body
// writes to the command's standard input and reads its standard output, unless cmd
// already has a Stdin or Stdout. Stream suspends until the command has started, and
// again, after body, until it has ended.
//
// When body returns nil, the input is closed, output that body has not read is
// dropped, and Stream returns the command's result. When it fails or panics, the
// command is stopped.
//
// If cancelled, Stream stops and reaps the command as Run does.
func Stream(co *aio.Co, cmd *exec.Cmd, body func(*Process) error) error {
	p := new(Process)
	p.in.Source = (*source)(p)
	if cmd.Stdout == nil {
		p.stdout = newFeed()
		cmd.Stdout = p.stdout
	}
	started := make(chan error, 1)
	err := co.Group(func(g *aio.Group) error {
		// The result is a value, so that a failing command does not cancel a body
		// that has yet to read why.
		p.task = aio.Spawn(g, func(co *aio.Co) (error, error) {
			_, err := aio.Call(co, func(ctx context.Context) (struct{}, error) {
				return struct{}{}, p.run(ctx, cmd, started)
			})
			return err, nil
		}).Named("aioexec " + cmd.Path)
		if p.stdout != nil {
			defer p.stdout.detach()
		}
		if err, _ := aio.Recv(co, started); err != nil {
			return nil
		}
		defer p.CloseInput()
		return body(p)
	})
	if err != nil || p.task.Cancelled() {
		return err
	}
	result, err := p.task.Result()
	return cmp.Or(result, err)
}

func (p *Process) run(ctx context.Context, cmd *exec.Cmd, started chan<- error) (err error) {
	if cmd.Stdin == nil {
		p.stdin, err = cmd.StdinPipe()
	}
	var c *child
	if err == nil {
		c, err = start(cmd)
	}
	if started <- err; err != nil {
		return err
	}
	return c.supervise(ctx)
}

// Stop begins to stop the command as a cancellation would, and never suspends.
// Being stopped is not a failure. Output can still be read, up to its end.
func (p *Process) Stop() { p.task.Cancel() }
