// Package failure says what an error tree means, and keeps the failures that nobody
// has read yet. It knows nothing of tasks.
//
// Invariants:
//
//   - A tree is a failure unless every branch of it only says "cancelled".
//   - A cause explains a cancellation, and is never itself a failure.
//   - A failure that is put in a Load or a Ledger comes out of it once.
package failure

import (
	"context"
	"errors"
	"slices"
)

// The library's two sentinels that have a twin in package context.
var (
	ErrCancelled error = &sentinel{"aio: cancelled", context.Canceled}
	ErrTimeout   error = &sentinel{"aio: timed out", context.DeadlineExceeded}
)

type sentinel struct {
	text string
	twin error
}

func (s *sentinel) Error() string        { return s.text }
func (s *sentinel) Is(target error) bool { return target == s.twin }

// A cancellation is ErrCancelled with more to say.
type cancellation struct {
	cause   error // why it was cancelled, or nil
	failure error // what went wrong during the unwinding, or nil
}

// Cancelled returns ErrCancelled with a cause and a failure, either of which may be nil.
func Cancelled(cause, failure error) error {
	if cause == nil && failure == nil {
		return ErrCancelled
	}
	return &cancellation{cause, failure}
}

// During returns the failure that Cancelled was given to make err.
func During(err error) error {
	if c, ok := err.(*cancellation); ok { //nolint:errorlint // never wrapped here
		return c.failure
	}
	return nil
}

func (c *cancellation) Error() string {
	text := ErrCancelled.Error()
	if c.cause != nil {
		text += ": " + c.cause.Error()
	}
	if c.failure != nil {
		text += "\n" + c.failure.Error()
	}
	return text
}

func (c *cancellation) Unwrap() []error {
	return slices.DeleteFunc([]error{ErrCancelled, c.cause, c.failure}, isNil)
}

func isNil(err error) bool { return err == nil }

// AsCause returns the cause with which err cancels the rest of its group. That
// differs from err, which another task may meet for itself.
func AsCause(err error) error { return &groupFailure{err} }

type groupFailure struct{ error }

func (f *groupFailure) Error() string { return "its group failed: " + f.error.Error() }
func (f *groupFailure) Unwrap() error { return f.error }

// NothingBut reports whether err says only that something was cancelled: every
// branch of its tree ends in ErrCancelled or in one of the echoes. An error of type
// Opaque is a failure whatever it wraps.
func NothingBut[Opaque error](err error, echoes ...error) bool {
	if slices.ContainsFunc(echoes, func(echo error) bool { return Same(err, echo) }) {
		return true
	}
	switch e := err.(type) { //nolint:errorlint // this walks the tree itself
	case *cancellation:
		return e.failure == nil
	case Opaque:
		return false
	case interface{ Unwrap() []error }:
		return all(e.Unwrap(), func(branch error) bool { return NothingBut[Opaque](branch, echoes...) })
	case interface{ Unwrap() error }:
		return NothingBut[Opaque](e.Unwrap(), echoes...)
	}
	return errors.Is(err, ErrCancelled) || slices.ContainsFunc(echoes, func(echo error) bool { return echo != nil && errors.Is(err, echo) })
}

// Repeats reports whether err is what its maker was given, perhaps joined with
// nothing. An error that wraps it may be another failure with the same sentinel.
func Repeats(err, given error) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && !Same(err, given) {
		return all(joined.Unwrap(), func(branch error) bool { return Repeats(branch, given) })
	}
	return Same(err, given)
}

// Same is a == b, without the panic for a type that cannot be compared.
func Same(a, b error) bool { return errors.Is(a, b) && errors.Is(b, a) }

func all(errs []error, holds func(error) bool) bool {
	return len(errs) > 0 && !slices.ContainsFunc(errs, func(err error) bool { return !holds(err) })
}

// Join is errors.Join, except that it does not wrap a lone error.
func Join(errs ...error) error {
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
