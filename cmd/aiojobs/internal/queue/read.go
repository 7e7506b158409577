package queue

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

type message = jetstream.RawStreamMsg

// List returns the jobs of a batch, or of all if batch is empty, oldest first.
func (q *Queue) List(co *aio.Co, batch string) ([]job.Job, error) {
	return ask(co, q, briefly, "listing the jobs", func(ctx context.Context) ([]job.Job, error) {
		var jobs []job.Job
		index := make(map[string]int)
		err := q.scan(ctx, q.filter(batch, jobKind), false, func(m message) error {
			j := decodeJob(m)
			if i, again := index[j.ID]; again {
				jobs[i] = j // it was submitted anew during the scan
			} else {
				index[j.ID], jobs = len(jobs), append(jobs, j)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		err = q.scan(ctx, q.filter(batch, resultKind), true, func(m message) error {
			r, err := decodeResult(m)
			if i, known := index[idOf(m.Subject)]; known {
				r.applyTo(&jobs[i])
			}
			return err
		})
		return jobs, err
	})
}

// Output returns the stored output of the latest attempt at j.
func (q *Queue) Output(co *aio.Co, j job.Job) (job.Output, error) {
	r, err := ask(co, q, briefly, "reading the output", func(ctx context.Context) (record, error) { return q.lastResult(ctx, j) })
	return r.output(), err
}

// lastResult asks the stream's leader, so it is never stale. It returns the zero
// record if there is none.
func (q *Queue) lastResult(ctx context.Context, j job.Job) (record, error) {
	m, err := q.stream.GetLastMsgForSubject(ctx, q.subject(j, resultKind))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return record{}, nil
	} else if err != nil {
		return record{}, err
	}
	return decodeResult(*m)
}

// scanBatch keeps the longest lines below what a server buffers for one client.
const scanBatch = 500

var errScanBroken = errors.New("the listing broke off")

// scan visits the messages that match filter. It may be served by a replica that
// lags, so it reads on to the message that the leader says is the last.
func (q *Queue) scan(ctx context.Context, filter string, headersOnly bool, visit func(message) error) error {
	last, err := q.stream.GetLastMsgForSubject(ctx, filter)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	reader, err := q.stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		FilterSubject: filter, HeadersOnly: headersOnly,
		AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: 10 * time.Second,
	})
	if err != nil {
		return err
	}
	defer func() { _ = q.stream.DeleteConsumer(ctx, reader.CachedInfo().Name) }() // or else it expires

	var count, reached uint64
	for reached < last.Sequence && ctx.Err() == nil {
		batch, err := reader.FetchNoWait(scanBatch)
		if err != nil {
			return err
		}
		before := count
		for msg := range batch.Messages() {
			m, delivery, err := unpack(msg)
			if count++; err != nil || delivery != count {
				return errScanBroken
			}
			if err := visit(m); err != nil {
				return err
			}
			reached = m.Sequence
		}
		if count == before {
			return errScanBroken
		}
	}
	return ctx.Err()
}

// unpack also returns how many deliveries the consumer has made, this one included.
func unpack(msg jetstream.Msg) (m message, delivery uint64, err error) {
	meta, err := msg.Metadata()
	if err != nil {
		return m, 0, err
	}
	return message{Subject: msg.Subject(), Sequence: meta.Sequence.Stream, Header: msg.Headers(), Data: msg.Data()}, meta.Sequence.Consumer, nil
}
