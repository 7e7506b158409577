package aioexec

import (
	"context"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioio"
)

// A Process is a running command's standard streams, until the body of [Stream] ends.
// Any task of the loop may use it.
type Process struct {
	Output // standard output
	stderr Output

	child      *child
	tasks      *aio.Group
	bodyFailed atomic.Bool // or panicked

	writer   *aioio.Writer
	input    input
	inputErr error // why Write is refused
}

// Stream is [Run], with body running beside the command. Through the Process, body
// writes to the command's standard input and reads its standard output, unless cmd
// already has a Stdin or Stdout. To read standard error too, set cmd.Stderr to
// [Separate] or [Merged]. Stream suspends until the command has started, and again,
// after body, until it has ended.
//
// When body returns nil, the input is closed, output that body has not read is
// dropped, and Stream returns the command's result. When it fails or panics, the
// command is stopped. If the command has failed too, its [*exec.ExitError] is joined
// to body's error. Stream does not close the input of a command that is being stopped,
// even by [Process.Stop], so that half an input cannot be taken for the whole.
//
// If cancelled, Stream stops and reaps the command as Run does. If the command had
// already failed, the unwinding takes that failure along.
func Stream(co *aio.Co, cmd *exec.Cmd, body func(*Process) error) error {
	p := newProcess(cmd)

	// The result is kept from the group, so that a failing command does not cancel a
	// body that has yet to read why.
	var result error
	started := make(chan bool, 2)
	supervise := func(co *aio.Co) error {
		defer func() { started <- false }()
		late, err := call(co, p.child, func(ctx context.Context) (error, error) { return p.run(ctx, started) })
		if result = late; err != nil {
			result = err
		}
		return nil
	}
	return co.Finally(func() error {
		return co.Group(func(g *aio.Group) error {
			p.tasks = g
			g.Go(supervise).Named("aioexec " + cmd.Path)
			defer p.detach()
			if ok, _ := aio.Recv(co, started); !ok {
				return nil
			}
			return p.serve(co, body)
		})
	}, time.Hour, func(error) error { return result })
}

func newProcess(cmd *exec.Cmd) *Process {
	p := &Process{child: newChild(cmd), inputErr: errOwnStdin}
	pipes := &p.child.pipes
	pipes.stdout = p.attach(cmd.Stdout == nil, errOwnStdout)
	pipes.stderr = p.stderr.attach(cmd.Stderr == Separate, errOwnStderr)
	if cmd.Stdin == nil {
		pipes.processInput, p.input.pipes = true, pipes
		p.writer, p.inputErr = aioio.NewWriter(&p.input), nil
	}
	return p
}

// run returns the command's result for Stream to return, or else the Call's error.
func (p *Process) run(ctx context.Context, started chan<- bool) (result, _ error) {
	if err := p.child.start(ctx); err != nil {
		return nil, err
	}
	started <- true
	o := p.child.supervise(ctx)
	if closed(p.child.abandoned) {
		o.ending = cancelled
	} else if o.ending != cancelled || p.bodyFailed.Load() {
		return o.result(), nil
	}
	return nil, o.err(ctx)
}

func (p *Process) serve(co *aio.Co, body func(*Process) error) (err error) {
	returned := false
	defer func() { p.bodyFailed.Store(err != nil || !returned && co.Cancelling() == 0) }()
	err = body(p)
	if returned = true; err == nil && !closed(p.child.stopAsked) {
		p.CloseInput()
	}
	return err
}

func (p *Process) detach() {
	p.inputErr = errBodyEnded
	p.Output.detach()
	p.stderr.detach()
}

// Stderr returns the command's standard error, which can be read if cmd.Stderr is
// [Separate]. It never suspends.
func (p *Process) Stderr() *Output { return &p.stderr }

// Stop begins to stop the command as a cancellation would, and never suspends. Being
// stopped is not a failure, whatever status is then left in cmd.ProcessState; but a
// command that had already exited keeps its result. Output can still be read, up to its end.
func (p *Process) Stop() {
	if !closed(p.child.stopAsked) {
		close(p.child.stopAsked)
	}
}
