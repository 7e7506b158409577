package failure

import (
	"context"
	"slices"
)

// AsCause returns the cause with which err cancels the rest of its group. That
// differs from err, which another task may meet for itself.
func AsCause(err error) error { return &groupFailure{err} }

type groupFailure struct{ error }

func (f *groupFailure) Error() string { return "its group failed: " + Text(f.error) }
func (f *groupFailure) Unwrap() error { return f.error }

// OfContext returns the cause with which ctx, which has ended, cancels a task. It
// matches ctx's own cause and its Err.
func OfContext(ctx context.Context) error {
	cause, err := context.Cause(ctx), ctx.Err()
	expired := Same(err, context.DeadlineExceeded)
	if expired && !Is(cause, err) {
		cause = Join(cause, err)
	}
	if Expired(cause) != expired {
		return &ctxEnd{cause, expired}
	}
	return cause
}

type ctxEnd struct {
	cause   error
	expired bool
}

func (e *ctxEnd) Error() string { return Text(e.cause) }
func (e *ctxEnd) Unwrap() error { return e.cause }
func (e *ctxEnd) Timeout() bool { return e.expired }

// Expired reports whether cause is that of a timer or of a ctx's deadline. A failure
// that only tells of some timeout is not.
func Expired(cause error) bool {
	switch c := cause.(type) { //nolint:errorlint // a wrapped one is not meant
	case *timeout:
		return true
	case *ctxEnd:
		return c.expired
	case *joined:
		return slices.ContainsFunc(c.errs, Expired)
	}
	return false
}
