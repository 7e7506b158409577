package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/console"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/queue"
	"github.com/aio-go/aio/cmd/aiojobs/internal/worker"
)

func closeAfterPrinting(c *console.Console, a *worker.Attempt) {
	if a.Shown == nil || a.Shown.IsSet() {
		a.Close()
		return
	}
	c.Print(func(io.Writer) error {
		a.Close()
		return nil
	})
}

// unprintable returns the jobs whose output is owed and was too large to store.
func unprintable(co *aio.Co, q *queue.Queue, jobs []job.Job) (cut []job.Job, err error) {
	for _, j := range jobs {
		if j.Last.Unprinted {
			if _, out, err := q.Latest(co, j); err != nil {
				return nil, err
			} else if !out.Whole() {
				cut = append(cut, j)
			}
		}
	}
	return cut, nil
}

// rerunUnprintable puts the unprintable jobs back in the queue, and reports whether there were any.
func (w *workers) rerunUnprintable(co *aio.Co, q *queue.Queue, jobs []job.Job) (bool, error) {
	again, err := unprintable(co, q, jobs)
	if err != nil {
		return false, err
	}
	if len(again) > 0 {
		w.console.Say("running %s again, whose output was neither printed nor stored whole", plural(len(again), "job"))
	}
	return len(again) > 0, q.Enqueue(co, again)
}

// Show prints the output of an attempt, if it is its turn. The standard output of one that
// will be repeated is left out, so that what a pipe receives has each job in it once.
func (w *workers) Show(co *aio.Co, a *worker.Attempt) {
	if w.halt && a.Result.State == job.Failed && !w.halted {
		w.halted = true
		w.broker.Close()
	}
	if a.Shown == nil {
		if w.keepOrder && w.lineup.byID[a.Job.ID] == nil {
			w.lineup.addRunning(w.pool.Running())
		}
		var stdout io.Reader = strings.NewReader("")
		if a.Result.State.Final() {
			if w.lineup.early(a.Job) {
				return
			}
			stdout = a.Stdout.Reader()
		}
		a.Shown = w.console.Output(stdout, a.Stderr.Reader())
	}
	a.Shown.Wait(co)
	a.Result.Unprinted = false
}

// Report counts an attempt, and says how it ended.
func (w *workers) Report(a *worker.Attempt) {
	w.ended[a.Result.State]++
	if !w.quiet || !a.Recorded || a.Result.State != job.Done {
		w.console.Log(describe(a))
	}
	if !a.Recorded || !a.Result.State.Final() || !w.lineup.end(a) {
		closeAfterPrinting(w.console, a)
	}
}

func describe(a *worker.Attempt) string {
	r := a.Result
	note := r.Reason
	switch {
	case !a.Recorded:
		r.State, note = job.Pending, cmp.Or(note, "succeeded")+"; the broker has not confirmed it, so it may run again"
	case r.State == job.Retrying:
		note += fmt.Sprint("; again in ", a.Delay)
	}
	if note != "" {
		note = "  [" + note + "]"
	}
	return fmt.Sprintf("%-8s %s %8v  %s%s", r.State, a.Job.ShortID(), r.Took(), console.Shorten(a.Job.Command, 100), note)
}
