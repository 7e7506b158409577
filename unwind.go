package aio

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/aio-go/aio/internal/hook"
	"github.com/aio-go/aio/internal/stack"
)

// maxSwallows is how often one request may be swallowed before its task is ended.
// It leaves room for a bounded retry loop, or for layers of middleware.
const maxSwallows = 16

// The frames that the stack is searched for.
const (
	guardFrame   = stack.Module + ".(*Co).guard"
	executeFrame = stack.Module + ".(*Co).execute"
	throwFrame   = stack.Module + ".(*Co).rethrow"
)

// unwinding is what a task keeps about its throws.
type unwinding struct {
	carried  []error // met on the way, and not yet returned by anything
	reported bool    // a swallowed cancellation has been logged
	killed   bool    // aio has called runtime.Goexit
}

// thrown is the value of the panic that unwinds a task.
type thrown Co

func (t *thrown) Error() string {
	return "aio: the task was cancelled; let this panic pass, or use Co.Recover"
}

func (t *thrown) Unwrap() error { return ErrCancelled }

// throw delivers the waiting requests.
func (co *Co) throw() {
	co.land()
	co.rethrow()
}

// rethrow continues an unwinding that a scope has stopped.
func (co *Co) rethrow() { panic((*thrown)(co)) }

// Checkpoint throws a cancellation that is overdue: one that was absorbed by what
// the task awaited, or that waited for a [Co.Cleanup] to end. It never suspends.
//
// Every call that could suspend begins with it, and so should one of your own that
// has a path without a suspension.
func (co *Co) Checkpoint() {
	if co.loop.current != co || co.requests != nil {
		co.checkpoint()
	}
}

func (co *Co) checkpoint() {
	co.checkHonest()
	co.renewBound()
	if co.has(overdue | insistent) {
		co.throw()
	}
}

// checkHonest checks that co is the running task, and that it has not swallowed a
// cancellation since the innermost scope began.
func (co *Co) checkHonest() {
	co.verifyRunning()
	var since uint64
	if co.scope != nil {
		since = co.scope.entered
	}
	if !co.landedSince(since) || inDeferredCall() {
		return
	}
	if co.swallowed(since, callerPlace) == maxSwallows {
		co.requests.killed = true
		co.reportInterruptedPanic(true)
		co.land()
		runtime.Goexit()
	}
}

// inDeferredCall reports whether the innermost scope is being unwound. On the
// stack of a user's own iter.Pull there is no telling, so that counts too.
func inDeferredCall() bool {
	for name := range stack.Functions() {
		switch name {
		case stack.Panic, stack.Goexit:
			return true
		case guardFrame, executeFrame:
			return false
		}
	}
	return true
}

func (co *Co) swallowed(since uint64, place func() string) (times uint8) {
	if !co.requests.reported {
		co.requests.reported = true
		co.loop.report(slog.LevelError, hook.ReportSwallowed,
			"aio: a task swallowed its cancellation with recover; use Co.Recover for panics, or Co.Catch and Co.Uncancel to refuse",
			"task", co.Name(), "at", place())
	}
	return co.countSwallow(since)
}

// cancelledAnyway is called when a body has returned err. It reports whether the
// body must count as unwound, because a cancellation was swallowed inside it or
// before it. In that case err travels with the unwinding.
func (co *Co) cancelledAnyway(since uint64, err error, place func() string) bool {
	if co.landedSince(since) {
		co.swallowed(since, place)
	}
	if !co.has(insistent) {
		return false
	}
	co.land()
	co.carry(err)
	return true
}

// caught is given what a deferred call of guard or execute has recovered, and
// reports whether that is co's cancellation. anchor is in the deferring frame.
func (co *Co) caught(value any, since uint64, anchor *stack.Anchor) bool {
	t, ok := value.(*thrown)
	if !ok {
		t = wrappedThrow(value)
	}
	if (*Co)(t) != co || !co.thrownSince(since) {
		return false
	}
	if !co.landedSince(since) && co.doomed() {
		co.land() // a deferred call has owed the bound again meanwhile
	}
	if stack.MaybeTwoPanics(anchor) {
		co.reportInterruptedPanic(false)
	}
	return true
}

func wrappedThrow(value any) *thrown {
	err, _ := value.(error)
	t, _ := errors.AsType[*thrown](err)
	return t
}

// reportInterruptedPanic logs a real panic that the cancellation just recovered
// was thrown over, or that exiting is about to end. Go discards its value, but its
// frames are still here.
func (co *Co) reportInterruptedPanic(exiting bool) {
	raiser, thrownAbove := false, exiting
	for name := range stack.Functions() {
		switch {
		case raiser && name == throwFrame:
			thrownAbove = true
		case raiser && thrownAbove:
			co.loop.report(slog.LevelError, hook.ReportLostPanic,
				"aio: a cancellation interrupted a deferred call during a panic, which is lost unless that call had recovered it; use Co.Finally for cleanup that suspends",
				"task", co.Name(), "stack", string(debug.Stack()))
			return
		case name == guardFrame && !exiting, name == executeFrame:
			return
		}
		raiser = name == stack.Panic
	}
}

// carry attaches err to the unwinding, unless it only repeats the cancellation.
func (co *Co) carry(err error, echoes ...error) {
	if err != nil && !nothingBut(err, echoes...) {
		co.carryFailure(err)
	}
}

// carryNew attaches the error of a handler or a cleanup, unless that has only
// returned what it was given.
func (co *Co) carryNew(err, given error) {
	if err != nil && !repeats(err, given) {
		co.carryFailure(err)
	}
}

// A displacedPanic is a real panic that is carried because another panic, or a
// Goexit, was already in flight or took its place.
type displacedPanic struct{ *PanicError }

func (d displacedPanic) Unwrap() error { return d.PanicError }

// takeDisplacedPanic removes and returns the first one that is being carried, or nil.
func (co *Co) takeDisplacedPanic() *PanicError {
	rs := co.needRequests()
	for i, err := range rs.carried {
		if d, ok := err.(displacedPanic); ok { //nolint:errorlint // never wrapped here
			rs.carried = slices.Delete(rs.carried, i, i+1)
			return d.PanicError
		}
	}
	return nil
}

func (co *Co) carryFailure(errs ...error) {
	rs := co.needRequests()
	rs.carried = append(rs.carried, errs...)
}

// holding runs fn with err, which may be nil, in the caller's hands. If fn does not
// return, whatever ends it carries err on.
func (co *Co) holding(err error, fn func()) {
	returned := false
	defer func() {
		if !returned && err != nil {
			co.carryFailure(err)
		}
	}()
	fn()
	returned = true
}

// unload removes and returns what has been carried beyond the first from errors.
func (co *Co) unload(from int) error {
	if co.requests == nil || len(co.requests.carried) <= from {
		return nil
	}
	rs := co.requests
	err := join(rs.carried[from:]...)
	clear(rs.carried[from:])
	rs.carried = rs.carried[:from]
	return err
}

// killedError explains the end of a task that nobody outside had cancelled.
func (co *Co) killedError() error {
	return fmt.Errorf("aio: task %q was ended because it kept swallowing a cancellation", co.Name())
}
