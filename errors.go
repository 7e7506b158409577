package aio

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/aio-go/aio/internal/failure"
)

var (
	// ErrCancelled is what awaiting a cancelled future or task returns. A task
	// never gets its own cancellation as an error. It matches [context.Canceled].
	ErrCancelled = failure.ErrCancelled

	// ErrTimeout is returned by a scope whose time ran out. It matches
	// [context.DeadlineExceeded].
	ErrTimeout = failure.ErrTimeout

	// ErrInvalidState is returned by Result on a pending future, and by SetResult
	// and SetError on one that is done.
	ErrInvalidState = errors.New("aio: invalid state")

	// ErrDeadlock is wrapped by the error of an await that would close a cycle,
	// and of a [Run] whose loop can never wake.
	ErrDeadlock = errors.New("aio: deadlock")

	// ErrStopped is returned by [Do] once the loop's main task has ended.
	ErrStopped = errors.New("aio: the loop has stopped")
)

// nothingBut reports whether err says only that something was cancelled. A real
// panic says more, even if its value is ErrCancelled.
func nothingBut(err error, echoes ...error) bool {
	return failure.NothingBut[*PanicError](err, echoes...)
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
