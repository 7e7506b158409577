package aio

import (
	"errors"

	"github.com/aio-go/aio/internal/failure"
)

var (
	// ErrCancelled is what awaiting a cancelled future or task returns. A task
	// never gets its own cancellation as an error. It matches [context.Canceled].
	ErrCancelled error = failure.ErrCancelled

	// ErrTimeout is returned by a scope whose time ran out. It matches
	// [context.DeadlineExceeded], and like that has a Timeout method.
	ErrTimeout error = failure.ErrTimeout

	// ErrInvalidState is returned by Result on a pending future, and by SetResult
	// and SetError on one that is done.
	ErrInvalidState = errors.New("aio: invalid state")

	// ErrDeadlock is wrapped by the error of an await that would close a cycle,
	// and of a [Run] whose loop can never wake.
	ErrDeadlock = errors.New("aio: deadlock")

	// ErrStopped is returned by [Do] and [Loop.Post] once the loop's main task has ended.
	ErrStopped = errors.New("aio: the loop has stopped")
)

// Failed reports whether err says more than that something was cancelled. Use it on the
// error of a [Run] or [Do] whose ctx has ended: errors.Is finds [ErrCancelled] there even
// if a cleanup, or a task that nothing awaited, has failed too.
func Failed(err error) bool { return err != nil && !nothingBut(err) }

// nothingBut reports whether err says only that something was cancelled. A real
// panic says more, even if its value is ErrCancelled.
func nothingBut(err error, echoes ...error) bool {
	return failure.NothingBut[*PanicError](err, echoes...)
}
