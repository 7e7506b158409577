package aioexec

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/driver"
)

const (
	// afterKill is how long killed processes get to vanish. Only one that is stuck
	// in the kernel, or that may not be signalled, takes longer.
	afterKill = time.Second

	// moment is how long a goroutine gets that either is about to end or is blocked.
	moment = 50 * time.Millisecond
)

var errStarted = errors.New("aioexec: the command has already been started; make a new exec.Cmd for each run")

// A child is the life of one command. A Call starts and supervises it, and only that
// Call's goroutine signals it.
type child struct {
	cmd     *exec.Cmd
	group   group
	pipes   pipes
	claimed atomic.Bool // by the Call, or by a task that has unwound before the Call began

	stopAsked   chan struct{} // by Process.Stop
	abandoned   chan struct{} // the task has unwound without the Call
	interrupted chan struct{} // cmd.Cancel has acted
	exited      chan struct{}
	dead        chan struct{} // the group is gone, or was never there
	done        chan struct{} // and the pipes are closed

	// These are set before exited is closed, or else by reap.
	held   bool  // it has not been reaped, so that its id stays its own
	status error // of cmd.Wait
}

func newChild(cmd *exec.Cmd) *child {
	c := &child{cmd: cmd}
	for _, ch := range []*chan struct{}{&c.stopAsked, &c.abandoned, &c.interrupted, &c.exited, &c.dead, &c.done} {
		*ch = make(chan struct{})
	}
	return c
}

// call is [aio.Call] for a function that runs c. If the Call is abandoned, the command
// is killed before the task unwinds further.
func call[T any](co *aio.Co, c *child, fn func(context.Context) (T, error)) (T, error) {
	defer c.abandon(driver.LoopOf(co)) //aiovet:ignore past a hard bound nothing can suspend
	return aio.Call(co, func(ctx context.Context) (zero T, _ error) {
		if !c.claimed.CompareAndSwap(false, true) {
			return zero, ctx.Err()
		}
		defer close(c.done)
		return fn(ctx)
	})
}

// start returns once the command runs. If it succeeds, supervise must follow.
func (c *child) start(ctx context.Context) error {
	err := ctx.Err()
	if err == nil {
		started := make(chan error)
		go c.parent(started)
		err = <-started
	}
	if err != nil {
		close(c.dead)
	}
	return err
}

// parent starts the command and waits for its exit. Linux sends the signal for a
// parent's death when the thread that forked ends, so no other goroutine may have
// that thread meanwhile: one that ends while it is locked takes the thread along.
func (c *child) parent(started chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := c.launch()
	if started <- err; err != nil {
		return
	}
	if c.held = c.group.holdAtExit(); !c.held {
		c.status = c.cmd.Wait()
	}
	close(c.exited)
}

func (c *child) launch() error {
	cmd := c.cmd
	if cmd.Process != nil {
		return errStarted
	}
	// The ctx of exec.CommandContext is private, and shows only through Cancel.
	if cancel := cmd.Cancel; cancel != nil {
		cmd.Cancel = func() error {
			if closed(c.exited) {
				return os.ErrProcessDone // os/exec cannot tell, while the command is held
			}
			err := cancel()
			if !errors.Is(err, os.ErrProcessDone) {
				close(c.interrupted)
			}
			return err
		}
	}
	// The group writes to the attributes, and other commands may share the caller's.
	given := cmd.SysProcAttr
	defer func() { cmd.SysProcAttr = given }()
	if cmd.SysProcAttr = new(syscall.SysProcAttr); given != nil {
		*cmd.SysProcAttr = *given
	}
	return c.pipes.around(cmd, func() error { return c.group.start(cmd) })
}

// reap gives up the command's id, and so comes after the last signal.
func (c *child) reap() {
	<-c.exited
	if c.held {
		c.status = c.cmd.Wait()
	}
	c.group.release()
	close(c.dead)
}

func closed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}

func closedWithin(ch <-chan struct{}, d time.Duration) bool {
	if !closed(ch) {
		select {
		case <-ch:
		case <-time.After(d):
		}
	}
	return closed(ch)
}
