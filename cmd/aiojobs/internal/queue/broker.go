package queue

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/worker"
)

// How long one fetch waits for a job. A fetch is seen through, since a job may be on its
// way, so this is also how late a stop can be noticed.
const (
	localPoll  = 20 * time.Millisecond
	sharedPoll = 500 * time.Millisecond
)

// replacementWait is how long an empty queue is not taken for finished after a withdrawal.
const replacementWait = 2 * time.Second

const consumerName = "workers"

// A Broker lends the jobs of a queue to the workers of one loop.
type Broker struct {
	// UntilEmpty makes Get end when every job is finished, instead of waiting for more.
	UntilEmpty bool

	q      *Queue
	scope  Scope
	lease  time.Duration
	poll   time.Duration
	idle   aiosync.Mutex // held by the one worker that waits at the server
	closed bool

	expecting time.Time // until when a submit may be between removing jobs and adding others

	loans   map[job.Key]*loan
	delayed map[job.Key]*loan // released to wait for a retry
	owed    []*loan           // whose release the server has not confirmed
}

// A Scope says which jobs the embedded queue lends. A shared one lends any.
type Scope struct {
	First uint64 // the ticket to start at
	Batch string // of those up to Mark, only this batch's; or all, if it is empty
	Mark  uint64
}

// Broker returns a broker for the queue.
func (q *Queue) Broker(co *aio.Co, scope Scope) (*Broker, error) {
	b := &Broker{q: q, poll: sharedPoll, loans: make(map[job.Key]*loan), delayed: make(map[job.Key]*loan)}
	if !q.Shared() {
		b.scope, b.poll = scope, localPoll
	}
	var err error
	b.lease, err = ask(co, q, briefly, "joining the queue", b.join)
	return b, err
}

// join makes the consumer if it is not there, and returns the queue's lease.
func (b *Broker) join(ctx context.Context) (time.Duration, error) {
	stream, err := b.q.js.Stream(ctx, b.q.streamName())
	if err != nil {
		return 0, err
	}
	if err := checkFormat(stream); err != nil {
		return 0, err
	}
	lease, err := time.ParseDuration(stream.CachedInfo().Config.Metadata[leaseKey])
	if err != nil {
		return 0, fatal{fmt.Errorf("the queue's lease: %w", err)}
	}
	config := jetstream.ConsumerConfig{
		Durable:       consumerName,
		FilterSubject: b.q.filter("", jobKind),
		AckWait:       lease,
		MaxDeliver:    -1, // it would count hand-backs too
		MaxAckPending: -1, // it would count jobs that wait for a retry too
	}
	if !b.q.Shared() {
		// No other process has a loan, so a consumer that starts from nothing offers
		// at once the jobs of one that was killed.
		config.Durable, config.Name, config.MemoryStorage = "", consumerName, true
		config.DeliverPolicy, config.OptStartSeq = jetstream.DeliverByStartSequencePolicy, max(b.scope.First, 1)
		config.InactiveThreshold = forever / 2
	}
	_, err = stream.CreateOrUpdateConsumer(ctx, config)
	return lease, err
}

// Close makes Get lend no more jobs.
func (b *Broker) Close() { b.closed = true }

// Get suspends until it has an unfinished job, and returns [io.EOF] after Close or,
// with UntilEmpty, when there will be no more.
//
// If cancelled, Get waits for the fetch in progress, and hands back any job that comes.
func (b *Broker) Get(co *aio.Co) (job.Job, error) {
	l, err := b.take(co, 0)
	if l == nil && err == nil {
		b.idle.Lock(co)
		defer b.idle.Unlock()
		for l == nil && err == nil {
			if l, err = b.take(co, b.poll); l == nil && err == nil {
				err = b.closeIfEmpty(co)
			}
		}
	}
	if err != nil {
		return job.Job{}, err
	}
	return l.job, nil
}

// take returns nil if no job to run comes within wait.
func (b *Broker) take(co *aio.Co, wait time.Duration) (*loan, error) {
	for {
		msg, err := insist(co, b, func(timeout time.Duration) (*nats.Msg, error) {
			if err := b.repay(co, timeout); err != nil {
				return nil, err
			}
			lease := b.lease
			return aio.Call(co, func(ctx context.Context) (*nats.Msg, error) { return b.fetch(ctx, wait, timeout, lease) })
		})
		if msg == nil || err != nil {
			return nil, err
		}
		m, _, err := unpack(msg)
		if err != nil {
			return nil, err
		}
		l := &loan{job: decodeJob(m), reply: msg.Reply}
		if running := b.loans[l.job.Key()]; running != nil {
			running.reply = l.reply // its lease ran out while the broker was away
			continue
		}
		delete(b.delayed, l.job.Key())
		b.loans[l.job.Key()] = l
		if due, err := b.due(co, l); due || err != nil {
			return l, err
		}
	}
}

