package queue

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

// How long one fetch waits for a job. A fetch is never cancelled, since that would
// strand a job that is on its way, so this is also how late a stop can be noticed.
const (
	localPoll  = 20 * time.Millisecond
	sharedPoll = 500 * time.Millisecond
)

// A Broker lends the jobs of a queue to the workers of one loop.
type Broker struct {
	// UntilEmpty makes Get end when every job is finished, instead of waiting for more.
	UntilEmpty bool

	q        *Queue
	consumer jetstream.Consumer
	lease    time.Duration
	poll     time.Duration
	loans    map[uint64]loan // by ticket
	idle     aiosync.Mutex   // held by the one worker that waits at the server
	closed   bool
}

type loan struct {
	job    job.Job
	reply  string // where the server takes acknowledgements
	result uint64 // the sequence of the job's result when it was lent
}

// Broker returns a broker for the queue. On a shared queue it lends any job. The
// embedded one lends those of batch, or of all if that is empty, from ticket first on.
func (q *Queue) Broker(co *aio.Co, batch string, first uint64) (*Broker, error) {
	b := &Broker{q: q, poll: sharedPoll, loans: make(map[uint64]loan)}
	var err error
	if b.lease, err = time.ParseDuration(q.stream.CachedInfo().Config.Metadata[leaseKey]); err != nil {
		return nil, fmt.Errorf("the queue's lease: %w", err)
	}
	config := jetstream.ConsumerConfig{
		Durable:       "workers",
		FilterSubject: q.filter("", jobKind),
		AckWait:       b.lease,
		MaxDeliver:    -1, // it would count hand-backs too
		MaxAckPending: -1, // it would count jobs that wait for a retry too
	}
	if !q.Shared() {
		// No other process has a loan, so a consumer that starts from nothing offers
		// at once the jobs of one that was killed.
		b.poll = localPoll
		config.Durable, config.FilterSubject, config.MemoryStorage = "", q.filter(batch, jobKind), true
		config.DeliverPolicy, config.OptStartSeq = jetstream.DeliverByStartSequencePolicy, max(first, 1)
		config.InactiveThreshold = forever / 2
	}
	b.consumer, err = ask(co, q, briefly, "joining the queue", func(ctx context.Context) (jetstream.Consumer, error) {
		return q.stream.CreateOrUpdateConsumer(ctx, config)
	})
	return b, err
}

// Close makes Get lend no more jobs.
func (b *Broker) Close() { b.closed = true }

// Get suspends until it has an unfinished job, and returns [io.EOF] after Close or,
// with UntilEmpty, when there will be no more.
//
// If cancelled, Get waits for the fetch in progress, and returns the job if one comes.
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
		l, err := persist(co, b.q, forever, "fetching a job", func() (*loan, error) {
			if b.closed {
				return nil, fatal{io.EOF}
			}
			return aio.Call(co, func(ctx context.Context) (*loan, error) { return b.fetch(ctx, wait) })
		})
		if l == nil || err != nil {
			return nil, err
		}
		if _, running := b.loans[l.job.Ticket]; running {
			continue // its lease ran out while the broker was away
		}
		b.loans[l.job.Ticket] = *l
		if !b.closed && !l.job.Last.State.Final() {
			return l, nil
		}
		_ = co.Cleanup(2*requestTimeout, func() error { // Release reports its own failure
			b.Release(co, l.job, l.job.Last.State, 0)
			return nil
		})
	}
}

// fetch takes one job, and no more: any that it held in reserve would be stranded.
func (b *Broker) fetch(ctx context.Context, wait time.Duration) (l *loan, err error) {
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = ctx.Err() // a worker that is stopping has no use for a reason to retry
		}
	}()
	var batch jetstream.MessageBatch
	if wait > 0 {
		batch, err = b.consumer.Fetch(1, jetstream.FetchMaxWait(wait))
	} else {
		batch, err = b.consumer.FetchNoWait(1)
	}
	if err != nil {
		return nil, err
	}
	msg, ok := <-batch.Messages()
	if !ok {
		return nil, batch.Error()
	}
	m, _, err := unpack(msg)
	if err != nil {
		return nil, err
	}
	l = &loan{job: decodeJob(m), reply: msg.Reply()}
	last, err := b.q.lastResult(context.WithoutCancel(ctx), l.job)
	if err != nil {
		_ = msg.Nak() // if this is lost too, the lease runs out
		return nil, err
	}
	l.result = last.sequence
	last.applyTo(&l.job)
	return l, nil
}

