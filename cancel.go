package aio

import (
	"math"

	"github.com/aio-go/aio/internal/cancel"
)

// A cancel.Requests keeps account of a task's requests. This file makes them, and
// carries them to whatever the task is waiting for.
//
// Invariants:
//
//   - A task is never suspended with an owed request: making one, or suspending with
//     one, interrupts the wait.
//   - A landed request is in flight as a panic, or has been caught by a scope that
//     will withdraw it, throw it again or put it off. Otherwise user code has
//     swallowed it.

// requests is the cancellation state of a task. Most tasks never have one.
type requests struct {
	cancel.Requests
	unwinding
}

func (co *Co) needRequests() *requests {
	if co.requests == nil {
		co.requests = co.loop.records.get()
		co.requests.Hold(co.depth())
	}
	return co.requests
}

// retireRequests recycles the cancellation state of a task that has ended.
func (co *Co) retireRequests() {
	co.cancelling = int32(min(co.requests.Count(), math.MaxInt32))
	*co.requests = requests{}
	co.loop.records.put(co.requests, co.loop.crew.idle.Limit())
	co.requests = nil
}

// Cancelling returns the number of cancellation requests that stand against the
// task, whether or not they have been thrown yet.
func (co *Co) Cancelling() int {
	if co.requests != nil {
		return co.requests.Count()
	}
	return int(co.cancelling)
}

func (co *Co) has(stages cancel.Stage) bool { return co.requests != nil && co.requests.Has(stages) }

// asked reports whether a task that has just resumed must throw.
func (co *Co) asked() bool { return co.has(cancel.Waiting) }

func (co *Co) landedSince(since cancel.Mark) bool {
	return co.requests != nil && co.requests.LandedSince(since)
}

func (co *Co) thrownSince(since cancel.Mark) bool {
	return co.requests != nil && co.requests.ThrownSince(since)
}

// doomed reports whether the task is inside a Cleanup whose time is up.
func (co *Co) doomed() bool { return co.requests != nil && co.requests.DoomedBy(math.MaxInt32) }

// cancel makes an outside request, and reports false if the task is done.
func (co *Co) cancel(cause error) bool {
	if co.state != Pending {
		return false
	}
	co.forward(cause)
	return true
}

// forward makes an outside request of co, which may be nil, and so on down the
// chain of tasks that it awaits. A chain can be too long for recursion.
func (co *Co) forward(cause error) {
	for co != nil {
		co = co.ask(cause, 1)
	}
}

// ask makes n outside requests, and returns the task to forward them to, or nil.
func (co *Co) ask(cause error, n int) *Co {
	stage, next := co.announce(nil, 0, cause)
	co.requests.Ask(co.loop.plea(cause, n), stage)
	co.recorded(stage)
	return next
}

// request makes the request that s owns.
func (s *scope) request(cause error) {
	co := s.co
	stage, next := co.announce(s, s.depth, cause)
	co.requests.Make(&s.own, s.owner(), s.level, s.depth, co.loop.plea(cause, 1), stage)
	co.recorded(stage)
	next.forward(cause)
}

// insist makes an outside request that cannot be refused. It is not forwarded:
// shutdown makes it of every task. One that has outlived the last is condemned.
func (co *Co) insist(cause error) {
	stage, _ := co.announce(nil, 0, cause)
	if co.requests.Insist(co.loop.plea(cause, 1)) {
		co.requests.condemned = true
	}
	co.recorded(stage)
}

// doom makes the request of a Cleanup whose time is up: of its own task, or with a
// nil owner of a child started inside it. It is never held, does not wait for what
// the task awaits, and is thrown again by every later call that could suspend. It
// reports false if a Cleanup further out has done that already.
func (co *Co) doom(owner *scope) bool {
	var level int32
	if owner != nil {
		level = owner.level
	}
	if co.needRequests().DoomedBy(level) {
		return false
	}
	r := new(cancel.Request)
	if owner != nil {
		r = &owner.own
	}
	stage, next := co.announce(owner, cancel.NeverHeld, ErrTimeout)
	co.requests.Doom(r, level, co.loop.plea(ErrTimeout, 1))
	co.recorded(stage)
	next.forward(ErrTimeout)
	if w := co.worker; w != nil && w.wait.kind == onCall {
		w.wait.call.abandon()
	} else if w != nil {
		co.wake()
	}
	return true
}

func (l *Loop) plea(cause error, times int) cancel.Plea {
	p := cancel.Plea{Cause: cause, Times: times}
	if l.observers != nil && l.current != nil {
		p.By = l.current
	}
	return p
}

// announce does what a new request does at once. It returns the request's stage,
// and the task to forward it to.
func (co *Co) announce(owner *scope, depth int32, cause error) (cancel.Stage, *Co) {
	co.needRequests()
	co.loop.hurry()
	if co.loop.observers != nil {
		co.emitRequest(owner.owner(), cause)
	}
	for g := co.group(); g != nil && (owner == nil || g.scope.level > owner.level); g = g.outer {
		if g.scope.depth <= depth {
			g.passOn(cause)
		}
	}
	if depth < co.depth() {
		return cancel.Owed, nil
	}
	return co.interrupt(cause)
}

// recorded follows announce, once the request is on record.
func (co *Co) recorded(stage cancel.Stage) {
	co.passTrails() // now, since the canceller may write before the task has run
	if stage == cancel.Forwarded {
		co.endReachedLines()
	}
}

// interrupt passes a request to whatever co is waiting for.
func (co *Co) interrupt(cause error) (cancel.Stage, *Co) {
	if co.worker == nil {
		return cancel.Owed, nil
	}
	switch w := &co.worker.wait; w.kind {
	case onTask:
		return cancel.Forwarded, w.task
	case onCall:
		if w.call.interrupt() {
			return cancel.Forwarded, nil
		}
	case onFuture:
		w.future.cancel(cause)
	default:
		co.wake()
	}
	return cancel.Owed, nil
}

// forwardOwed interrupts the wait that co has just set up, if a request is owed.
// Several requests are forwarded as one, as in asyncio.
func (co *Co) forwardOwed() {
	if rs := co.requests; rs.Has(cancel.Owed) {
		cause := rs.CauseAt(cancel.Owed)
		if stage, next := co.interrupt(cause); stage == cancel.Forwarded {
			rs.Forward()
			co.endReachedLines()
			next.forward(cause)
		}
	}
}

// absorb is called when what co waited for has given it a result in spite of any request.
func (co *Co) absorb(displacing bool) {
	if co.requests != nil {
		co.requests.Absorb(displacing)
	}
}
