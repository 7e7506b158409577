package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/machine"
	"github.com/aio-go/aio/cmd/aiojobs/internal/queue"
	"github.com/aio-go/aio/cmd/aiojobs/internal/store"
	"github.com/aio-go/aio/cmd/aiojobs/internal/worker"
)

const signalHelp = `SIGINT or SIGTERM starts no more jobs, and lets the running ones finish for --grace.
Then, or at a second signal, they are stopped and handed back to the queue.`

const maxWorkers = 4096

// workers is a pool, and what the user sees of it.
type workers struct {
	*app
	pool                   worker.Pool
	grace                  time.Duration
	keepOrder, halt, quiet bool

	broker *queue.Broker
	lineup lineup
	ended  map[job.State]int // attempts, in this process
	halted bool
}

func newWorkers(cmd *cobra.Command, a *app) *workers {
	w := &workers{app: a, ended: make(map[job.State]int), lineup: lineup{console: a.console}}
	p, flags := &w.pool, cmd.Flags()
	p.Reporter = w
	p.Host, _ = os.Hostname() // it is only a note in the results
	flags.IntVarP(&p.Workers, "workers", "j", runtime.GOMAXPROCS(0), "jobs to run at once")
	flags.DurationVar(&p.Timeout, "timeout", 0, "stop and fail an attempt after this long, such as 90s (default never)")
	flags.IntVar(&p.Retries, "retries", 0, "times to try a failed job again")
	flags.DurationVar(&p.Backoff, "backoff", time.Second, "wait before the first retry; it doubles, up to 5m")
	flags.DurationVar(&w.grace, "grace", 5*time.Second, "time that running jobs get to finish after a signal")
	flags.BoolVarP(&w.keepOrder, "keep-order", "k", false, "print the jobs' output in the order of their lines")
	flags.BoolVar(&w.halt, "halt", false, "start no more jobs once one has failed")
	flags.BoolVarP(&w.quiet, "quiet", "q", false, "print no line for a job that succeeds")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		switch {
		case p.Workers < 1 || p.Workers > maxWorkers:
			return fmt.Errorf("--workers must be from 1 to %d", maxWorkers)
		case p.Timeout < 0 || p.Retries < 0 || w.grace < 0:
			return errors.New("--timeout, --retries and --grace cannot be negative")
		case p.Backoff <= 0:
			return errors.New("--backoff must be more than zero")
		}
		return nil
	}
	return w
}

// finish works until the jobs that list gives are finished, and sums them up. Batch is
// their batch, or empty if they are all of the queue's.
func (w *workers) finish(co *aio.Co, q *queue.Queue, batch string, list func() ([]job.Job, error)) error {
	mark, err := q.Mark(co)
	if err != nil {
		return err
	}
	jobs, err := w.resume(co, q, batch, list)
	if err != nil {
		return err
	}
	scope := queue.Scope{First: mark + 1, Batch: batch, Mark: mark}
	for _, j := range jobs {
		if !j.Finished() {
			scope.First = min(scope.First, j.Ticket)
		}
	}
	before := count(jobs)
	switch {
	case len(jobs) == 0:
		w.console.Say("there are no jobs")
		return nil
	case before.left == 0:
		if err := w.lineup.catchUp(co); err != nil {
			return err
		}
		w.console.Say("nothing is left to do, so no job was run; to run a file anew, give run or submit --again, or --fresh")
		return w.sumUp(jobs)
	case before.left < len(jobs):
		w.console.Say("resuming: %v", before)
	}
	w.announceWaits(jobs)

	if err := w.work(co, q, scope, true); err != nil {
		return err
	}
	err = w.briefIfSignalled(co, func() error {
		if jobs, err = list(); err != nil || batch == "" || q.Shared() {
			return err
		}
		added, err := q.ListAfter(co, "", mark) // this run took them on, so it answers for them
		jobs = append(jobs, job.Without(added, jobs)...)
		return err
	})
	if err != nil && w.signal != 0 {
		w.console.Say("stopped; run the same command again to finish")
		return stoppedBy(w.signal)
	} else if err != nil {
		return err
	}
	return w.sumUp(jobs)
}

// resume lists the jobs, and lines up those whose output is to be printed in turn.
func (w *workers) resume(co *aio.Co, q *queue.Queue, batch string, list func() ([]job.Job, error)) ([]job.Job, error) {
	jobs, err := list()
	if err != nil {
		return nil, err
	}
	// On a shared queue, what another batch owes may be for a run that is still going.
	inherit := batch != "" || !q.Shared()
	if inherit {
		changed, err := w.rerunUnprintable(co, q, jobs)
		if changed && err == nil {
			jobs, err = list()
		}
		if err != nil {
			return nil, err
		}
	}
	w.lineup.q = q
	owed := 0
	for _, j := range jobs {
		if inherit && j.Last.Unprinted {
			owed++
			w.lineup.add(j)
		} else if w.keepOrder && !j.Finished() {
			w.lineup.add(j)
		}
	}
	w.lineup.announce(owed)
	return jobs, nil
}

