package aio

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
)

var (
	// ErrCancelled is what awaiting a cancelled future or task returns. A task
	// never gets its own cancellation as an error. It matches [context.Canceled].
	ErrCancelled error = &sentinel{"aio: cancelled", context.Canceled}

	// ErrTimeout is returned by a scope whose time ran out. It matches
	// [context.DeadlineExceeded].
	ErrTimeout error = &sentinel{"aio: timed out", context.DeadlineExceeded}

	// ErrInvalidState is returned by Result on a pending future, and by SetResult
	// and SetError on one that is done.
	ErrInvalidState = errors.New("aio: invalid state")

	// ErrDeadlock is wrapped by the error of an await that would close a cycle,
	// and of a [Run] whose loop can never wake.
	ErrDeadlock = errors.New("aio: deadlock")

	// ErrStopped is returned by [Do] once the loop's main task has ended.
	ErrStopped = errors.New("aio: the loop has stopped")
)

type sentinel struct {
	text string
	twin error
}

func (s *sentinel) Error() string        { return s.text }
func (s *sentinel) Is(target error) bool { return target == s.twin }

// A cancelError is ErrCancelled with more to say.
type cancelError struct {
	cause   error // why it was cancelled, or nil
	failure error // what went wrong during the unwinding, or nil
}

func cancelled(cause, failure error) error {
	if cause == nil && failure == nil {
		return ErrCancelled
	}
	return &cancelError{cause, failure}
}

func (e *cancelError) Error() string {
	text := ErrCancelled.Error()
	if e.cause != nil {
		text += ": " + e.cause.Error()
	}
	if e.failure != nil {
		text += "\n" + e.failure.Error()
	}
	return text
}

func (e *cancelError) Unwrap() []error {
	errs := []error{ErrCancelled}
	for _, err := range [...]error{e.cause, e.failure} {
		if err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}

// nothingBut reports whether err says only that something was cancelled: every
// branch of its tree ends in ErrCancelled or in one of the echoes.
func nothingBut(err error, echoes ...error) bool {
	if slices.ContainsFunc(echoes, func(echo error) bool { return same(err, echo) }) {
		return true
	}
	switch e := err.(type) { //nolint:errorlint // this walks the tree itself
	case *cancelError:
		return e.failure == nil
	case *PanicError:
		return false // even if its value is ErrCancelled
	case interface{ Unwrap() []error }:
		return all(e.Unwrap(), func(branch error) bool { return nothingBut(branch, echoes...) })
	case interface{ Unwrap() error }:
		return nothingBut(e.Unwrap(), echoes...)
	}
	return errors.Is(err, ErrCancelled) || slices.ContainsFunc(echoes, func(echo error) bool { return echo != nil && errors.Is(err, echo) })
}

// repeats reports whether err is what its maker was given, perhaps joined with
// nothing. An error that wraps it may be another failure with the same sentinel.
func repeats(err, given error) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && !same(err, given) {
		return all(joined.Unwrap(), func(branch error) bool { return repeats(branch, given) })
	}
	return same(err, given)
}

// same is a == b, without the panic for a type that cannot be compared.
func same(a, b error) bool { return errors.Is(a, b) && errors.Is(b, a) }

func all(errs []error, holds func(error) bool) bool {
	return len(errs) > 0 && !slices.ContainsFunc(errs, func(err error) bool { return !holds(err) })
}

// A groupFailure is the cause with which a failure cancels the rest of its group.
// It differs from the failure, which another task may meet for itself.
type groupFailure struct{ error }

func (f *groupFailure) Error() string { return "its group failed: " + f.error.Error() }
func (f *groupFailure) Unwrap() error { return f.error }

// join is errors.Join, except that it does not wrap a lone error.
func join(errs ...error) error {
	var only error
	for _, err := range errs {
		if err != nil && only != nil {
			return errors.Join(errs...)
		}
		if err != nil {
			only = err
		}
	}
	return only
}

// A PanicError is a real panic, with the stack on which it was raised. A panic
// that crosses from one task or goroutine to another is raised again as a
// *PanicError.
type PanicError struct {
	Value any
	Stack []byte
}

// asPanicError must be called by the deferred call that recovered value, while
// the frames that panicked are still on the stack.
func asPanicError(value any) *PanicError {
	if p, ok := value.(*PanicError); ok {
		return p
	}
	return &PanicError{value, debug.Stack()}
}

func (p *PanicError) Error() string { return fmt.Sprintf("panic: %v\n\n%s", p.Value, p.Stack) }

// Unwrap returns Value if it is an error.
func (p *PanicError) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}
