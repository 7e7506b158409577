package main

import (
	"fmt"
	"slices"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/queue"
)

// A plan is what would make a batch in the queue consist of a file's jobs.
type plan struct {
	queue.Change
	kept     []job.Job // as they are stored
	owed     []job.Job // whose output is to be printed before they are forgotten
	moved    int       // jobs that are enqueued again only to take their line's turn
	reshells int       // failed jobs that are enqueued again for another shell
}

func (b *batch) plan(co *aio.Co, q *queue.Queue) (p plan, err error) {
	stored, err := q.List(co, b.name)
	if err != nil {
		return p, err
	}
	p.Batch, p.Withdraw = b.name, job.Without(stored, b.jobs)
	whole := q.Lost(b.name) == 0 && (!q.InDoubt() || len(job.Without(b.jobs, stored)) == 0)
	if len(stored) == 0 || b.fresh || b.again && whole && count(stored).left == 0 {
		p.Forget, p.Enqueue = len(stored) > 0, b.jobs
		if b.again {
			p.owed = slices.DeleteFunc(stored, job.Job.Settled)
		}
		return p, nil
	}
	if err := b.checkPlace(stored); err != nil {
		return p, err
	}
	p.Forget = len(p.Withdraw) == len(stored) // which is quicker
	known := job.ByID(stored)
	var latest uint64 // of the tickets of the unfinished jobs that are kept
	for _, j := range b.jobs {
		old := known[j.ID]
		if old == nil {
			p.Enqueue = append(p.Enqueue, j)
			continue
		}
		if j.Ticket = old.Ticket; !b.shellGiven() {
			j.Shell = old.Shell
		}
		switch last := old.Last; {
		case last.State == job.Failed && last.Reason != job.Cancelled && old.Shell != j.Shell:
			p.reshells++
		case last.State.Final():
			p.kept = append(p.kept, *old)
			continue
		case old.Shell != j.Shell || b.elsewhere(*old):
		// A new ticket would forget failures, and repeat a job that a worker has begun.
		case q.Hosted() && last.Failures == 0 && (len(p.Enqueue) > 0 || old.Ticket < latest):
			p.moved++
		default:
			p.kept, latest = append(p.kept, *old), max(latest, old.Ticket)
			continue
		}
		p.Enqueue = append(p.Enqueue, j)
	}
	return p, nil
}

func (b *batch) elsewhere(j job.Job) bool {
	return j.Place.Dir != "" && j.Place.In(b.place.Project) != b.place.Dir
}

// checkPlace refuses to take what was done in one directory as done in another. But a
// directory that a project has moved away from can only be replaced.
func (b *batch) checkPlace(stored []job.Job) error {
	for i, j := range stored {
		if i > 0 && j.Place == stored[i-1].Place || !b.elsewhere(j) {
			continue
		}
		if _, inside := job.Below(j.Place.Project, j.Place.Dir); inside || j.Place.Project == b.place.Project {
			return fmt.Errorf("%s was submitted from %s, where its jobs run; go there to resume it. To run it here, give --batch a name of its own, or --fresh",
				b.name, j.Place.In(b.place.Project))
		}
	}
	return nil
}
