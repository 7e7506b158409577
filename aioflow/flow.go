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
	"fmt"
	"iter"

	"github.com/aio-go/aio"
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
// producer, whose failure goes with the unwinding.
func (f Flow[T]) All(co *aio.Co) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		wanted := true
		err := consume(co, f, func(h *handoff[T]) error {
			for wanted {
				v, ok := h.next(co)
				if !ok {
					break
				}
				wanted = yield(v, nil)
			}
			return nil
		})
		switch {
		case err == nil:
		case wanted:
			var zero T
			yield(zero, err)
		default:
			leaveUnread(co, nameOf(f), err)
		}
	}
}

// leaveUnread makes err the failure of a task that nothing awaits.
func leaveUnread(co *aio.Co, name string, err error) {
	task := co.Go(func(*aio.Co) error {
		return fmt.Errorf("aioflow: the loop over a flow was left early, and its producer failed: %w", err)
	}).Named(name)
	aio.Wait(co, aio.AllDone, aio.Shield(task)) // shielded, or a shutdown could keep it from starting
}
