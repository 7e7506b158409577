// Package aioflow has flows: sequences whose producer can suspend, as an async
// generator does.
//
// A producer is a plain function that is given an emit function. It runs in a task of
// its own, so it may put a Timeout, a Group or a Finally around emit, which an iterator
// may not around yield. However the consumer leaves, the producer is stopped and joined.
//
// The file docs/flows.md has more.
package aioflow

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/stack"
)

// A Flow is a producer. Nothing runs until [Flow.All] or [Flow.Each] is used, and each
// use runs the producer anew. The flow ends when the producer returns.
//
// emit gives a value to the consumer, and suspends until that asks for the next. Any
// task may call it with its own Co until the producer returns, and they take turns. A
// consumer that leaves cancels the producer, and never asks again: so a cleanup must not
// emit after a cancellation.
//
// If cancelled, emit takes back a value that the consumer has not been given. A consumer
// that has been given it goes on undisturbed.
type Flow[T any] func(co *aio.Co, emit func(*aio.Co, T)) error

// Each runs the flow and calls fn, in this task, with each value. It suspends while it
// waits for the next. An error from fn stops the producer. Each returns when that has
// ended, with the failures of both, and raises its panic again. The producer is the
// child of an [aio.Co.Group] that is open around fn.
//
// If cancelled, Each stops and joins the producer, whose failure goes with the unwinding.
func (f Flow[T]) Each(co *aio.Co, fn func(T) error) error {
	return consume(co, f, func(h *handoff[T]) error {
		for {
			v, ok := h.next(co)
			if !ok {
				return nil
			}
			if err := fn(v); err != nil {
				return err
			}
		}
	})
}

// All is [Flow.Each] for a range loop. It yields each value with a nil error, and last
// the producer's failure, if it has one, with the zero T.
//
// A break, a return or a panic in the loop stops and joins the producer. After a break
// or a return the loop can be given no error, so a failure counts as that of a task that
// nobody awaits: it is logged, and [aio.Run] returns it. Use Each to handle it in place.
//
// If cancelled, in the loop's body or between two values, All stops and joins the
// producer, whose failure goes with the unwinding. Once the loop has been left, a
// cancellation waits for the task's next suspension, so that what it returns is kept.
func (f Flow[T]) All(co *aio.Co) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		// A loop that has been left may be returning an error, which an unwinding would discard.
		// The body's failure, or else the Intercept, leaves the cancellation for later.
		var left bool
		var err error
		_ = co.Intercept(func() error {
			err = beside(co, f, func(h *handoff[T]) error {
				for {
					v, ok := h.next(co)
					if !ok {
						return nil
					}
					//aiovet:ignore unless the loop was left, the Checkpoint below throws again
					if left = !yield(v, nil); left {
						return errLeft
					}
				}
			})
			return nil
		})
		if left {
			if all, ok := err.(interface{ Unwrap() []error }); ok {
				leaveUnread(co, stack.NameOf(f), all.Unwrap())
			}
		} else if co.Checkpoint(); err != nil {
			var zero T
			yield(zero, co.Rethrow(err))
		}
	}
}

var errLeft = fmt.Errorf("%w: the loop over the flow was left", aio.ErrCancelled)

// leaveUnread makes errs, apart from errLeft, the failure of a task that nothing awaits.
func leaveUnread(co *aio.Co, name string, errs []error) {
	err := errors.Join(slices.DeleteFunc(slices.Clone(errs), func(err error) bool { return err == errLeft })...) //nolint:errorlint // only the bare one
	if err == nil {
		return
	}
	task := co.Go(func(*aio.Co) error {
		return fmt.Errorf("aioflow: the loop over a flow was left early, and its producer failed: %w", err)
	}).Named(name)
	_ = co.Cleanup(time.Minute, func() error { // or a shutdown could keep it from starting
		aio.Wait(co, aio.AllDone, aio.Shield(task))
		return nil
	})
}
