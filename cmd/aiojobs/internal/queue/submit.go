package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

// window is how many jobs are on their way to the broker at once.
const window = 500

// A Change is what is to be done to a batch.
type Change struct {
	Batch    string
	Forget   bool      // everything in it first, with the results
	Withdraw []job.Job // or else these, as they were listed
	Enqueue  []job.Job
}

// Apply makes a change, and calls removed before it adds any job. Each step stands alone,
// so whatever cuts Apply short, submitting the file again completes it.
func (q *Queue) Apply(co *aio.Co, c Change, removed func() error) error {
	for _, j := range c.Enqueue {
		if q.Shared() && q.room(q.encodeJob(j)) < 0 {
			return fmt.Errorf("the job %.40q is too long for the server, whose max_payload is %d bytes; put the command in a script", j.Command, q.conn.MaxPayload())
		}
	}
	if slices.ContainsFunc(c.Enqueue, func(j job.Job) bool { return j.Shell != "" }) {
		if err := q.admitShells(co); err != nil {
			return err
		}
	}
	if (c.Forget || len(c.Withdraw) > 0) && len(c.Enqueue) > 0 && !q.Hosted() {
		if err := q.Recall(co, job.Key{}); err != nil { // so that no run ends in between
			return err
		}
	}
	var err error
	if c.Forget {
		err = q.forget(co, c.Batch)
	} else {
		err = q.withdraw(co, c.Withdraw)
	}
	if err != nil {
		return err
	}
	if err := removed(); err != nil {
		return err
	}
	if err := q.Enqueue(co, c.Enqueue); err != nil {
		return err
	}
	if q.Shared() {
		return nil
	}
	delete(q.lost, c.Batch)
	return co.Call(func(context.Context) error {
		q.store.Repaired(c.Batch)
		return q.store.DropDoubt()
	})
}

// Enqueue gives each job a new ticket, which makes it pending. It skips a job whose
// ticket has changed since it was listed, so no two callers enqueue it twice. No
// job may be in jobs twice.
func (q *Queue) Enqueue(co *aio.Co, jobs []job.Job) error {
	for len(jobs) > 0 {
		n, size := 0, 0
		for ; n < min(len(jobs), window) && size < pageBytes; n++ {
			size += len(jobs[n].Command) + headroom
		}
		some := jobs[:n]
		err := send(co, q, briefly, "storing the jobs", size, func(ctx context.Context) error {
			if q.Shared() {
				_, err := q.publishEach(ctx, some)
				return err
			}
			stored, err := q.publishTogether(ctx, some)
			if conflict(err) {
				stored, err = q.publishEach(ctx, some)
			}
			q.store.Stored(stored)
			return err
		})
		if err != nil {
			return err
		}
		jobs = jobs[n:]
	}
	return nil
}

// publishTogether stores all of jobs or none, with one sync of the disk instead of one
// for each. It returns them with their new tickets.
func (q *Queue) publishTogether(ctx context.Context, jobs []job.Job) ([]job.Job, error) {
	id := rand.Text()
	encode := func(i int) *nats.Msg {
		msg := q.encodeJob(jobs[i])
		msg.Header.Set(jetstream.ExpectedLastSubjSeqHeader, fmt.Sprint(jobs[i].Ticket))
		msg.Header.Set(server.JSBatchId, id)
		msg.Header.Set(server.JSBatchSeq, fmt.Sprint(i+1))
		return msg
	}
	last := len(jobs) - 1
	for i := range last {
		if err := q.conn.PublishMsg(encode(i)); err != nil {
			return nil, err
		}
	}
	commit := encode(last)
	commit.Header.Set(server.JSBatchCommit, "1")
	ack, err := q.js.PublishMsg(ctx, commit)
	if err != nil {
		return nil, err
	}
	stored := slices.Clone(jobs)
	for i := range stored {
		stored[i].Ticket = ack.Sequence - uint64(last-i)
	}
	return stored, nil
}

func (q *Queue) publishEach(ctx context.Context, jobs []job.Job) (stored []job.Job, err error) {
	acks := make([]jetstream.PubAckFuture, len(jobs))
	for i, j := range jobs {
		if acks[i], err = q.js.PublishMsgAsync(q.encodeJob(j), jetstream.WithExpectLastSequencePerSubject(j.Ticket)); err != nil {
			return nil, err
		}
	}
	for i, j := range jobs {
		select {
		case ack := <-acks[i].Ok():
			j.Ticket = ack.Sequence
			stored = append(stored, j)
		case err := <-acks[i].Err():
			if !conflict(err) {
				return stored, err
			}
		case <-ctx.Done():
			return stored, ctx.Err()
		}
	}
	return stored, nil
}

// forget removes a batch at one stroke.
func (q *Queue) forget(co *aio.Co, batch string) error {
	mark, err := q.Mark(co)
	if err != nil {
		return err
	}
	return tell(co, q, briefly, "removing jobs", func(ctx context.Context) error {
		if !q.Shared() {
			if err := q.store.Forgetting(batch, mark); err != nil {
				return fatal{err}
			}
		}
		return q.stream.Purge(ctx, jetstream.WithPurgeSubject(q.filter(batch, "*")))
	})
}

// withdraw removes jobs by their sequences, since a purge searches the whole stream. A
// job goes before its result, or it would look unfinished.
func (q *Queue) withdraw(co *aio.Co, jobs []job.Job) error {
	var noted *nats.Conn // a new host may have rewritten the receipts
	for i, j := range jobs {
		err := tell(co, q, briefly, "removing jobs", func(ctx context.Context) error {
			if !q.Shared() && noted != q.conn {
				if err := q.store.Withdrawing(jobs[i:]); err != nil {
					return fatal{err}
				}
				noted = q.conn
			}
			if err := q.delete(ctx, j.Ticket); err != nil || j.Revision == 0 {
				return err
			}
			return q.delete(ctx, j.Revision)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// delete takes a message that has gone already for success.
func (q *Queue) delete(ctx context.Context, sequence uint64) error {
	err := q.stream.DeleteMsg(ctx, sequence)
	if !errors.Is(err, jetstream.ErrMsgDeleteUnsuccessful) {
		return err
	}
	// The client passes on the server's reason only as text.
	if _, lookErr := q.stream.GetMsg(ctx, sequence); errors.Is(lookErr, jetstream.ErrMsgNotFound) {
		return nil
	}
	return err
}
