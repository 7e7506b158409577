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
	requestTimeout = 2 * time.Second
	publishTimeout = 10 * time.Second
	retryPause     = 250 * time.Millisecond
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

// ask calls request, which must be safe to repeat, until the broker has answered.
//
// If cancelled, ask does not wait: the client can block in a write to a frozen
// server, whatever its ctx. So request must not change what the loop uses.
func ask[T any](co *aio.Co, q *Queue, patience time.Duration, what string, request func(context.Context) (T, error)) (T, error) {
	return persist(co, q, patience, what, func() (T, error) {
		return aio.CallOrAbandon(co, request, func(T, error) {})
	})
}

// tell is ask for a request that returns nothing.
func tell(co *aio.Co, q *Queue, patience time.Duration, what string, request func(context.Context) error) error {
	_, err := ask(co, q, patience, what, func(ctx context.Context) (struct{}, error) { return struct{}{}, request(ctx) })
	return err
}

func persist[T any](co *aio.Co, q *Queue, patience time.Duration, what string, try func() (T, error)) (T, error) {
	for began := time.Now(); q.broken == nil; co.Sleep(retryPause) {
		v, err := try()
		if denied := q.denied.Swap(nil); denied != nil && err != nil {
			err = fatal{*denied}
		}
		switch {
		case err == nil:
			q.setAway(false, "the broker is back")
			return v, nil
		case q.local != nil && q.local.fault() != nil:
			q.broken = fmt.Errorf("%s: %w", what, q.local.fault())
			return v, q.broken
		case permanent(err) || time.Since(began) > patience:
			return v, fmt.Errorf("%s: %w", what, explain(err))
		}
		q.setAway(true, fmt.Sprintf("waiting for the broker: %s: %v", what, explain(err)))
	}
	var none T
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

func explain(err error) error {
	switch {
	case errors.Is(err, nats.ErrReconnectBufExceeded):
		return errors.New("the connection is lost")
	case errors.Is(err, nats.ErrNoResponders):
		return errors.New("JetStream does not answer; it may be starting, or not be enabled")
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("no answer in time")
	}
	return err
}
