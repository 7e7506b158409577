// Package queue keeps jobs and their results in a NATS JetStream stream.
//
// The stream holds at most two messages for a job: the job, and its latest result.
// They alone say what is done. A consumer only lends the jobs out; the server saves
// its acknowledgements lazily, so a job that it offers may turn out to be finished.
package queue

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/aio-go/aio"
)

// Config says where a queue is.
type Config struct {
	Dir string // of the embedded server, which is used if URL is empty

	URL, Creds, CA, Cert, Key string

	Name     string
	Replicas int           // of a new queue
	Lease    time.Duration // of a new queue

	Create bool
	Warn   func(format string, args ...any)
}

// A Queue is an open queue. Its methods that take a Co suspend for the broker, and
// leave the queue consistent wherever they are cancelled.
type Queue struct {
	cfg    Config
	local  *embedded // nil with a URL
	conn   *nats.Conn
	js     jetstream.JetStream
	stream jetstream.Stream
	denied atomic.Pointer[error] // the latest of the broker's refusals of permission
	broken error                 // the embedded store's failure, after which nothing is tried
	away   bool                  // whether the user has been told that the broker does not answer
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
	_, err := aio.Call(co, func(context.Context) (struct{}, error) { return struct{}{}, q.connect() })
	if err != nil {
		return nil, err
	}
	if q.stream, err = ask(co, q, briefly, "opening the queue", q.openStream); err != nil {
		return nil, err
	}
	opened = true
	return q, nil
}

func (q *Queue) connect() (err error) {
	if q.cfg.URL != "" {
		q.conn, err = q.dial()
	} else if q.local, err = startEmbedded(q.cfg.Dir, q.cfg.Create); err == nil {
		q.conn, err = nats.Connect("", nats.InProcessServer(q.local.server), nats.PingInterval(0), nats.ErrorHandler(q.noteError))
	}
	if err == nil {
		q.js, err = jetstream.New(q.conn, jetstream.WithDefaultTimeout(requestTimeout), jetstream.WithPublishAsyncTimeout(publishTimeout))
	}
	return err
}

// noteError takes what the client reports on the side. Each such error also fails a
// request, but one that was not permitted only times out.
func (q *Queue) noteError(_ *nats.Conn, _ *nats.Subscription, err error) {
	if errors.Is(err, nats.ErrPermissionViolation) {
		q.denied.Store(&err)
	}
}

func (q *Queue) dial() (*nats.Conn, error) {
	cfg := q.cfg
	opts := []nats.Option{
		nats.Name("aiojobs"), nats.ErrorHandler(q.noteError),
		nats.MaxReconnects(-1), nats.ReconnectWait(retryPause),
		// Notice a frozen server, and move to another, in seconds and not minutes.
		nats.PingInterval(requestTimeout), nats.FlusherTimeout(requestTimeout), nats.ReconnectOnFlusherError(),
		// A request that has been given up must not be sent on reconnecting.
		nats.ReconnectBufSize(-1),
	}
	if cfg.Creds != "" {
		opts = append(opts, nats.UserCredentials(cfg.Creds))
	}
	if cfg.CA != "" {
		opts = append(opts, nats.RootCAs(cfg.CA))
	}
	if cfg.Cert != "" {
		opts = append(opts, nats.ClientCert(cfg.Cert, cfg.Key))
	}
	conn, err := nats.Connect(cfg.URL, opts...)
	if bad, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("--nats is not a URL such as nats://host:4222: %w", bad.Err)
	} else if err != nil {
		return nil, fmt.Errorf("cannot connect to the broker at %s: %w", userinfo.ReplaceAllString(cfg.URL, ""), err)
	}
	return conn, nil
}

// userinfo matches the passwords and tokens in a list of URLs.
var userinfo = regexp.MustCompile(`[^/,]*@`)

func (q *Queue) openStream(ctx context.Context) (jetstream.Stream, error) {
	name := "aiojobs-" + q.cfg.Name
	stream, err := q.js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if !q.cfg.Create {
			return nil, fatal{fmt.Errorf("nothing has been submitted to the queue %q", q.cfg.Name)}
		}
		stream, err = q.js.CreateStream(ctx, jetstream.StreamConfig{
			Name:               name,
			Subjects:           []string{q.prefix() + ".>"},
			Storage:            jetstream.FileStorage,
			Replicas:           q.replicas(),
			MaxMsgsPerSubject:  1,
			Discard:            jetstream.DiscardNew, // at a limit, refuse rather than drop old jobs
			AllowAtomicPublish: !q.Shared(),
			Metadata:           map[string]string{formatKey: format, leaseKey: q.cfg.Lease.String()},
		})
	}
	if err != nil {
		return nil, err
	}
	if found := stream.CachedInfo().Config.Metadata[formatKey]; found != format {
		return nil, fatal{wrongFormat("the stream "+name, found)}
	}
	return stream, nil
}

func (q *Queue) replicas() int {
	switch {
	case q.cfg.Replicas > 0:
		return q.cfg.Replicas
	case q.conn.ConnectedClusterName() != "":
		return 3
	}
	return 1
}

// Shared reports whether other processes can use the queue meanwhile.
func (q *Queue) Shared() bool { return q.local == nil }

// Close disconnects, and stops the embedded server. All that has been confirmed is
// on disk already, so it waits only briefly, even if cancelled.
func (q *Queue) Close(co *aio.Co) {
	_ = co.Cleanup(time.Second, func() error {
		_, err := aio.CallOrAbandon(co, func(context.Context) (struct{}, error) {
			q.conn.Close()
			if q.local != nil {
				q.local.stop()
			}
			return struct{}{}, nil
		}, nil)
		return err
	})
}
