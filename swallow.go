package aio

import (
	"fmt"
	"log/slog"
	"runtime"

	"github.com/aio-go/aio/internal/cancel"
	"github.com/aio-go/aio/internal/observe"
	"github.com/aio-go/aio/internal/stack"
)

// This file notices a cancellation that recover has stopped, and ends a task that keeps
// doing that.

// checkHonest checks that co is the running task, and that it has not swallowed a
// cancellation since the innermost scope began.
func (co *Co) checkHonest() {
	if co.verifyRunning(); co.requests == nil {
		return
	}
	var since cancel.Mark
	if co.scope != nil {
		since = co.scope.entered
	}
	hopeless := co.requests.condemned && co.requests.Spent()
	if !hopeless && !co.landedSince(since) || inDeferredCall() {
		return
	}
	if hopeless || co.swallowed(since, callerPlace) {
		co.land()
		co.kill()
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

// swallowed reports whether the requests have been put off as often as they may be.
func (co *Co) swallowed(since cancel.Mark, place func() string) (spent bool) {
	if !co.requests.reported {
		co.requests.reported = true
		co.loop.report(slog.LevelError, observe.ReportSwallowed,
			"aio: a task swallowed its cancellation with recover; use Co.Recover for panics, or Co.Catch and Co.Uncancel to refuse",
			"task", co.Name(), "at", place())
	}
	return co.requests.PutOff(since, cancel.Swallowed) <= 0
}

// cancelledAnyway is called when a body has returned err. It reports whether the
// body must count as unwound, because a cancellation was swallowed inside it or
// before it. In that case err travels with the unwinding.
func (co *Co) cancelledAnyway(since cancel.Mark, err error, place func() string) bool {
	if co.landedSince(since) {
		co.swallowed(since, place)
	}
	if !co.has(cancel.Insistent) {
		return false
	}
	if co.requests.Intercepted() {
		co.carryInterrupted(err)
	} else {
		co.carry(err)
	}
	co.land()
	return true
}

// kill ends the task in the one way that recover cannot stop. Its deferred calls run.
func (co *Co) kill() {
	co.requests.killed = true
	co.reportInterruptedPanic(true)
	runtime.Goexit()
}

// killedError explains the end of a task that nobody outside had cancelled.
func (co *Co) killedError() error {
	return fmt.Errorf("aio: task %q was ended because it kept swallowing a cancellation", co.Name())
}
