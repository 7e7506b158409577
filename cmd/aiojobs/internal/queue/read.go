package queue

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

type message = jetstream.RawStreamMsg

// List returns the jobs of a batch, or of all if batch is empty, oldest first.
func (q *Queue) List(co *aio.Co, batch string) ([]job.Job, error) { return q.ListAfter(co, batch, 0) }

// ListAfter is List for the jobs that were submitted after a [Queue.Mark].
func (q *Queue) ListAfter(co *aio.Co, batch string, mark uint64) ([]job.Job, error) {
	var jobs []job.Job
	index := make(map[string]int)
	err := q.scan(co, &scan{filter: q.filter(batch, jobKind), reached: mark, visit: func(m message) error {
		j := decodeJob(m)
		if n := len(jobs); n > 0 && jobs[n-1].Batch == j.Batch && jobs[n-1].Place == j.Place {
			j.Batch, j.Place = jobs[n-1].Batch, jobs[n-1].Place // to share their memory
		}
		if i, again := index[j.ID]; again {
			jobs[i] = j // it was submitted anew during the scan
		} else {
			index[j.ID], jobs = len(jobs), append(jobs, j)
		}
		return nil
	}})
	if err != nil || len(jobs) == 0 {
		return nil, err
	}
	err = q.scan(co, &scan{filter: q.filter(batch, resultKind), reached: mark, headersOnly: true, visit: func(m message) error {
		r, err := decodeResult(m)
		if i, known := index[idOf(m.Subject)]; known {
			r.applyTo(&jobs[i])
		}
		return err
	}})
	return jobs, err
}

// Mark returns a number that no ticket is above yet, and that every later one will be.
func (q *Queue) Mark(co *aio.Co) (uint64, error) {
	return ask(co, q, briefly, "reading the queue", func(ctx context.Context) (uint64, error) {
		// Not q.stream.Info, which writes to what other requests read.
		now, err := q.js.Stream(ctx, q.streamName())
		if err != nil {
			return 0, err
		}
		return now.CachedInfo().State.LastSeq, nil
	})
}

// Latest returns j with its latest result, and the stored output of that.
func (q *Queue) Latest(co *aio.Co, j job.Job) (job.Job, job.Output, error) {
	r, err := ask(co, q, briefly, "reading a result", func(ctx context.Context) (record, error) { return q.lastResult(ctx, j) })
	r.applyTo(&j)
	return j, r.output(), err
}

// lastResult returns the zero record if there is none.
func (q *Queue) lastResult(ctx context.Context, j job.Job) (record, error) {
	m, err := q.last(ctx, q.subject(j, resultKind))
	if m.Sequence == 0 {
		return record{}, err
	}
	return decodeResult(m)
}

// Current reports whether j is still in the queue, under its ticket.
func (q *Queue) Current(co *aio.Co, j job.Job) (bool, error) {
	return ask(co, q, briefly, "reading a job", func(ctx context.Context) (bool, error) { return q.current(ctx, j) })
}

func (q *Queue) current(ctx context.Context, j job.Job) (bool, error) {
	m, err := q.last(ctx, q.subject(j, jobKind))
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		err = nil
	}
	return m.Sequence == j.Ticket, err
}

// last asks the stream's leader, so it is never stale. It returns the zero message if
// none matches.
func (q *Queue) last(ctx context.Context, filter string) (message, error) {
	m, err := q.stream.GetLastMsgForSubject(ctx, filter)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return message{}, nil
	} else if err != nil {
		return message{}, err
	}
	return *m, nil
}

// A page is small enough for a slow link to take before the server gives up on it.
const (
	pageMessages = 500
	pageBytes    = 256 << 10
)

var errScanBroken = errors.New("the listing broke off")

// A scan visits the messages that match a filter, from after the sequence reached.
type scan struct {
	filter      string
	headersOnly bool
	reached     uint64
	visit       func(message) error
}

// scan goes on from where it was cut off, so it is patient for as long as it gets further.
func (q *Queue) scan(co *aio.Co, s *scan) error {
	for {
		done, err := converse(co, q, briefly, "listing the jobs", func(ctx context.Context, timeout time.Duration) (bool, error) {
			from := s.reached
			err := q.readOn(ctx, s, timeout)
			if err != nil && s.reached > from && !permanent(err) {
				return false, nil
			}
			return true, err
		})
		if done || err != nil {
			return err
		}
	}
}

// readOn may be served by a replica that lags, so it reads up to the message that the
// leader says is the last.
func (q *Queue) readOn(ctx context.Context, s *scan, timeout time.Duration) error {
	opening, cancel := q.within(ctx, timeout)
	defer cancel()
	last, err := q.last(opening, s.filter)
	if last.Sequence <= s.reached {
		return err
	}
	reader, err := q.stream.CreateConsumer(opening, jetstream.ConsumerConfig{
		FilterSubject: s.filter, HeadersOnly: s.headersOnly,
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: s.reached + 1,
		AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: maxTimeout,
	})
	if err != nil {
		return err
	}
	info := reader.CachedInfo()
	defer func() {
		ctx, cancel := context.WithTimeout(ctx, minTimeout)
		defer cancel()
		_ = q.stream.DeleteConsumer(ctx, info.Name) // or else it expires
	}()

	request := pullRequest{NoWait: true, MaxBytes: pageBytes, Batch: min(pageMessages, cmp.Or(info.Config.MaxRequestBatch, pageMessages))}
	var count uint64
	for s.reached < last.Sequence {
		p, err := q.pull(info.Name, request)
		if err != nil {
			return err
		}
		before := count
		err = s.readPage(ctx, p, timeout, &count, before+uint64(request.Batch), last.Sequence)
		p.close()
		switch {
		case err != nil:
			return err
		case count > before:
		case request.MaxBytes > 0:
			request.MaxBytes = 0 // the next message may be larger than a page
		default:
			return errScanBroken
		}
	}
	return nil
}

func (s *scan) readPage(ctx context.Context, p *pull, timeout time.Duration, count *uint64, maxCount, last uint64) error {
	for *count < maxCount && s.reached < last {
		msg, err := p.next(ctx, timeout)
		if msg == nil {
			return err
		}
		m, delivery, err := unpack(msg)
		if *count++; err != nil || delivery != *count {
			return errScanBroken
		}
		if err := s.visit(m); err != nil {
			return err
		}
		s.reached = m.Sequence
	}
	return nil
}
