// Package aioexec runs subprocesses that end with the task that started them.
//
// Describe the command with [exec.Command], and hand it to [Run], or to [Stream] to
// talk to it while it runs. To run it beside other work, call either in a task of
// its own.
//
// The command leads a new process group. When the task is cancelled the whole group
// gets SIGTERM, then SIGKILL once the command's WaitDelay has passed (two seconds if
// that is zero), and the command is reaped before the task unwinds further. Outside
// Unix there are no such groups or signals: the command alone is killed, at once.
package aioexec

import (
	"context"
	"os/exec"

	"github.com/aio-go/aio"
)

// Run starts cmd, and suspends until it has exited and its output has ended. It
// then stops whatever is left of the process group. The error is that of
// [exec.Cmd.Run], so an [*exec.ExitError] tells of a status other than zero.
//
// To collect the output, set cmd.Stdout to a [bytes.Buffer]. As in os/exec, readers
// and writers that are not files are used by other goroutines until Run is over,
// and Run waits for one that blocks.
//
// If cancelled, Run stops the process group and reaps the command before it unwinds,
// whatever status the command then exits with. The output so far has been written.
// If the command had already ended, Run returns its result.
func Run(co *aio.Co, cmd *exec.Cmd) error {
	_, err := aio.Call(co, func(ctx context.Context) (struct{}, error) {
		c, err := start(cmd)
		if err == nil {
			err = c.supervise(ctx)
		}
		return struct{}{}, err
	})
	return err
}
