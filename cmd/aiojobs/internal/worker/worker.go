// Package worker takes jobs from a broker, runs them and settles them.
package worker

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

// SettleBound is how long a cancelled worker tries to give its job back.
const SettleBound = 3 * time.Second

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

// A Reporter tells the user about attempts.
type Reporter interface {
	// Report takes over a, and closes it when its output has been shown.
	Report(a *Attempt)

	// Flush suspends until everything reported has been shown.
	Flush(co *aio.Co)
}

// A Pool is a number of workers on one broker.
type Pool struct {
	Broker   Broker
	Reporter Reporter
	Exec     func(co *aio.Co, j job.Job, stdout, stderr io.Writer) error

	Workers int
	Timeout time.Duration // of an attempt; zero is none
	Retries int
	Backoff time.Duration // before the first retry
	Host    string

	running int
}

// Running returns the number of jobs that are being run.
func (p *Pool) Running() int { return p.running }

// Run suspends until the broker has no more jobs. A job's failure is a result, not
// an error: an error says that the pool itself cannot go on.
//
// If cancelled, Run stops the running jobs and hands them back.
func (p *Pool) Run(co *aio.Co) error {
	return co.Group(func(g *aio.Group) error {
		for i := range p.Workers {
			g.Go(p.work).Named(fmt.Sprint("worker ", i+1))
		}
		return nil
	})
}

func (p *Pool) work(co *aio.Co) error {
	for {
		j, err := p.Broker.Get(co) // a cancellation unwinds from here; it is not an err
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		a := newAttempt(j, p.Host)
		run := func() error { return p.run(co, a) }
		settle := func(error) error { return p.settle(co, a) }
		if err := co.Finally(run, SettleBound, settle); err != nil {
			return err
		}
		p.Reporter.Flush(co)
	}
}

// run runs the job and records the result. That has no bound, so that a job which
// ends while the broker is away need not run again.
func (p *Pool) run(co *aio.Co, a *Attempt) error {
	return co.Group(func(g *aio.Group) error {
		g.Background(func(co *aio.Co) error {
			p.Broker.KeepAlive(co, a.Job)
			return nil
		}).Named("heartbeat")
		if err := p.execute(co, a); err != nil {
			return fmt.Errorf("running job %s: %w", a.Job.ShortID(), err)
		}
		return p.record(co, a)
	})
}

// settle runs however the attempt ended. If that was by a cancellation, the result
// is still the one it began with, which hands the job back.
func (p *Pool) settle(co *aio.Co, a *Attempt) error {
	defer p.Reporter.Report(a)
	if err := p.record(co, a); err != nil {
		p.Broker.Release(co, a.Job, job.Pending, 0)
		return err
	}
	p.Broker.Release(co, a.Job, a.Result.State, a.Delay)
	return nil
}

func (p *Pool) record(co *aio.Co, a *Attempt) error {
	if !a.Recorded {
		if err := p.Broker.Record(co, a.Job, a.Result, job.Output{Stdout: a.Stdout.tail(), Stderr: a.Stderr.tail()}); err != nil {
			return err
		}
		a.Recorded = true
	}
	return nil
}
