package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/queue"
	"github.com/aio-go/aio/cmd/aiojobs/internal/worker"
)

const signalHelp = `SIGINT or SIGTERM starts no more jobs, and lets the running ones finish for --grace.
Then, or at a second signal, they are stopped and handed back to the queue.`

const maxWorkers = 4096

func workCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "work",
		Short: "Run the jobs in the queue",
		Long: `Run the unfinished jobs of every batch. With --nats, go on waiting for more;
whoever can publish to the queue can then run commands on this machine, as you.

` + signalHelp,
		Example: `  aiojobs work
  aiojobs work --nats tls://broker:4222 --creds worker.creds --workers 16`,
		Args: takes(0),
	}
	w := newWorkers(cmd, a)
	untilEmpty := cmd.Flags().Bool("until-empty", false, "with --nats, exit when every job is finished")
	cmd.RunE = func(*cobra.Command, []string) error {
		a.config.Create = a.config.URL != ""
		return a.withQueue(func(co *aio.Co, q *queue.Queue) error {
			if *untilEmpty || !q.Shared() {
				return w.finish(co, q, "", func() ([]job.Job, error) { return q.List(co, "") })
			}
			broker, err := q.Broker(co, "", 0)
			if err != nil {
				return err
			}
			return w.work(co, broker)
		})
	}
	return cmd
}

// workers is a pool, and what the user sees of it.
type workers struct {
	*app
	pool  worker.Pool
	grace time.Duration
	ended map[job.State]int // attempts, in this process
}

func newWorkers(cmd *cobra.Command, a *app) *workers {
	w := &workers{app: a, ended: make(map[job.State]int)}
	p, flags := &w.pool, cmd.Flags()
	p.Exec, p.Reporter = worker.Shell, w
	p.Host, _ = os.Hostname() // it is only a note in the results
	flags.IntVarP(&p.Workers, "workers", "j", runtime.GOMAXPROCS(0), "jobs to run at once")
	flags.DurationVar(&p.Timeout, "timeout", 0, "stop and fail an attempt after this long, such as 90s (default never)")
	flags.IntVar(&p.Retries, "retries", 0, "times to try a failed job again")
	flags.DurationVar(&p.Backoff, "backoff", time.Second, "wait before the first retry; it doubles, up to 5m")
	flags.DurationVar(&w.grace, "grace", 5*time.Second, "time that running jobs get to finish after a signal")
	flags.BoolVarP(&a.console.Quiet, "quiet", "q", false, "print no line for a job that succeeds")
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

// Report and Flush make w the pool's reporter.
func (w *workers) Report(a *worker.Attempt) {
	w.ended[a.Result.State]++
	w.console.Report(a)
}

func (w *workers) Flush(co *aio.Co) { w.console.Flush(co) }

// finish works until the jobs that list gives are finished, and sums them up.
func (w *workers) finish(co *aio.Co, q *queue.Queue, batch string, list func() ([]job.Job, error)) error {
	jobs, err := list()
	if err != nil {
		return err
	}
	first := slices.IndexFunc(jobs, func(j job.Job) bool { return !j.Last.State.Final() })
	switch {
	case len(jobs) == 0:
		w.console.Say("there are no jobs")
		return nil
	case first < 0:
		w.console.Say("nothing is left to do; to start afresh, give run or submit the flag --fresh")
		return w.sumUp(jobs)
	}
	if before := count(jobs); before.left < len(jobs) {
		w.console.Say("resuming: %v", before)
	}

	broker, err := q.Broker(co, batch, jobs[first].Ticket)
	if err != nil {
		return err
	}
	broker.UntilEmpty = true
	if err := w.work(co, broker); err != nil {
		return err
	}
	err = w.briefIfSignalled(co, func() (err error) {
		jobs, err = list()
		return err
	})
	if err != nil && w.signal != 0 {
		w.console.Say("stopped; run the same command again to finish")
		return exitSignal + exitStatus(w.signal)
	} else if err != nil {
		return err
	}
	return w.sumUp(jobs)
}

// work runs the pool until the broker has no more, or a signal has stopped it.
func (w *workers) work(co *aio.Co, broker *queue.Broker) error {
	w.pool.Broker = broker
	defer w.console.Progress("")
	var failure error
	// Graceful's own error says only that it had to cancel the pool.
	_ = co.Graceful(w.grace, func(drain aio.Awaitable[os.Signal]) error {
		defer func() {
			if sig, err := drain.Result(); err == nil {
				w.signal, _ = sig.(syscall.Signal)
			}
		}()
		if !broker.UntilEmpty {
			w.console.Say("%s on the queue %q", plural(w.pool.Workers, "worker"), w.config.Name)
		}
		drain.OnDone(func() {
			broker.Close()
			if n := w.pool.Running(); n > 0 {
				w.console.Say("stopping: %v for %s to finish; signal again to stop now", w.grace, plural(n, "running job"))
			}
		})
		failure = co.Group(func(g *aio.Group) error {
			if w.console.Live() {
				g.Background(func(co *aio.Co) error { return w.showProgress(co, broker) }).Named("progress")
			}
			return w.pool.Run(co)
		})
		return nil
	})
	if w.signal != 0 && errors.Is(failure, aio.ErrTimeout) {
		return fmt.Errorf("stopped, but the broker did not confirm every job within %v; those return to the queue by themselves", worker.SettleBound)
	}
	return failure
}

func (w *workers) showProgress(co *aio.Co, broker *queue.Broker) error {
	began := time.Now()
	for range co.Every(200 * time.Millisecond) {
		left := "?"
		if n, err := broker.Left(co); err == nil {
			left = fmt.Sprint(n)
		}
		w.console.Progress(fmt.Sprintf("%v  %d done, %d failed, %d running, %s left",
			time.Since(began).Round(time.Second), w.ended[job.Done], w.ended[job.Failed], w.pool.Running(), left))
		w.console.Flush(co)
	}
	return nil
}
