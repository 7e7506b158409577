package queue

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

// put stores a result in place of j's revision. If another has come first, a success
// outranks a failure, and a failure outranks a hand-back.
func (q *Queue) put(co *aio.Co, patience time.Duration, j job.Job, r job.Result, out job.Output) error {
	size := len(out.Stdout.Data) + len(out.Stderr.Data)
	return send(co, q, patience, "storing a result", size, func(ctx context.Context) error {
		msg, err := q.encodeResult(j, r, out)
		if err != nil {
			return fatal{err}
		}
		if _, err = q.js.PublishMsg(ctx, msg, jetstream.WithExpectLastSequencePerSubject(j.Revision)); conflict(err) {
			var other record
			if other, err = q.lastResult(ctx, j); err != nil {
				return err
			}
			if current, err := q.current(ctx, j); err != nil || !current {
				return err
			}
			if !other.counts(j) || !other.outranks(r) {
				_, err = q.js.PublishMsg(ctx, msg, jetstream.WithExpectLastSequencePerSubject(other.sequence))
			}
		}
		if err == nil && r.State.Final() && !q.Shared() {
			q.store.Finished(j)
		}
		return err
	})
}

func (r record) outranks(ours job.Result) bool {
	if r.State == job.Failed && r.Reason == job.Cancelled {
		return !ours.State.Final() // its worker has the output to add
	}
	return r.State == job.Done || r.State == job.Failed && ours.State != job.Done
}

// Printed notes that the output of j's result is no longer owed.
func (q *Queue) Printed(co *aio.Co, j job.Job) error {
	j, out, err := q.Latest(co, j)
	if err != nil || !j.Last.Unprinted {
		return err
	}
	j.Last.Unprinted = false
	return q.put(co, briefly, j, j.Last, out)
}

// Cancel fails j, unless it has finished, and tells the workers to stop it. The result
// is stored first: a worker that has not read it has j on loan already, and so hears.
func (q *Queue) Cancel(co *aio.Co, j job.Job) error {
	j, out, err := q.Latest(co, j)
	if err != nil || j.Finished() {
		return err
	}
	r := job.Result{State: job.Failed, Reason: job.Cancelled, Failures: j.Last.Failures + 1}
	if err := q.put(co, briefly, j, r, out); err != nil {
		return err
	}
	return q.Stop(co, j.Key())
}
