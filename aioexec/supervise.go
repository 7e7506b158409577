package aioexec

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"time"

	"github.com/aio-go/aio/internal/failure"
)

const (
	// defaultGrace is the time from SIGTERM to SIGKILL for a command without a WaitDelay.
	defaultGrace = 2 * time.Second

	// ownExit is how long a stop is held back from a command that seems to be exiting.
	ownExit = 250 * time.Millisecond

	// No portable call waits for a process group, so it is polled.
	firstPoll = time.Millisecond
	slowPoll  = 50 * time.Millisecond
)

// An ending is why the wait for a command is over.
type ending uint8

const (
	finished  ending = iota // by itself, or through its own Cancel
	overdue                 // its WaitDelay has passed
	stopped                 // by Process.Stop
	cancelled               // with its task
)

// An outcome is what is known once nothing is left of a command.
type outcome struct {
	ending ending
	status error // as from cmd.Wait, but nil if it only tells of the stop
	broken error // of the caller's writers
}

// result is the error for a caller that has not been cancelled. A writer's failure
// comes first: it is why the command died of SIGPIPE.
func (o outcome) result() error { return failure.Join(o.broken, o.status) }

// err is the error for a Call. Lost output is a failure even if the Call is interrupted.
func (o outcome) err(ctx context.Context) error {
	switch {
	case o.broken != nil:
		return failure.Own(o.result())
	case o.ending == cancelled:
		return cmp.Or(o.status, ctx.Err())
	}
	return o.status
}

// supervise returns when nothing is left of c.
func (c *child) supervise(ctx context.Context) outcome {
	how, deadline := c.await(ctx)
	if how == stopped || how == cancelled {
		c.awaitOwnExit()
	}
	byItself := closed(c.exited)
	cutShort := how == overdue && c.alive()

	if how != overdue {
		c.group.terminate()
		if deadline.IsZero() {
			deadline = time.Now().Add(cmp.Or(c.cmd.WaitDelay, defaultGrace))
		}
		c.awaitGone(deadline, c.abandoned)
	}
	c.group.kill()
	_ = c.cmd.Process.Kill() // in case it has moved to another group
	c.awaitGone(time.Now().Add(afterKill), nil)
	c.reap()

	whole, readErr, writeErr := c.pipes.finish(c.abandoned)
	o := outcome{ending: how, status: c.status, broken: writeErr}
	switch {
	case how == overdue && (cutShort || !whole):
		o.status = cmp.Or(o.status, exec.ErrWaitDelay)
	case how == stopped && !byItself, how == cancelled && !byItself && echoesStop(o.status):
		o.status = nil
	}
	// A reader, such as a response's body, may fail only because the task is cancelled.
	if o.status == nil {
		o.status = readErr
	} else if readErr != nil {
		o.status = errors.Join(readErr, o.status)
	}
	return o
}

// await waits for the command and its pipes to end, or for a reason not to. It also
// returns when WaitDelay passes, if that has begun to count.
func (c *child) await(ctx context.Context) (how ending, deadline time.Time) {
	exited, interrupted, copied := c.exited, c.interrupted, c.pipes.copied
	var expiry, poll <-chan time.Time
	for how == finished {
		select {
		case <-exited:
			exited = nil
			c.pipes.closeProcessInput()
		case <-interrupted:
			interrupted = nil
		case <-copied:
			copied = nil
		case <-poll:
		case <-expiry:
			how = overdue
		case <-c.stopAsked:
			how = stopped
		case <-ctx.Done():
			how = cancelled
		case <-c.abandoned:
			how = cancelled
		}

		// In a tie the command wins, so that its result is not lost. One that its Cancel
		// has ended is not waited for without a bound.
		if closed(c.exited) && (closed(c.pipes.copied) || how == finished && interrupted == nil && c.cmd.WaitDelay == 0) {
			return finished, deadline
		}
		if (exited == nil || interrupted == nil) && expiry == nil && c.cmd.WaitDelay != 0 {
			deadline, expiry = time.Now().Add(c.cmd.WaitDelay), time.After(c.cmd.WaitDelay)
		}
		if exited == nil && !c.held && c.group.mustBeWatched() {
			poll = time.After(slowPoll)
		}
	}
	return how, deadline
}

// awaitOwnExit holds back a stop from a command that seems to be ending by itself, whose
// status would be taken for the stop's. A process closes its files just before it exits,
// and a task can act on that before the exit is known here.
func (c *child) awaitOwnExit() {
	if closed(c.exited) {
		return
	}
	var patience time.Duration
	if exiting(c.cmd.Process) {
		patience = ownExit
	} else if at := c.pipes.hungUp.Load(); at != nil {
		patience = ownExit - time.Since(*at)
	}
	select {
	case <-c.exited:
	case <-c.abandoned:
	case <-time.After(patience):
	}
}

func (c *child) alive() bool { return !closed(c.exited) || c.group.alive(c.held) }

func (c *child) awaitGone(deadline time.Time, hurry <-chan struct{}) {
	exited := c.exited
	for poll := firstPoll; c.alive() && time.Now().Before(deadline); {
		pause := time.Until(deadline)
		if exited == nil {
			pause, poll = min(pause, poll), min(2*poll, slowPoll)
		}
		select {
		case <-exited:
			exited = nil
		case <-time.After(pause):
		case <-hurry:
			return
		}
	}
}

// echoesStop reports whether status says no more than that the command was stopped.
func echoesStop(status error) bool {
	exit, ok := errors.AsType[*exec.ExitError](status)
	return ok && diedOfStop(exit.ProcessState)
}
