// Package queue keeps jobs and their results in a NATS JetStream stream.
//
// The stream holds at most two messages for a job: the job, and its latest result.
// They alone say what is done. A consumer only lends the jobs out; the server saves
// its acknowledgements lazily, so a job that it offers may turn out to be finished.
package queue

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/store"
)

// DefaultName is the name of the embedded queue, and of a shared one that is given none.
const DefaultName = "default"

// Config says where a queue is.
type Config struct {
	Dir string // of the embedded server, which is used if URL is empty

	URL, Creds, CA, Cert, Key string

	Name     string
	Replicas int           // of a new queue
	Lease    time.Duration // of a new queue

	Create bool
	Work   bool // the process is to run jobs, as only one at a time may of a store's
	Warn   func(format string, args ...any)
}

// A Queue is an open queue. Its methods that take a Co suspend for the broker, and
// leave the queue consistent wherever they are cancelled.
type Queue struct {
	cfg     Config
	store   *store.Store // nil with a URL
	release func() error // of the store's worker
	conn    *nats.Conn
	closed  chan struct{} // once conn is, for good
	meter   meter
	js      jetstream.JetStream
	stream  jetstream.Stream

	timeout time.Duration         // of the next request; it follows the link's speed
	denied  atomic.Pointer[error] // the latest of the broker's refusals of permission
	broken  error                 // the embedded store's failure, after which nothing is tried
	away    bool                  // whether the user has been told that the broker does not answer

	sound bool                  // the store holds all that its receipts say
	lost  map[string]store.Loss // by batch
}

// Open connects to the broker, or starts the embedded one.
func Open(co *aio.Co, cfg Config) (*Queue, error) {
	q := &Queue{cfg: cfg}
	opened := false
	defer func() {
		if !opened {
			q.Close(co)
		}
	}()
	if err := q.open(co); err != nil {
		return nil, err
	}
	opened = true
	return q, nil
}

func (q *Queue) open(co *aio.Co) (err error) {
	if q.Shared() {
		err = co.Call(func(context.Context) error { return q.dial() })
	} else {
		err = q.attach(co)
	}
	if err != nil {
		return err
	}
	if q.js, err = jetstream.New(q.conn, jetstream.WithPublishAsyncTimeout(2*maxTimeout)); err != nil {
		return err
	}
	// The host makes the stream again if it is lost, and the audit says so.
	create := q.cfg.Create || !q.Shared()
	hosted := q.Hosted() // a guest that is orphaned on the way opens the queue all over again
	if q.stream, err = q.openStream(co, create); err != nil || !hosted {
		return err
	}
	if err := q.audit(co); err != nil {
		return err
	}
	q.store.Admit()
	return nil
}

// Shared reports whether the queue is on a server of the user's.
func (q *Queue) Shared() bool { return q.cfg.URL != "" }

// Hosted reports whether the server is in this process, so no other is running its jobs.
func (q *Queue) Hosted() bool { return q.store != nil && q.store.Hosted() }

// StepAside calls wait, and lets another process host the store meanwhile. It is not for
// a worker.
func (q *Queue) StepAside(co *aio.Co, wait func()) error {
	if !q.Hosted() {
		wait()
		return nil
	}
	err := co.Call(func(context.Context) error {
		q.conn.Close()
		q.store.Close(q.sound)
		q.store, q.sound = nil, false
		return nil
	})
	if err != nil {
		return err
	}
	wait()
	return q.open(co)
}

// Close disconnects, and stops the embedded server. All that has been confirmed is
// on disk already, so it waits only briefly, even if cancelled.
func (q *Queue) Close(co *aio.Co) {
	_ = co.Cleanup(time.Second, func() error {
		_, err := aio.CallOrAbandon(co, func(context.Context) (struct{}, error) {
			q.conn.Close()
			if q.store != nil {
				q.store.Close(q.sound)
			}
			if q.release != nil {
				return struct{}{}, q.release()
			}
			return struct{}{}, nil
		}, nil)
		return err
	})
}
