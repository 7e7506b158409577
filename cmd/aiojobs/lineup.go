package main

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/cmd/aiojobs/internal/console"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/queue"
	"github.com/aio-go/aio/cmd/aiojobs/internal/worker"
)

// A lineup is the jobs whose output is to be printed in turn: those that an earlier run
// could not print and, with --keep-order, all the rest. Until a job's turn, its stored
// result says that its output is owed, so no stop or kill can lose it.
type lineup struct {
	console *console.Console
	q       *queue.Queue

	turns  []*turn
	byID   map[string]*turn
	closed bool
	moved  aiosync.Event
}

type turn struct {
	job     job.Job
	ended   bool
	attempt *worker.Attempt // if the queue holds only the end of its output
}

func (l *lineup) add(j job.Job) {
	if l.byID == nil {
		l.byID = make(map[string]*turn)
	}
	if l.byID[j.ID] == nil {
		t := &turn{job: j, ended: j.Finished()}
		l.turns, l.byID[j.ID] = append(l.turns, t), t
	}
}

// addRunning takes in the jobs that were submitted during the run, in their order.
func (l *lineup) addRunning(attempts []*worker.Attempt) {
	slices.SortFunc(attempts, func(a, b *worker.Attempt) int { return cmp.Compare(a.Job.Ticket, b.Job.Ticket) })
	for _, a := range attempts {
		if !a.Recorded {
			l.add(a.Job)
		}
	}
}

func (l *lineup) announce(owed int) {
	if owed > 0 {
		l.console.Say("printing the output of %s that an earlier run did not print", plural(owed, "job"))
	}
}

// early reports whether another job's output must be printed before j's.
func (l *lineup) early(j job.Job) bool { return l.byID[j.ID] != nil && l.turns[0].job.ID != j.ID }

// end takes note of a final result, and reports whether it keeps the attempt.
func (l *lineup) end(a *worker.Attempt) (kept bool) {
	t := l.byID[a.Job.ID]
	if t == nil {
		return false
	}
	t.job, t.ended = a.Job, true
	t.job.Last = a.Result
	if kept = a.Result.Unprinted && !l.q.Holds(a.Job, a.Result, a.Output()); kept {
		a.Stdout.Shelve()
		a.Stderr.Shelve()
		t.attempt = a
	}
	l.advance()
	l.moved.Set()
	return kept
}

// advance passes the jobs that owe nothing.
func (l *lineup) advance() {
	for len(l.turns) > 0 && l.turns[0].ended && !l.turns[0].job.Last.Unprinted {
		delete(l.byID, l.turns[0].job.ID)
		l.turns = l.turns[1:]
	}
}

// close says that no more jobs will end. With skip, those that have not ended no longer
// hold up the others.
func (l *lineup) close(skip bool) {
	if skip {
		l.turns = slices.DeleteFunc(l.turns, func(t *turn) bool { return !t.ended })
	}
	l.closed = true
	l.moved.Set()
}

// serve prints each output at its turn, until the lineup is closed.
func (l *lineup) serve(co *aio.Co) error {
	for {
		if err := l.catchUp(co); err != nil || l.closed {
			return err
		}
		l.moved.Clear()
		l.moved.Wait(co)
	}
}

// catchUp prints the outputs whose turn it is.
func (l *lineup) catchUp(co *aio.Co) error {
	for l.advance(); len(l.turns) > 0 && l.turns[0].ended; l.advance() {
		t := l.turns[0]
		if err := l.print(co, t); err != nil {
			return err
		}
		t.job.Last.Unprinted = false
	}
	return nil
}

func (l *lineup) print(co *aio.Co, t *turn) error {
	var written *aiosync.Event
	if a := t.attempt; a != nil {
		written = l.console.Output(a.Stdout.Reader(), a.Stderr.Reader())
		a.Shown = written
		closeAfterPrinting(l.console, a)
	} else {
		j, out, err := l.q.Latest(co, t.job)
		if err != nil || !j.Last.Unprinted {
			return err
		}
		written = l.console.Output(bytes.NewReader(out.Stdout.Data), bytes.NewReader(out.Stderr.Data))
	}
	return co.Finally(func() error {
		written.Wait(co)
		return l.q.Printed(co, t.job)
	}, worker.SettleBound, func(outcome error) error {
		if outcome != nil && co.Timeout(worker.ShowBound, func() error { written.Wait(co); return nil }) == nil {
			_ = l.q.Printed(co, t.job) // or else the next run prints it again
		}
		return nil
	})
}
