package aio

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/aio-go/aio/internal/failure"
	"github.com/aio-go/aio/internal/stack"
)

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
	if _, ok := value.(*thrown); ok {
		value = errReplayed
	}
	return &PanicError{value, debug.Stack()}
}

func (p *PanicError) Error() string { return fmt.Sprintf("panic: %v\n\n%s", p.Value, p.Stack) }

// Unwrap returns Value if it is an error.
func (p *PanicError) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}

var errReplayed = errors.New("aio: a cancellation was kept and thrown again after its request had gone, as sync.OnceValue and " +
	"singleflight do with a panic; do not suspend inside those, and share a task through Shield instead")

// keptFrames is how many Finallys raise a panic again above the frames that first
// raised it. Go walks all of those for each new panic, so the later ones start afresh.
const keptFrames = 16

// passing is the real panic that a Finally has last raised again.
type passing struct {
	value any
	first *PanicError
	times int
}

// panicError is asPanicError for a panic in the task, whose stack it takes only once.
func (co *Co) panicError(value any) *PanicError {
	rs := co.requests
	if rs == nil {
		return asPanicError(value)
	}
	if rs.passing != nil && raiser() == passOnFrame && failure.Same(rs.passing.value, value) {
		return rs.passing.first
	}
	// Go forbids an iterator to stop a panic from the loop's body. What the scope that
	// did so has returned can no longer be yielded.
	if e, ok := value.(runtime.Error); ok && rs.concluded != nil && strings.Contains(e.Error(), "loop body panic") {
		co.carryFailure(rs.concluded)
		rs.concluded = nil
	}
	return asPanicError(value)
}

// raiser returns the frame that raised the innermost panic.
func raiser() string {
	next := false
	for frame := range stack.Functions() {
		if next {
			return frame
		}
		next = frame == stack.Panic
	}
	return ""
}

// passOn raises again a real panic that has been recovered.
func (co *Co) passOn(p *passing) {
	co.needRequests().passing = p
	panic(p.value)
}
