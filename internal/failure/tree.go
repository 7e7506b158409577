// Package failure says what an error tree means, and keeps the failures that nobody
// has read yet. It knows nothing of tasks.
//
// Invariants:
//
//   - A tree is a failure unless every branch of it only says "cancelled".
//   - A cause explains a cancellation, and is never itself a failure. Nor is a
//     remark: what code that was not written for aio returns when it is interrupted.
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
	ErrTimeout   error = &timeout{sentinel{"aio: timed out", context.DeadlineExceeded}}
)

type sentinel struct {
	text string
	twin error
}

func (s *sentinel) Error() string        { return s.text }
func (s *sentinel) Is(target error) bool { return target == s.twin }

// A timeout is a net.Error, as its twin is.
type timeout struct{ sentinel }

func (*timeout) Timeout() bool   { return true }
func (*timeout) Temporary() bool { return true }

// TimedOut returns ErrTimeout, joined with a failure and a remark, either of which may be nil.
func TimedOut(failure, remark error) error {
	if err := Join(failure, remark); err != nil {
		return &timedOut{joined{errs: []error{ErrTimeout, err}}, failure != nil}
	}
	return ErrTimeout
}

type timedOut struct {
	joined
	failed bool
}

func (*timedOut) Timeout() bool { return true }

// A cancellation is ErrCancelled with more to say.
type cancellation struct {
	cause   error // why it was cancelled, or nil
	failure error // what went wrong during the unwinding, or nil
	remark  error // what the code that it interrupted has said, or nil
}

// Cancelled returns ErrCancelled with a cause, a failure and a remark, any of which
// may be nil.
func Cancelled(cause, failure, remark error) error {
	if cause == nil && failure == nil && remark == nil {
		return ErrCancelled
	}
	return &cancellation{cause, failure, remark}
}

// During returns the failure and the remark that Cancelled was given to make err.
func During(err error) (failure, remark error) {
	if c, ok := err.(*cancellation); ok { //nolint:errorlint // never wrapped here
		return c.failure, c.remark
	}
	return nil, nil
}

func (c *cancellation) Error() string {
	text := ErrCancelled.Error()
	if c.cause != nil {
		text += ": " + Text(c.cause)
	}
	if more := Join(c.failure, c.remark); more != nil {
		text += "\n" + Text(more)
	}
	return text
}

func (c *cancellation) Unwrap() []error {
	return slices.DeleteFunc([]error{ErrCancelled, c.cause, c.failure, c.remark}, isNil)
}

func isNil(err error) bool { return err == nil }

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
func All(errs ...error) error { return &joined{errs: withoutNils(errs)} }

func withoutNils(errs []error) []error { return slices.DeleteFunc(slices.Clone(errs), isNil) }

// OfCleanup is All for errors of which some arose while a task was being cancelled. They are
// failures whatever they wrap.
func OfCleanup(errs ...error) error { return &joined{errs: withoutNils(errs), ofCleanup: true} }

type joined struct {
	errs      []error
	ofCleanup bool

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
