package worker

import (
	"errors"
	"io"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

// A Broker lends out jobs. One that is not released comes back by itself in the end.
type Broker interface {
	// Get suspends until it has a job, and returns io.EOF when there are no more.
	// If cancelled, it has either taken nothing or returns the job.
	Get(co *aio.Co) (job.Job, error)

	// KeepAlive renews the loan of j until it is cancelled.
	KeepAlive(co *aio.Co, j job.Job)

	// Record stores a result for good. Recording it again does no harm.
	Record(co *aio.Co, j job.Job, r job.Result, out job.Output) error

	// Release ends the loan of j. Unless state is final, j is offered again after
	// the delay.
	Release(co *aio.Co, j job.Job, state job.State, delay time.Duration)
}

// HandBack releases a job that has not been run, even if the task is being cancelled.
func HandBack(co *aio.Co, b Broker, j job.Job, delay time.Duration) {
	_ = co.Cleanup(SettleBound, func() error { // past the bound, the loan runs out by itself
		b.Release(co, j, j.Last.State, delay)
		return nil
	})
}

// A Runner runs the commands of jobs.
type Runner interface {
	// Clear suspends until no process of an earlier attempt at j is left.
	Clear(co *aio.Co, j job.Job) error

	// Run suspends until the command has ended. If cancelled, it stops the command.
	Run(co *aio.Co, j job.Job, stdout, stderr io.Writer) error
}

// ErrCannotStart is wrapped by a Runner's error that is the job's fault, and not the machine's.
var ErrCannotStart = errors.New("cannot start")

// A Reporter tells the user about attempts.
type Reporter interface {
	// Show suspends until the output of a has been written, and then clears
	// a.Result.Unprinted. It may leave both for later. A second call only waits.
	Show(co *aio.Co, a *Attempt)

	// Report says how a ended, and takes it over, to close it.
	Report(a *Attempt)
}
