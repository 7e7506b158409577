// Package failure says what an error tree means, and keeps the failures that nobody
// has read yet. It knows nothing of tasks.
//
// Invariants:
//
//   - A tree is a failure unless every branch of it only says "cancelled".
//   - A cause explains a cancellation, and is never itself a failure.
//   - A failure that is put in a Load or a Ledger comes out of it once.
//   - No error can make this package panic or hang, whatever its methods do.
package failure

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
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
		text += ": " + Text(c.cause)
	}
	if c.failure != nil {
		text += "\n" + Text(c.failure)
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

func (f *groupFailure) Error() string { return "its group failed: " + Text(f.error) }
func (f *groupFailure) Unwrap() error { return f.error }

// Join is errors.Join, except that it does not wrap a lone error.
func Join(errs ...error) error {
	var only error
	for _, err := range errs {
		if err != nil && only != nil {
			return All(errs...)
		}
		if err != nil {
			only = err
		}
	}
	return only
}

// All is errors.Join for errors of which at least one is not nil.
func All(errs ...error) error { return &joined{errs: slices.DeleteFunc(slices.Clone(errs), isNil)} }

type joined struct {
	errs []error

	// fails saves NothingBut from walking the whole tree again at each level of
	// groups that a failure climbs.
	fails atomic.Bool
}

func (j *joined) Unwrap() []error { return j.errs }

func (j *joined) Error() string { return strings.Join(j.lines(nil), "\n") }

func (j *joined) lines(lines []string) []string {
	for _, err := range j.errs {
		if inner, ok := err.(*joined); ok { //nolint:errorlint // only the bare one adds no text
			lines = inner.lines(lines)
		} else {
			lines = append(lines, Text(err))
		}
	}
	return lines
}
