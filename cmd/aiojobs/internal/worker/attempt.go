package worker

import (
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/aio-go/aio"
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
}

func newAttempt(j job.Job, host string) *Attempt {
	return &Attempt{Job: j, Result: job.Result{
		State: job.Pending, Reason: "handed back", Failures: j.Last.Failures, Host: host, Started: time.Now(),
	}}
}

// Close frees the output.
func (a *Attempt) Close() {
	a.Stdout.close()
	a.Stderr.close()
}

// execute runs the command and sets the result. It returns only the errors that are
// not the job's fault, such as a lack of processes or of disk space.
func (p *Pool) execute(co *aio.Co, a *Attempt) error {
	p.running++
	defer func() {
		p.running--
		a.Result.Seconds = time.Since(a.Result.Started).Seconds()
	}()
	var deadline time.Time
	if p.Timeout > 0 {
		deadline = time.Now().Add(p.Timeout)
	}
	err := co.TimeoutAt(deadline, func(*aio.Deadline) error { return p.Exec(co, a.Job, &a.Stdout, &a.Stderr) })

	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case err == nil:
		a.Result.State, a.Result.Reason, a.Result.ExitCode = job.Done, "", new(0)
	case errors.Is(err, aio.ErrTimeout):
		p.fail(a, fmt.Sprint("timed out after ", p.Timeout))
	case exited:
		if exit.Exited() {
			a.Result.ExitCode = new(exit.ExitCode())
		}
		p.fail(a, exit.Error())
	default:
		return err
	}
	return nil
}

func (p *Pool) fail(a *Attempt, reason string) {
	r := &a.Result
	r.State, r.Reason = job.Failed, reason
	if r.Failures++; r.Failures <= p.Retries {
		r.State, a.Delay = job.Retrying, p.Backoff
		for n := 1; n < r.Failures && a.Delay < maxBackoff; n++ {
			a.Delay = min(2*a.Delay, maxBackoff)
		}
	}
}
