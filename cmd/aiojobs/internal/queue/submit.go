package queue

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

// window is how many jobs are on their way to the broker at once.
const window = 500

// Changes says what Submit did.
type Changes struct{ Added, Withdrawn int }

// Submit makes a batch consist of jobs. It adds those that are missing, and withdraws
// the others unless they are done. Each step stands alone, so whatever cuts Submit
// short, calling it again completes it.
func (q *Queue) Submit(co *aio.Co, batch string, jobs []job.Job) (Changes, error) {
	stored, err := q.List(co, batch)
	if err != nil {
		return Changes{}, err
	}
	var changes Changes
	for _, j := range job.Without(stored, jobs) {
		if j.Last.State != job.Done {
			if err := q.purge(co, q.subject(j, "*")); err != nil {
				return changes, err
			}
			changes.Withdrawn++
		}
	}
	missing := job.Without(jobs, stored)
	changes.Added = len(missing)
	return changes, q.Enqueue(co, missing)
}

// Enqueue gives each job a new ticket, which makes it pending. It skips a job whose
// ticket has changed since it was listed, so no two callers enqueue it twice. No
// job may be in jobs twice.
func (q *Queue) Enqueue(co *aio.Co, jobs []job.Job) error {
	publish := q.publishTogether
	if q.Shared() {
		publish = q.publishEach
	}
	for jobs := range slices.Chunk(jobs, window) {
		err := tell(co, q, briefly, "storing the jobs", func(ctx context.Context) error { return publish(ctx, jobs) })
		if err != nil {
			return err
		}
	}
	return nil
}

// publishTogether stores all of jobs or none, with one sync of the disk instead of one
// for each. It is for a queue with no other writer, where a conflict can only mean
// that an earlier try got through.
func (q *Queue) publishTogether(ctx context.Context, jobs []job.Job) (err error) {
	ctx, cancel := context.WithTimeout(ctx, briefly)
	defer cancel()
	id := rand.Text()
	for i, j := range jobs {
		msg := q.encodeJob(j)
		msg.Header.Set(jetstream.ExpectedLastSubjSeqHeader, fmt.Sprint(j.Ticket))
		msg.Header.Set(server.JSBatchId, id)
		msg.Header.Set(server.JSBatchSeq, fmt.Sprint(i+1))
		if i < len(jobs)-1 {
			err = q.conn.PublishMsg(msg)
		} else {
			msg.Header.Set(server.JSBatchCommit, "1")
			_, err = q.js.PublishMsg(ctx, msg)
		}
		if err != nil && !conflict(err) {
			return err
		}
	}
	return nil
}

func (q *Queue) publishEach(ctx context.Context, jobs []job.Job) (err error) {
	acks := make([]jetstream.PubAckFuture, len(jobs))
	for i, j := range jobs {
		if acks[i], err = q.js.PublishMsgAsync(q.encodeJob(j), jetstream.WithExpectLastSequencePerSubject(j.Ticket)); err != nil {
			return err
		}
	}
	for _, ack := range acks {
		select {
		case <-ack.Ok():
		case err := <-ack.Err():
			if !conflict(err) {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Forget removes a batch, with its results.
func (q *Queue) Forget(co *aio.Co, batch string) error { return q.purge(co, q.filter(batch, "*")) }

func (q *Queue) purge(co *aio.Co, filter string) error {
	return tell(co, q, briefly, "removing jobs", func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, briefly)
		defer cancel()
		return q.stream.Purge(ctx, jetstream.WithPurgeSubject(filter))
	})
}
