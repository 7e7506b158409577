package aio

import (
	"errors"

	"github.com/aio-go/aio/internal/failure"
	"github.com/aio-go/aio/internal/observe"
	"github.com/aio-go/aio/internal/stack"
)

var errGoexit = errors.New("aio: a task called runtime.Goexit")

func (co *Co) begin() {
	co.values.label() // or the pprof labels of the worker's last task would stay
	co.loop.notify(observe.Started, co, nil)
}

// An exit is how a task's function ended.
type exit struct {
	stack.Anchor
	returned, unwound bool
	err               error // a *taskPanic for a real panic
}

// execute runs the task's function.
func (co *Co) execute() (e exit) {
	defer func() {
		if e.returned {
			return
		}
		value := recover()
		if e.unwound = co.caught(value, 0, &e.Anchor); !e.unwound && value != nil {
			e.err = co.panicking(value)
		}
	}()
	e.err = co.body(co)
	e.returned = true
	return e
}

func (co *Co) place() string {
	if stack.InLibrary(co.entry) { // a combinator's wrapper
		return "the end of " + co.Name()
	}
	return stack.Place(co.entry)
}

// stillborn ends a task that was cancelled before its first step, and reports
// whether co is one.
func (co *Co) stillborn() bool {
	if !co.asked() {
		return false
	}
	co.land()
	co.finish(true, nil)
	return true
}

// exited ends a task whose coroutine is leaving through runtime.Goexit.
func (co *Co) exited() {
	killed := co.needRequests().killed
	if !killed {
		co.loop.goexit()
	} else if !co.landedSince(0) {
		co.carryFailure(co.killedError())
	}
	switch p, ok := failure.Take[buriedPanic](&co.requests.carried); {
	case ok:
		co.finish(false, co.panicking(p.PanicError))
	case killed:
		co.finish(true, nil)
	default:
		co.finish(false, errGoexit)
	}
}

// finish settles the task. Its owner learns of that on the next turn, just before
// its waiters do.
func (co *Co) finish(unwound bool, err error) {
	if w := co.worker; w != nil {
		if w.line != nil {
			w.endLine(&w.line, nil)
		}
		w.wait.link.Value, w.trail, co.worker = nil, nil, nil
	}
	l, state := co.loop, Finished
	if co.body = nil; co.requests != nil {
		state, err = co.verdict(unwound, err)
		co.retireRequests()
	}
	l.sched.Schedule((*ending)(co))
	co.settle(state, err)
	if err != nil {
		co.trackError()
	}
	l.notify(observe.Ended, co, err)
}

// trackError puts a failure that no group will take in the ledger, unless Run or Do is
// sure to return or raise it. So it does with a remark that is all there is to say.
func (co *Co) trackError() {
	switch err, remark := co.failure(), co.remark(); {
	case co.role == delegated || co == co.loop.main:
	case err == nil && remark != nil:
		co.loop.track(&co.promise, co.Name(), failure.AsRemark(remark))
	case err != nil:
		co.dropRemark(remark)
		if (co.parent == nil || co.role == starting) && co.panicked() == nil && !failure.Same(err, errGoexit) {
			co.loop.track(&co.promise, co.Name(), err)
		}
	}
}

// verdict returns the state and error of a task that has had requests.
func (co *Co) verdict(unwound bool, err error) (State, error) {
	carried, remark := co.unload(0), co.unloadRemarks(0)
	switch {
	case unwound:
		return Cancelled, failure.Cancelled(co.requests.CauseSince(0), carried, remark)
	case err != nil && co.Cancelling() > 0 && nothingBut(err):
		co.land()
		if failure.Same(err, ErrCancelled) {
			err = nil
		}
		return Cancelled, failure.Cancelled(failure.Join(err, co.requests.CauseSince(0)), carried, remark)
	}
	if co.dropRemark(remark); err != nil && co.requests.AnyDisplaced() {
		return displaced, failure.Join(err, carried)
	}
	return Finished, failure.Join(err, carried)
}

// A taskPanic is the error of a task that a real panic ended. Its owner raises the
// panic again. Another task that merely returns it has an ordinary failure.
type taskPanic struct {
	task    *Co
	panic   *PanicError
	carried error
}

func (co *Co) panicking(value any) error {
	p := co.panicError(value)
	return &taskPanic{co, p, co.unload(0)}
}

func (p *taskPanic) Error() string { return failure.Join(p.panic, p.carried).Error() }

func (p *taskPanic) Unwrap() error { return failure.Join(p.panic, p.carried) }

// panicked returns what co's owner must raise, or nil.
func (co *Co) panicked() *taskPanic {
	if p, ok := co.err.(*taskPanic); ok && p.task == co { //nolint:errorlint // never wrapped here
		return p
	}
	return nil
}

// An ending is a task as the step that tells its owner that it has ended.
type ending Co

func (e *ending) Run() {
	co := (*Co)(e)
	if g := co.parent; g != nil {
		co.parent = nil
		g.childEnded(co)
	} else {
		co.loop.taskEnded(co)
	}
}
