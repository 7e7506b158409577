package worker

import (
	"maps"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

// This file is what can be seen of a running pool, and done to it. None of it suspends,
// except where it takes a Co.

// shutdownSkew is how far apart a shutdown may signal a job and its worker.
const shutdownSkew = time.Second

type control struct {
	attempts map[job.Key]*Attempt
	paused   *aiosync.Event // set when the pause ends

	stopping   aiosync.Event
	terminated time.Time // when SIGTERM came
}

func (p *Pool) begin(j job.Job) *Attempt {
	a := &Attempt{Job: j, Result: job.Result{
		State: job.Pending, Reason: "handed back", Failures: j.Last.Failures, Host: p.Host, Started: time.Now(),
	}}
	if p.attempts == nil {
		p.attempts = make(map[job.Key]*Attempt)
	}
	p.attempts[j.Key()] = a
	return a
}

func (p *Pool) end(a *Attempt) {
	// The job may be back, and with another worker, before its release has returned.
	if p.attempts[a.Job.Key()] == a {
		delete(p.attempts, a.Job.Key())
	}
	p.Reporter.Report(a)
}

// Running returns the attempts that have begun and are not yet settled.
func (p *Pool) Running() []*Attempt { return slices.Collect(maps.Values(p.attempts)) }

// Attempt returns the running attempt at a job, or nil.
func (p *Pool) Attempt(key job.Key) *Attempt { return p.attempts[key] }

// Cancel stops a job if it is running. It then fails, and is not retried.
func (p *Pool) Cancel(key job.Key) {
	if a := p.attempts[key]; a != nil {
		a.moveDeadline(time.Now())
		a.cancelled = true
	}
}

// Withdraw stops a job that has left the queue. That is no failure.
func (p *Pool) Withdraw(key job.Key) {
	if a := p.attempts[key]; a != nil {
		p.Cancel(key)
		a.withdrawn = true
	}
}

// Pause starts no command, and stops the clocks of the timeouts, until resume.
func (p *Pool) Pause() (resume func()) {
	began := time.Now()
	p.paused = new(aiosync.Event)
	for _, a := range p.attempts {
		a.moveDeadline(time.Time{})
	}
	return func() {
		for _, a := range p.attempts {
			if !a.due.IsZero() {
				a.due = a.due.Add(time.Since(began))
				a.moveDeadline(a.due)
			}
		}
		p.paused.Set()
		p.paused = nil
	}
}

// Signalled tells the pool that its process is being shut down, as its jobs may be too.
func (p *Pool) Signalled(sig os.Signal) {
	p.stopping.Set()
	if sig == syscall.SIGTERM {
		p.terminated = time.Now()
	}
}

// killedByShutdown reports whether a command has failed only because everything is
// being stopped. In doubt it says so, since that costs no more than running it again.
func (p *Pool) killedByShutdown(co *aio.Co, exit *exec.ExitError) bool {
	sig := syscall.Signal(exit.ExitCode() - 128) // as a shell passes on its child's
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		sig = status.Signal()
	}
	switch sig {
	case syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP:
		_ = co.Timeout(shutdownSkew, func() error { p.stopping.Wait(co); return nil })
		return p.stopping.IsSet()
	case syscall.SIGKILL:
		return p.stopping.IsSet()
	}
	return time.Since(p.terminated) < shutdownSkew // it may have caught the signal
}
