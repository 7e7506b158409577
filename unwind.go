package aio

import (
	"log/slog"
	"runtime/debug"

	"github.com/aio-go/aio/internal/cancel"
	"github.com/aio-go/aio/internal/failure"
	"github.com/aio-go/aio/internal/observe"
	"github.com/aio-go/aio/internal/stack"
)

// The frames that the stack is searched for. The functions refer to these, so no
// initializer can refer to the functions.
var guardFrame, executeFrame, throwFrame, passOnFrame string

func init() {
	guardFrame = stack.Frame(stack.Entry((*Co).guard))
	executeFrame = stack.Frame(stack.Entry((*Co).execute))
	throwFrame = stack.Frame(stack.Entry((*Co).unwind))
	passOnFrame = stack.Frame(stack.Entry((*Co).passOn))
}

// unwinding is what a task keeps about its throws.
type unwinding struct {
	carried   failure.Load // met on the way, and not yet returned by anything
	remarks   failure.Load // likewise, what interrupted code has returned
	reported  bool         // a swallowed cancellation has been logged
	condemned bool         // it survives throws, so the next is a runtime.Goexit
	respite   uint8        // for how many more Cleanups the end of the grace period waits
	passing   *passing     // nil until there is one
	concluded error        // what the last scope that stopped a throw has returned
	killed    bool         // aio has called runtime.Goexit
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
	co.unwind()
}

// land is throw for a caller that unwinds, or ends the task, in its own way.
func (co *Co) land() {
	co.loop.hurry()
	co.endReachedLines()
	co.passTrails()
	co.requests.Land()
	co.loop.notify(observe.Thrown, co, nil)
}

// unwind raises the panic for requests that have landed.
func (co *Co) unwind() { panic(co.throwable()) }

// throwable is apart so that unwind is inlined: a panic pays for each frame.
//
//go:noinline
func (co *Co) throwable() *thrown {
	if co.requests.condemned && co.depth() == 0 {
		co.kill()
	}
	return (*thrown)(co)
}

// Checkpoint throws a cancellation that is overdue: one that was absorbed by what
// the task awaited, or that waited for a [Co.Cleanup] to end. It never suspends.
//
// Every call that could suspend begins with it, and so should one of your own that
// has a path without a suspension.
func (co *Co) Checkpoint() {
	if co.loop.debug || co.loop.current != co || co.requests != nil {
		co.checkpoint()
	}
}

func (co *Co) checkpoint() {
	if co.overdue() {
		co.throw()
	}
}

// overdue is Checkpoint for a caller that has something to do before it throws.
func (co *Co) overdue() bool {
	co.checkHonest()
	co.renewBound()
	return co.has(cancel.Overdue | cancel.Insistent)
}

// Rethrow throws a cancellation that is waiting, and err, which may be nil, travels
// with it. If there is none, Rethrow returns err. It never suspends.
//
// It is for a combinator in which the failures that a [Co.Group] has returned must not
// take the place of the cancellation, as in [First].
func (co *Co) Rethrow(err error) error {
	if co.checkHonest(); co.asked() {
		co.carry(err)
		co.throw()
	}
	return err
}

// renewBound sees that a task past a Cleanup's bound has a request to throw.
func (co *Co) renewBound() {
	if co.requests != nil {
		co.requests.Renew()
	}
}

// caught is given what a deferred call of guard or execute has recovered, and
// reports whether that is co's cancellation. anchor is in the deferring frame.
func (co *Co) caught(value any, since cancel.Mark, anchor *stack.Anchor) bool {
	t, ok := value.(*thrown)
	if !ok {
		t = wrappedThrow(value)
	}
	if (*Co)(t) != co || !co.thrownSince(since) {
		return false
	}
	if !co.landedSince(since) {
		if !co.asked() {
			return false // the panic was kept, and is being replayed
		}
		co.land() // the request has been made to wait again meanwhile
	}
	if stack.MaybeTwoPanics(anchor) {
		co.reportInterruptedPanic(false)
	}
	return true
}

func wrappedThrow(value any) *thrown {
	err, _ := value.(error)
	return failure.As[*thrown](err)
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
			co.loop.report(slog.LevelError, observe.ReportLostPanic,
				"aio: a cancellation interrupted a deferred call during a panic, which is lost unless that call had recovered it; use Co.Finally for cleanup that suspends",
				"task", co.Name(), "stack", string(debug.Stack()))
			return
		case name == guardFrame && !exiting, name == executeFrame:
			return
		}
		raiser = name == stack.Panic
	}
}