// due reads a job's result, and releases the job unless it is to run now.
func (b *Broker) due(co *aio.Co, l *loan) (due bool, err error) {
	defer func() {
		if !due {
			worker.HandBack(co, b, l.job, time.Until(l.job.Last.RetryAt))
		}
	}()
	if s := b.scope; s.Batch != "" && l.job.Batch != s.Batch && l.job.Ticket <= s.Mark {
		l.dropped = true
		return false, nil
	}
	j := l.job
	last, err := insist(co, b, func(timeout time.Duration) (record, error) {
		return once(co, b.q, timeout, func(ctx context.Context) (record, error) { return b.q.lastResult(ctx, j) })
	})
	last.applyTo(&l.job)
	return err == nil && !b.closed && !l.dropped && !l.job.Finished() && time.Until(l.job.Last.RetryAt) <= 0, err
}

// insist tries until the broker answers, or b is closed. It joins the queue again if that
// has been made anew.
func insist[T any](co *aio.Co, b *Broker, try func(timeout time.Duration) (T, error)) (T, error) {
	failed := false
	return persist(co, b.q, forever, "fetching a job", func(timeout time.Duration) (v T, err error) {
		if b.closed {
			return v, fatal{io.EOF}
		}
		if failed {
			err = b.rejoin(co, timeout)
		}
		if err == nil {
			v, err = try(timeout)
		}
		failed = true
		switch gone := errors.Is(err, jetstream.ErrStreamNotFound); {
		case gone && b.UntilEmpty:
			err = fatal{fmt.Errorf("the queue %q has been removed from the server, with its jobs", b.q.cfg.Name)}
		case gone, errors.Is(err, jetstream.ErrConsumerNotFound):
			err = errQueueGone
		}
		return v, err
	})
}

var errQueueGone = errors.New("the queue is gone, until something is submitted")

func (b *Broker) rejoin(co *aio.Co, timeout time.Duration) error {
	lease, err := once(co, b.q, timeout, func(ctx context.Context) (time.Duration, error) {
		if _, err := b.left(ctx); !errors.Is(err, jetstream.ErrConsumerNotFound) {
			return 0, err
		}
		return b.join(ctx)
	})
	if err == nil && lease > 0 {
		b.lease = lease
	}
	return err
}

// fetch takes one job, and no more: any that it held in reserve would be stranded.
func (b *Broker) fetch(ctx context.Context, wait, timeout, lease time.Duration) (*nats.Msg, error) {
	p, err := b.q.pull(consumerName, pullRequest{Batch: 1, Expires: wait, NoWait: wait == 0})
	if err != nil {
		return nil, err
	}
	msg, err := p.next(ctx, wait+timeout)
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		msg, err = p.next(context.WithoutCancel(ctx), wait+minTimeout)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		go returnLate(p, lease)
	} else {
		p.close()
	}
	if err != nil && ctx.Err() != nil {
		err = ctx.Err() // a worker that is stopping has no use for a reason to retry
	}
	return msg, err
}

// returnLate hands back a job that comes after its fetch was given up.
func returnLate(p *pull, lease time.Duration) {
	defer p.close()
	if msg, _ := p.next(context.Background(), lease); msg != nil {
		_ = msg.Respond([]byte(nak)) // if this is lost too, the lease runs out
	}
}

func (b *Broker) closeIfEmpty(co *aio.Co) error {
	if !b.UntilEmpty {
		return nil
	}
	left, err := insist(co, b, func(timeout time.Duration) (int, error) { return b.Left(co, timeout) })
	if err == nil && left == 0 && time.Now().After(b.expecting) {
		b.Close()
	}
	return err
}

// Left asks once how many jobs are waiting or running, here or elsewhere.
func (b *Broker) Left(co *aio.Co, timeout time.Duration) (int, error) {
	return once(co, b.q, timeout, b.left)
}

func (b *Broker) left(ctx context.Context) (int, error) {
	now, err := b.q.js.Consumer(ctx, b.q.streamName(), consumerName)
	if err != nil {
		return 0, err
	}
	return int(now.CachedInfo().NumPending) + now.CachedInfo().NumAckPending, nil
}
