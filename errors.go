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

// IsOnly is [errors.Is], but false if err holds any other failure too. Use it before you
// ignore an [ErrCancelled] or an [ErrTimeout]: those come joined with what failed on the
// way, such as a cleanup. The cause of a cancellation is no failure, and nor is the error
// of a [Call] that it interrupted.
//
// It does not tell one timeout from another, such as the bound of a [Co.Cleanup] that was
// not cancelled. [Deadline.Expired] does.
func IsOnly(err, target error) bool { return failure.IsOnly[*PanicError](err, target) }

// nothingBut reports whether err says only that something was cancelled. A real
// panic says more, even if its value is ErrCancelled.
func nothingBut(err error, echoes ...error) bool {
	return failure.NothingBut[*PanicError](err, echoes...)
}
