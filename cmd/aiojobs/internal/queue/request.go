package queue

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/aio-go/aio"
)

const (
	// A request's timeout doubles when it has run out, and falls when answers come quickly.
	minTimeout = 2 * time.Second
	maxTimeout = 30 * time.Second

	// slowLink is the bytes a second for which a large message is given more time.
	slowLink = 8 << 10

	retryPause = 250 * time.Millisecond
)

// How long to go on trying while the broker is away. The shorter outlasts the
// election that follows the loss of a cluster's leader.
const (
	briefly = 20 * time.Second
	forever = time.Duration(math.MaxInt64)
)

// A fatal error is one that trying again cannot cure.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

// converse calls talk, which must be safe to repeat, until the broker has answered. Talk
// is told how long to wait for each answer.
//
// If cancelled, converse does not wait: the client can block in a write to a frozen
// server, whatever its ctx. So talk must not change what the loop uses.
func converse[T any](co *aio.Co, q *Queue, patience time.Duration, what string, talk func(context.Context, time.Duration) (T, error)) (T, error) {
	return persist(co, q, patience, what, func(timeout time.Duration) (T, error) {
		return aio.CallOrAbandon(co, func(ctx context.Context) (T, error) { return talk(ctx, timeout) }, func(T, error) {})
	})
}

// once makes a request whose timeout is in its ctx. It is cancelled as converse is.
func once[T any](co *aio.Co, q *Queue, timeout time.Duration, request func(context.Context) (T, error)) (T, error) {
	return aio.CallOrAbandon(co, func(ctx context.Context) (T, error) {
		ctx, cancel := q.within(ctx, timeout)
		defer cancel()
		return request(ctx)
	}, func(T, error) {})
}

// ask is converse for a request whose timeout is in its ctx.
func ask[T any](co *aio.Co, q *Queue, patience time.Duration, what string, request func(context.Context) (T, error)) (T, error) {
	return persist(co, q, patience, what, func(timeout time.Duration) (T, error) { return once(co, q, timeout, request) })
}

// tell is ask for a request that returns nothing.
func tell(co *aio.Co, q *Queue, patience time.Duration, what string, request func(context.Context) error) error {
	return send(co, q, patience, what, 0, request)
}

// send is tell for a request that has size bytes to move.
func send(co *aio.Co, q *Queue, patience time.Duration, what string, size int, request func(context.Context) error) error {
	_, err := persist(co, q, patience, what, func(timeout time.Duration) (struct{}, error) {
		timeout += time.Duration(size/slowLink) * time.Second
		return once(co, q, timeout, func(ctx context.Context) (struct{}, error) { return struct{}{}, request(ctx) })
	})
	return err
}

func persist[T any](co *aio.Co, q *Queue, patience time.Duration, what string, try func(timeout time.Duration) (T, error)) (T, error) {
	var none T
	for began := time.Now(); q.broken == nil; co.Sleep(retryPause) {
		asked, timeout := time.Now(), max(min(q.timeout, patience-time.Since(began)), minTimeout)
		if !q.Shared() {
			timeout = briefly // nothing is lost on the way, and a disk can be slow
		}
		v, err := try(timeout)
		if denied := q.denied.Swap(nil); denied != nil && err != nil {
			err = fatal{*denied}
		}
		switch {
		case err == nil:
			q.timeout = min(max(3*time.Since(asked), q.timeout/2), maxTimeout)
			q.setAway(false, "the broker is back")
			return v, nil
		case q.Hosted() && q.store.Fault() != nil:
			q.broken = fmt.Errorf("%s: %w", what, q.store.Fault())
			return v, q.broken
		case q.orphaned():
			if err := q.open(co); err != nil {
				return none, err
			}
			continue
		case permanent(err) || time.Since(began) > patience:
			return v, fmt.Errorf("%s: %w", what, q.explain(err))
		case errors.Is(err, context.DeadlineExceeded):
			q.timeout = min(2*timeout, maxTimeout)
		}
		q.setAway(true, fmt.Sprintf("waiting for the broker: %s: %v", what, q.explain(err)))
	}
	return none, q.broken
}

func (q *Queue) setAway(away bool, message string) {
	if q.away != away {
		q.away = away
		q.cfg.Warn("%s", message)
	}
}

// The server's codes for a refusal that its status, 503, passes off as temporary.
const (
	codeInsufficientResources jetstream.ErrorCode = 10023
	codeStoreFailed           jetstream.ErrorCode = 10077
)

func permanent(err error) bool {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		switch api.ErrorCode {
		case codeInsufficientResources, codeStoreFailed, jetstream.JSErrCodeJetStreamNotEnabledForAccount:
			return true
		}
		return api.Code != 503 && !conflict(err)
	}
	_, isFatal := errors.AsType[fatal](err)
	return isFatal || errors.Is(err, nats.ErrMaxPayload) || errors.Is(err, nats.ErrConnectionClosed)
}

// conflict reports whether a write was refused because another came first.
func conflict(err error) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence ||
		api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}

func (q *Queue) explain(err error) error {
	switch {
	case errors.Is(err, nats.ErrReconnectBufExceeded):
		return errors.New("the connection is lost")
	case errors.Is(err, nats.ErrConnectionClosed) && q.conn.LastError() != nil:
		return fmt.Errorf("the broker closed the connection: %w", q.conn.LastError())
	case errors.Is(err, nats.ErrMaxPayload):
		return fmt.Errorf("%w: the server's max_payload is %d bytes", err, q.conn.MaxPayload())
	case errors.Is(err, nats.ErrNoResponders):
		return errors.New("JetStream does not answer; it may be starting, or not be enabled")
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("no answer in time")
	}
	return err
}
