package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

// What a worker can tell the consumer of a job.
const (
	ack       = "+ACK"
	nak       = "-NAK"
	heartbeat = "+WPI"
)

// A loan is a job that the consumer has delivered.
type loan struct {
	job     job.Job
	reply   string // where the server takes word of it
	verdict string // the word that ends it

	dropped bool // it is not to be offered again, whatever its result here

	// It has left the queue. If that has been made anew, reply now stands for another job.
	gone bool
}

// KeepAlive renews the lease of j until it is cancelled.
func (b *Broker) KeepAlive(co *aio.Co, j job.Job) {
	l := b.loans[j.Key()]
	for range co.Every(b.lease / 4) {
		reply := l.reply
		// A beat that fails is made up for by the next.
		_, _ = once(co, b.q, minTimeout, func(context.Context) (struct{}, error) {
			return struct{}{}, b.q.conn.Publish(reply, []byte(heartbeat))
		})
	}
}

// Record suspends until the result is stored, however long the broker is away.
func (b *Broker) Record(co *aio.Co, j job.Job, r job.Result, out job.Output) error {
	if b.q.Shared() {
		current, err := ask(co, b.q, forever, "storing a result", func(ctx context.Context) (bool, error) { return b.q.current(ctx, j) })
		if b.loans[j.Key()].gone = err == nil && !current; !current {
			return err
		}
	}
	return b.q.put(co, forever, j, r, out)
}

// Release acknowledges j if state is final, and otherwise has it offered again after
// delay. It waits briefly for a remote server to confirm that; failing that, the next
// fetch tries again.
func (b *Broker) Release(co *aio.Co, j job.Job, state job.State, delay time.Duration) {
	l := b.loans[j.Key()]
	delete(b.loans, j.Key()) // first, since the job may be back before the confirmation
	switch {
	case l.gone:
		return
	case state.Final() || l.dropped:
		l.verdict = ack
	case delay > 0:
		l.verdict = fmt.Sprintf(`%s {"delay":%d}`, nak, delay)
		if state == job.Retrying && len(b.delayed) < maxDelayed {
			b.delayed[j.Key()] = l
		}
	default:
		l.verdict = nak
	}
	if !b.q.Shared() {
		_ = b.q.conn.Publish(l.reply, []byte(l.verdict)) // inside the process it is neither lost nor held up
		return
	}
	// A request's own timeout stretches on a slow link, and a worker's bound does not.
	if err := co.Timeout(minTimeout, func() error { return b.confirm(co, l) }); err != nil {
		b.owed = append(b.owed, l)
		if b.closed && !state.Final() {
			b.q.cfg.Warn("could not hand job %s back (%v); it returns to the queue within %v", j.ShortID(), b.q.explain(err), b.lease)
		}
	}
}

// maxDelayed bounds what a worker keeps of retries that other workers may have taken.
const maxDelayed = 100_000

// confirm does not use the client's Nak, which reports success without hearing from the server.
func (b *Broker) confirm(co *aio.Co, l *loan) error {
	reply, verdict := l.reply, l.verdict
	_, err := once(co, b.q, minTimeout, func(ctx context.Context) (*nats.Msg, error) {
		return b.q.conn.RequestWithContext(ctx, reply, []byte(verdict))
	})
	return err
}

// repay sends the verdicts that are owed, so that no job waits for its lease to run out.
func (b *Broker) repay(co *aio.Co, timeout time.Duration) error {
	for len(b.owed) > 0 {
		l := b.owed[0]
		b.owed = b.owed[1:]
		if l.verdict != ack && b.loans[l.job.Key()] != nil {
			continue // it did get through, and the job is back
		}
		j := l.job
		current, err := once(co, b.q, timeout, func(ctx context.Context) (bool, error) { return b.q.current(ctx, j) })
		// A server that has restarted ignores word of a delivery that it has forgotten.
		if current {
			if err = b.confirm(co, l); errors.Is(err, context.DeadlineExceeded) {
				continue
			}
		}
		if err != nil {
			b.owed = append(b.owed, l)
			return err
		}
	}
	return nil
}

// drop keeps a job that has been cancelled from starting, or from being waited for.
func (b *Broker) drop(key job.Key) {
	if l := b.loans[key]; l != nil {
		l.dropped = true
	} else if l := b.delayed[key]; l != nil {
		delete(b.delayed, key)
		l.verdict, b.owed = ack, append(b.owed, l)
	}
}
