package queue

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/worker"
)

// This file is what workers are asked about their running jobs. None of it is stored, so
// it costs a job nothing, and a dead worker leaves nothing stale. The subjects are under
// those that a user of the queue may publish to, and no queue can be named "~".
const livePrefix = "aiojobs.~."

func (q *Queue) liveSubject(name string) string { return livePrefix + q.cfg.Name + "." + name }

const (
	rollCall = "running" // each worker answers with a Live for each job, and then with nothing
	stopCall = "stop"    // the body is a job's key

	// The body is the key of a job that has left the queue. Others may be about to replace it.
	withdrawCall = "withdraw"
)

// rollCallWait is how long the workers of a shared queue have to answer, beyond a round trip.
const rollCallWait = 300 * time.Millisecond

// A Live is a running attempt.
type Live struct {
	job.Key
	Host    string    `json:"host"`
	Started time.Time `json:"started"`
	Address string    `json:"address"` // where its worker takes a readRequest
	Written [2]int64  `json:"written"` // to standard output and standard error
}

// A readRequest is answered with the bytes, or with endedHeader.
type readRequest struct {
	Live
	Stream int   `json:"stream"`
	Offset int64 `json:"offset"`
}

const endedHeader = "Aiojobs-Ended"

// A Listener gets the calls to a broker's workers, for as long as the queue is open.
type Listener struct {
	broker  *Broker
	address string
	calls   chan *nats.Msg
}

// Listen must come before the first [Broker.Get], or a cancellation could be missed.
func (b *Broker) Listen(co *aio.Co) (*Listener, error) {
	q, address := b.q, b.q.liveSubject(rand.Text())
	calls := make(chan *nats.Msg, 1<<14)
	for _, subject := range []string{q.liveSubject(rollCall), q.liveSubject(stopCall), q.liveSubject(withdrawCall), address} {
		err := tell(co, q, briefly, "joining the queue", func(context.Context) error {
			_, err := q.conn.ChanSubscribe(subject, calls)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return &Listener{b, address, calls}, nil
}

// Serve answers for the pool until it is cancelled.
func (l *Listener) Serve(co *aio.Co, pool *worker.Pool) error {
	q := l.broker.q
	for {
		call, _ := aio.Recv(co, l.calls)
		var answers []*nats.Msg
		var request readRequest
		_ = json.Unmarshal(call.Data, &request) // a bad one names no job
		switch call.Subject {
		case q.liveSubject(stopCall):
			l.broker.drop(request.Key)
			pool.Cancel(request.Key)
		case q.liveSubject(withdrawCall):
			l.broker.expecting = time.Now().Add(replacementWait)
			l.broker.drop(request.Key)
			pool.Withdraw(request.Key)
		case q.liveSubject(rollCall):
			for _, a := range pool.Running() {
				body, _ := json.Marshal(Live{a.Job.Key(), a.Result.Host, a.Result.Started, l.address, [2]int64{a.Stdout.Size(), a.Stderr.Size()}})
				answers = append(answers, &nats.Msg{Data: body})
			}
			answers = append(answers, new(nats.Msg))
		}
		spool := request.spool(pool.Attempt(request.Key))
		_, _ = aio.CallOrAbandon(co, func(context.Context) (struct{}, error) {
			if call.Subject == l.address {
				answers = append(answers, q.read(spool, request.Offset))
			}
			for _, answer := range answers {
				_ = call.RespondMsg(answer) // the caller will ask again
			}
			return struct{}{}, nil
		}, func(struct{}, error) {})
	}
}

// spool returns the stream that is asked for, or nil if a is not the attempt meant.
func (r readRequest) spool(a *worker.Attempt) *worker.Spool {
	switch {
	case a == nil || !a.Result.Started.Equal(r.Started) || r.Offset < 0:
		return nil
	case r.Stream == 1:
		return &a.Stderr
	}
	return &a.Stdout
}

func (q *Queue) read(spool *worker.Spool, offset int64) *nats.Msg {
	if spool != nil {
		data := make([]byte, max(0, min(job.MaxOutput, int64(q.room(new(nats.Msg))), spool.Size()-offset)))
		if _, err := spool.ReadAt(data, offset); err == nil { // or else it has been closed meanwhile
			return &nats.Msg{Data: data}
		}
	}
	return &nats.Msg{Header: nats.Header{endedHeader: {"1"}}}
}

// call sends a request on a live subject, and hands each answer to take, until that returns
// false or none has come for the time given. It reports whether take ended it.
func (q *Queue) call(ctx context.Context, subject string, body []byte, wait time.Duration, take func(*nats.Msg) bool) (bool, error) {
	p := &pull{q: q, answers: make(chan *nats.Msg, 1<<14), closed: q.closed}
	if err := p.send(subject, livePrefix+rand.Text(), body); err != nil {
		return false, err
	}
	defer p.close()
	for {
		msg, err := p.next(ctx, wait)
		switch {
		case errors.Is(err, nats.ErrNoResponders):
			return true, nil
		case errors.Is(err, context.DeadlineExceeded):
			return false, nil
		case msg == nil:
			return false, err
		case !take(msg):
			return true, nil
		}
	}
}

// Running returns the attempts whose workers answer.
func (q *Queue) Running(co *aio.Co) (map[job.Key]Live, error) {
	return converse(co, q, briefly, "asking the workers", func(ctx context.Context, timeout time.Duration) (map[job.Key]Live, error) {
		if q.Shared() { // nobody knows how many workers there are
			trip, err := q.conn.RTT()
			if err != nil {
				return nil, err
			}
			timeout = rollCallWait + 2*trip
		}
		running := make(map[job.Key]Live)
		_, err := q.call(ctx, q.liveSubject(rollCall), nil, timeout, func(msg *nats.Msg) bool {
			var live Live
			if json.Unmarshal(msg.Data, &live) == nil {
				running[live.Key] = live
			}
			return len(msg.Data) > 0 || q.Shared()
		})
		return running, err
	})
}

// Read returns the next bytes of an attempt's standard output (0) or standard error (1)
// from offset on, or none if there are none yet. It returns [io.EOF] once the attempt is
// over, or its worker is gone.
func (q *Queue) Read(co *aio.Co, live Live, stream int, offset int64) ([]byte, error) {
	answer, err := converse(co, q, briefly, "asking a worker", func(ctx context.Context, timeout time.Duration) (answer *nats.Msg, err error) {
		body, err := json.Marshal(readRequest{live, stream, offset})
		if err != nil {
			return nil, fatal{err}
		}
		answered, err := q.call(ctx, live.Address, body, timeout, func(msg *nats.Msg) bool { answer = msg; return false })
		if err == nil && !answered {
			err = context.DeadlineExceeded
		}
		return answer, err
	})
	switch {
	case err != nil:
		return nil, err
	case answer == nil || answer.Header.Get(endedHeader) != "":
		return nil, io.EOF
	}
	return answer.Data, nil
}

// Stop tells the workers that a job has been cancelled.
func (q *Queue) Stop(co *aio.Co, key job.Key) error { return q.announce(co, stopCall, key) }

// Recall tells the workers that a job has been withdrawn.
func (q *Queue) Recall(co *aio.Co, key job.Key) error { return q.announce(co, withdrawCall, key) }

func (q *Queue) announce(co *aio.Co, call string, key job.Key) error {
	return tell(co, q, briefly, "telling the workers", func(ctx context.Context) error {
		body, _ := json.Marshal(key) // a key always can be
		if err := q.conn.Publish(q.liveSubject(call), body); err != nil {
			return err
		}
		return q.conn.FlushWithContext(ctx)
	})
}
