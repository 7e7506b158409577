package worker

import (
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

const maxBackoff = 5 * time.Minute

// An Attempt is one run of a job.
type Attempt struct {
	Job            job.Job
	Result         job.Result
	Recorded       bool          // whether the broker has confirmed Result
	Delay          time.Duration // before the retry, if there is one
	Stdout, Stderr Spool

	// Shown is the reporter's. It is nil until the output is on its way.
	Shown *aiosync.Event

	cancelled bool
	withdrawn bool
	deadline  *aio.Deadline // while the command runs
	due       time.Time     // the end of its timeout, if it has one
}

// Output returns what is to be stored of the output.
func (a *Attempt) Output() job.Output {
	return job.Output{Stdout: a.Stdout.tail(), Stderr: a.Stderr.tail()}
}

// Close frees the output.
func (a *Attempt) Close() {
	a.Stdout.close()
	a.Stderr.close()
}

// execute runs the command and sets the result. It returns only the errors that are
// not the job's fault, such as a lack of processes or of disk space.
func (p *Pool) execute(co *aio.Co, a *Attempt) error {
	err := p.runCommand(co, a)
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		a.Result.State, a.Result.Reason, a.Result.ExitCode = job.Done, "", new(0)
	case a.withdrawn:
		a.Result.Reason = "withdrawn"
	case a.cancelled:
		a.Result.State, a.Result.Reason = job.Failed, job.Cancelled
		a.Result.Failures++
	case errors.Is(err, aio.ErrTimeout):
		p.fail(a, fmt.Sprint("timed out after ", p.Timeout))
	case errors.Is(err, ErrCannotStart):
		p.fail(a, err.Error())
	case !exited:
		return err
	case !p.killedByShutdown(co, exit):
		if exit.Exited() {
			a.Result.ExitCode = new(exit.ExitCode())
		}
		p.fail(a, exit.Error())
	}
	a.Result.Unprinted = a.Result.State.Final() && a.Stdout.Size()+a.Stderr.Size() > 0
	return nil
}

func (p *Pool) runCommand(co *aio.Co, a *Attempt) error {
	defer func() { a.deadline, a.Result.Seconds = nil, time.Since(a.Result.Started).Seconds() }()
	return co.TimeoutAt(time.Time{}, func(d *aio.Deadline) error {
		if a.deadline = d; a.cancelled {
			return aio.ErrCancelled
		}
		if err := p.Runner.Clear(co, a.Job); err != nil {
			return err
		}
		for p.paused != nil {
			p.paused.Wait(co)
		}
		if p.Timeout > 0 {
			a.due = time.Now().Add(p.Timeout)
			a.moveDeadline(a.due)
		}
		return p.Runner.Run(co, a.Job, &a.Stdout, &a.Stderr)
	})
}

func (a *Attempt) moveDeadline(to time.Time) {
	if a.deadline != nil && !a.cancelled {
		a.deadline.Move(to)
	}
}

func (p *Pool) fail(a *Attempt, reason string) {
	r := &a.Result
	r.State, r.Reason = job.Failed, reason
	if r.Failures++; r.Failures <= p.Retries {
		r.State, a.Delay = job.Retrying, p.Backoff
		for n := 1; n < r.Failures && a.Delay < maxBackoff; n++ {
			a.Delay = min(2*a.Delay, maxBackoff)
		}
		r.RetryAt = time.Now().Add(a.Delay)
	}
}
