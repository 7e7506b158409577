package queue

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/store"
)

const (
	// connectTimeout is for the server's greeting.
	connectTimeout = 5 * time.Second

	// handOver is how long a store may be locked with no socket, as one host follows another.
	handOver = 5 * time.Second
)

func (q *Queue) connect(url string, opts ...nats.Option) (err error) {
	closed := make(chan struct{})
	conn, err := nats.Connect(url, append(opts,
		nats.Name("aiojobs"), nats.ErrorHandler(q.noteError), nats.ClosedHandler(func(*nats.Conn) { close(closed) }))...)
	if err == nil {
		q.conn, q.closed = conn, closed
	}
	return err
}

// noteError takes what the client reports on the side. Each such error also fails a
// request, but one that was not permitted only times out. Jobs can run without the
// live subjects.
func (q *Queue) noteError(_ *nats.Conn, _ *nats.Subscription, err error) {
	if errors.Is(err, nats.ErrPermissionViolation) && !strings.Contains(err.Error(), livePrefix) {
		q.denied.Store(&err)
	}
}

func (q *Queue) dial() error {
	cfg := q.cfg
	opts := []nats.Option{
		nats.SetCustomDialer(&q.meter), nats.Timeout(connectTimeout), nats.MaxReconnects(-1), nats.ReconnectWait(retryPause),
		// Move from a frozen server to another, but not because a result is slow to get through.
		nats.PingInterval(maxTimeout / 6), nats.MaxPingsOutstanding(6), nats.FlusherTimeout(maxTimeout), nats.ReconnectOnFlusherError(),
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
	err := q.connect(cfg.URL, opts...)
	if bad, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("--nats is not a URL such as nats://host:4222: %w", bad.Err)
	} else if err != nil {
		return fmt.Errorf("cannot connect to the broker at %s: %w", userinfo.ReplaceAllString(cfg.URL, ""), err)
	}
	return nil
}

// userinfo matches the passwords and tokens in a list of URLs.
var userinfo = regexp.MustCompile(`[^/,]*@`)

// attach connects to the store's server: its own, or else its host's. A worker waits to
// be the host, since it could not keep its loans through a change of host.
func (q *Queue) attach(co *aio.Co) error {
	if q.cfg.Work {
		err := co.Call(func(context.Context) (err error) {
			q.release, err = store.Reserve(q.cfg.Dir, q.cfg.Create)
			return err
		})
		if err != nil {
			return err
		}
	}
	began, told := time.Now(), false
	for answered := began; ; co.Sleep(20 * time.Millisecond) {
		err := co.Call(func(context.Context) error { return q.tryAttach() })
		switch {
		case errors.Is(err, errGuest):
			if answered = time.Now(); !told && time.Since(began) > time.Second {
				told = true
				q.cfg.Warn("waiting for another aiojobs command to leave the store in %s", q.cfg.Dir)
			}
		case !errors.Is(err, store.ErrInUse) || time.Since(answered) > handOver:
			return err
		}
	}
}

var errGuest = errors.New("the store has another host")

func (q *Queue) tryAttach() error {
	s, err := store.Open(q.cfg.Dir, q.cfg.Create)
	if err != nil {
		return err
	}
	if q.cfg.Work && !s.Hosted() {
		s.Close(false)
		return errGuest
	}
	err = q.connect("", nats.InProcessServer(s), nats.Timeout(3*connectTimeout), nats.NoReconnect(), nats.PingInterval(0))
	if err != nil {
		s.Close(false)
		if !s.Hosted() {
			err = fmt.Errorf("the store in %s is %w, which does not answer; it may be suspended, or checking the store (%w)", q.cfg.Dir, store.ErrInUse, err)
		}
		return err
	}
	q.store = s
	return nil
}

// orphaned reports whether this is a guest whose host has gone.
func (q *Queue) orphaned() bool { return q.store != nil && !q.store.Hosted() && q.conn.IsClosed() }
