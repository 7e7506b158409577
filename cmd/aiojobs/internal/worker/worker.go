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

const (
	// SettleBound is how long a cancelled worker tries to give its job back.
	SettleBound = 3 * time.Second

	// ShowBound is how much of that it waits for a reader of the job's output.
	ShowBound = time.Second / 2
)

// A Pool is a number of workers on one broker.
type Pool struct {
	Broker   Broker
	Reporter Reporter
	Runner   Runner

	Workers int
	Timeout time.Duration // of an attempt; zero is none
	Retries int
	Backoff time.Duration // before the first retry
	Host    string

	control
}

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
		a := p.begin(j)
		run := func() error { return p.run(co, a) }
		settle := func(error) error { return p.settle(co, a) }
		if err := co.Finally(run, SettleBound, settle); err != nil {
			return err
		}
	}
}

// run runs the job, shows its output and records the result. That has no bound, so that
// a job which ends while the reader or the broker is away need not run again.
func (p *Pool) run(co *aio.Co, a *Attempt) error {
	return co.Group(func(g *aio.Group) error {
		g.Background(func(co *aio.Co) error {
			p.Broker.KeepAlive(co, a.Job)
			return nil
		}).Named("heartbeat")
		if err := p.execute(co, a); err != nil {
			return fmt.Errorf("running job %s: %w", a.Job.ShortID(), err)
		}
		p.Reporter.Show(co, a)
		return p.record(co, a)
	})
}

// settle runs however the attempt ended. If that was by a cancellation, the result
// is still the one it began with, which hands the job back.
func (p *Pool) settle(co *aio.Co, a *Attempt) error {
	defer p.end(a)
	if !a.Recorded {
		// If the reader is too slow, the result says that the output is still owed.
		_ = co.Timeout(ShowBound, func() error { p.Reporter.Show(co, a); return nil })
	}
	if err := p.record(co, a); err != nil {
		p.Broker.Release(co, a.Job, job.Pending, 0)
		return err
	}
	p.Broker.Release(co, a.Job, a.Result.State, a.Delay)
	return nil
}

func (p *Pool) record(co *aio.Co, a *Attempt) error {
	if !a.Recorded {
		if err := p.Broker.Record(co, a.Job, a.Result, a.Output()); err != nil {
			return err
		}
		a.Recorded = true
	}
	return nil
}