// closeIfEmpty is also what notices a frozen broker, to which a fetch just gets no job.
func (b *Broker) closeIfEmpty(co *aio.Co) error {
	left, err := persist(co, b.q, forever, "fetching a job", func() (int, error) {
		if b.closed {
			return 0, fatal{io.EOF}
		}
		return b.Left(co)
	})
	if err == nil && left == 0 && b.UntilEmpty {
		b.Close()
	}
	return err
}

// Left asks once how many jobs are waiting or running, here or elsewhere.
func (b *Broker) Left(co *aio.Co) (int, error) {
	return aio.CallOrAbandon(co, func(ctx context.Context) (int, error) {
		// Not b.consumer.Info, which writes to what the fetches read.
		known := b.consumer.CachedInfo()
		now, err := b.q.js.Consumer(ctx, known.Stream, known.Name)
		if err != nil {
			return 0, err
		}
		return int(now.CachedInfo().NumPending) + now.CachedInfo().NumAckPending, nil
	}, func(int, error) {})
}

// KeepAlive renews the lease of j until it is cancelled.
func (b *Broker) KeepAlive(co *aio.Co, j job.Job) {
	reply := b.loans[j.Ticket].reply
	for range co.Every(b.lease / 4) {
		// A beat that fails is made up for by the next.
		_, _ = aio.CallOrAbandon(co, func(context.Context) (struct{}, error) {
			return struct{}{}, b.q.conn.Publish(reply, []byte("+WPI"))
		}, func(struct{}, error) {})
	}
}

// Record suspends until the result is stored, however long the broker is away. If
// the job has run twice, a success outranks a failure, and that a hand-back.
func (b *Broker) Record(co *aio.Co, j job.Job, r job.Result, out job.Output) error {
	expected := b.loans[j.Ticket].result
	return tell(co, b.q, forever, "storing a result", func(ctx context.Context) error {
		msg, err := b.q.encodeResult(j, r, out)
		if err != nil {
			return fatal{err}
		}
		if _, err = b.q.js.PublishMsg(ctx, msg, jetstream.WithExpectLastSequencePerSubject(expected)); !conflict(err) {
			return err
		}
		other, err := b.q.lastResult(ctx, j)
		if err != nil || other.outranks(j, r) {
			return err
		}
		_, err = b.q.js.PublishMsg(ctx, msg, jetstream.WithExpectLastSequencePerSubject(other.sequence))
		return err
	})
}

func (r record) outranks(j job.Job, ours job.Result) bool {
	if r.Ticket != j.Ticket {
		return r.Ticket > j.Ticket
	}
	return r.State == job.Done || r.State == job.Failed && ours.State != job.Done
}

// Release acknowledges j if state is final, and otherwise has it offered again after
// delay. It waits briefly for a remote server to confirm that; failing that, the lease
// runs out, and the job's result decides whether it runs again.
func (b *Broker) Release(co *aio.Co, j job.Job, state job.State, delay time.Duration) {
	reply := b.loans[j.Ticket].reply
	delete(b.loans, j.Ticket) // first, since the job may be back before the confirmation
	body := "-NAK"
	if state.Final() {
		body = "+ACK"
	} else if delay > 0 {
		body = fmt.Sprintf(`-NAK {"delay":%d}`, delay)
	}
	if !b.q.Shared() {
		_ = b.q.conn.Publish(reply, []byte(body)) // inside the process it is neither lost nor held up
		return
	}
	// Not the client's Nak, which reports success without hearing from the server.
	err := co.Timeout(requestTimeout, func() error {
		return tell(co, b.q, forever, "releasing a job", func(ctx context.Context) error {
			_, err := b.q.conn.RequestWithContext(ctx, reply, []byte(body))
			return err
		})
	})
	if err != nil && !state.Final() {
		b.q.cfg.Warn("could not hand job %s back (%v); it returns to the queue within %v", j.ShortID(), explain(err), b.lease)
	}
}
