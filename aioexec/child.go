package aioexec

import (
	"cmp"
	"context"
	"os/exec"
	"time"

	"github.com/aio-go/aio/internal/failure"
)

const (
	defaultWaitDelay = 2 * time.Second

	// afterKill is how long killed processes get to vanish and to let go of the
	// pipes. Only one that has left the group, or is stuck in the kernel, takes longer.
	afterKill = 250 * time.Millisecond

	// No portable call waits for a process group, so it is polled.
	firstPoll = time.Millisecond
	slowPoll  = 50 * time.Millisecond
)

// A child is a started command. Its methods block, and so run inside [aio.Call].
type child struct {
	cmd    *exec.Cmd
	group  group
	output *output
	exited chan struct{}
	err    error // of cmd.Wait; set before exited is closed
}

func start(cmd *exec.Cmd) (*child, error) {
	cmd.WaitDelay = cmp.Or(cmd.WaitDelay, defaultWaitDelay)
	isolate(cmd)
	out, err := startWithOutput(cmd)
	if err != nil {
		return nil, err
	}
	c := &child{cmd: cmd, group: group{leader: cmd.Process}, output: out, exited: make(chan struct{})}
	go func() {
		defer close(c.exited)
		c.err = cmd.Wait()
	}()
	return c, nil
}

// supervise returns when nothing is left of c. If it had to cut c short, the error
// is ctx's, since the exit status of a command that was told to stop says nothing
// about its work.
func (c *child) supervise(ctx context.Context) error {
	ended := c.await(ctx)
	c.stop()
	<-c.exited
	// A writer's failure comes first: it is why the command died of SIGPIPE.
	if err := c.output.finish(afterKill); err != nil {
		return failure.Own(err)
	}
	if !ended {
		return ctx.Err()
	}
	return c.err
}

// await reports whether the command and its output ended before ctx did. If they
// end together, the command wins, so that its result is not lost.
func (c *child) await(ctx context.Context) bool {
	select {
	case <-c.exited:
	case <-ctx.Done():
	}
	for !closed(c.output.ended) && ctx.Err() == nil {
		// Something else holds the pipes. If it is outside the group, the group's
		// id is free for reuse, and that must be noticed before it is signalled.
		c.group.probe()
		select {
		case <-c.output.ended:
		case <-ctx.Done():
		case <-time.After(slowPoll):
		}
	}
	return closed(c.exited) && closed(c.output.ended)
}

func (c *child) stop() {
	c.group.terminate()
	c.awaitGone(c.cmd.WaitDelay)
	c.group.kill()
	_ = c.cmd.Process.Kill() // in case it has moved to another group
	c.awaitGone(afterKill)
}

func (c *child) awaitGone(limit time.Duration) {
	deadline := time.Now().Add(limit)
	for poll := firstPoll; (!closed(c.exited) || c.group.alive()) && time.Now().Before(deadline); poll = min(2*poll, slowPoll) {
		time.Sleep(min(poll, time.Until(deadline)))
	}
}

func closed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}