// announceWaits keeps a run that has only retries to wait for from looking stuck.
func (w *workers) announceWaits(jobs []job.Job) {
	if i := slices.IndexFunc(jobs, func(j job.Job) bool { return time.Until(j.Last.RetryAt) > time.Second }); i >= 0 {
		w.console.Say("job %s waits %v more for its retry", jobs[i].ShortID(), time.Until(jobs[i].Last.RetryAt).Round(time.Second))
	}
}

// work runs the pool until the broker has no more, or a signal has stopped it.
func (w *workers) work(co *aio.Co, q *queue.Queue, scope queue.Scope, untilEmpty bool) error {
	m, err := w.equip(co, q, scope)
	if err != nil {
		return err
	}
	w.broker.UntilEmpty = untilEmpty
	defer w.console.Progress("")
	var failure error
	// Graceful's own error says only that it had to cancel the pool.
	_ = co.Graceful(w.grace, func(drain aio.Awaitable[os.Signal]) error {
		defer func() {
			if sig, err := drain.Result(); err == nil {
				w.signal, _ = sig.(syscall.Signal)
			}
		}()
		drain.OnDone(func() {
			sig, _ := drain.Result()
			w.pool.Signalled(sig)
			w.broker.Close()
			if n := len(w.pool.Running()); n > 0 {
				w.console.Say("stopping: %v for %s to finish; signal again to stop now", w.grace, plural(n, "running job"))
			}
		})
		failure = co.Group(func(g *aio.Group) error {
			if err := w.startHelpers(co, g, m); err != nil {
				return err
			}
			if !untilEmpty {
				w.console.Say("%s on the queue %q", plural(w.pool.Workers, "worker"), w.config.Name)
			}
			err := w.pool.Run(co)
			// A run that was stopped leaves the outputs after a gap to the next run.
			w.lineup.close(!drain.Done())
			return err
		})
		return nil
	})
	if w.signal != 0 && errors.Is(failure, aio.ErrTimeout) {
		return fmt.Errorf("stopped, but the broker did not confirm every job within %v; those return to the queue by themselves", worker.SettleBound)
	}
	if w.halted {
		w.console.Say("halted, since a job has failed")
	}
	return failure
}

func (w *workers) equip(co *aio.Co, q *queue.Queue, scope queue.Scope) (m *machine.Machine, err error) {
	if w.broker, err = q.Broker(co, scope); err != nil {
		return nil, err
	}
	config, err := w.machineConfig()
	if err != nil {
		return nil, err
	}
	m = machine.New(w.broker, config)
	w.pool.Broker, w.pool.Runner = m, m
	return m, nil
}

func (a *app) machineConfig() (config machine.Config, err error) {
	if a.config.URL != "" {
		return machine.Config{Queue: a.config.Name, Shared: true}, nil
	}
	if config.Queue, err = job.Resolve(a.config.Dir); err != nil {
		return config, err
	}
	config.Project = filepath.Dir(config.Queue)
	config.Anchor, err = store.Anchor(config.Queue)
	return config, err
}

// startHelpers starts the tasks that run beside the pool.
func (w *workers) startHelpers(co *aio.Co, g *aio.Group, m *machine.Machine) error {
	calls, err := w.broker.Listen(co)
	if err != nil {
		return err
	}
	g.Background(func(co *aio.Co) error { return calls.Serve(co, &w.pool) }).Named("live")
	g.Background(func(co *aio.Co) error { return w.suspendOnRequest(co, m) }).Named("suspension")
	if w.console.Live() {
		g.Background(w.showProgress).Named("progress")
	}
	g.Go(w.lineup.serve).Named("lineup")
	return nil
}

func (w *workers) showProgress(co *aio.Co) error {
	began := time.Now()
	for range co.Every(200 * time.Millisecond) {
		left := "?"
		if n, err := w.broker.Left(co, 2*time.Second); err == nil {
			left = fmt.Sprint(n)
		}
		w.console.Progress(fmt.Sprintf("%v  %d done, %d failed, %d running, %s left",
			time.Since(began).Round(time.Second), w.ended[job.Done], w.ended[job.Failed], len(w.pool.Running()), left))
		w.console.Flush(co)
	}
	return nil
}
