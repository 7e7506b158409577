// Package aioexec runs subprocesses that end with the task that started them.
//
// Describe the command with [exec.Command], and hand it to [Run], or to [Stream] to
// talk to it while it runs. To run it beside other work, call either in a task of
// its own.
//
// The command leads a new process group. When the task is cancelled the whole group
// gets SIGTERM, then SIGKILL once the command's WaitDelay has passed (two seconds if
// that is zero), and the command is reaped before the task unwinds further. At the
// bound of an [aio.Co.Cleanup], or the end of the grace period, it gets SIGKILL at once.
// On Windows the group is a job object, which is always killed at once.
//
// On Linux and Windows the command is also killed if this program dies.
package aioexec

import (
	"context"
	"os/exec"

	"github.com/aio-go/aio"
)

// Run starts cmd, and suspends until it has exited and its input and output have been
// copied. It then stops whatever is left of the process group. The error is that of
// [exec.Cmd.Run], so an [*exec.ExitError] tells of a status other than zero. WaitDelay,
// Cancel and the ctx of [exec.CommandContext] work as they do there.
//
// To collect the output, set cmd.Stdout to a [bytes.Buffer]. As in os/exec, other
// goroutines use the readers and writers that are not files until Run is over, and
// Run waits for one that blocks. Once the command is stopped, or WaitDelay has passed,
// Run no longer waits for a blocked Read of cmd.Stdin, and drops what that returns.
//
// If cancelled, Run stops the process group and reaps the command before it unwinds,
// whatever status the command then exits with. The output so far has been written. A
// status that tells of more than the stop is attached to the cancellation, as the
// error of an interrupted [aio.Call] is.
func Run(co *aio.Co, cmd *exec.Cmd) error {
	c := newChild(cmd)
	_, err := call(co, c, func(ctx context.Context) (struct{}, error) {
		err := c.start(ctx)
		if err == nil {
			err = c.supervise(ctx).err(ctx)
		}
		return struct{}{}, err
	})
	return err
}
