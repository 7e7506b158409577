package aio

import (
	"fmt"
	"sync/atomic"

	"github.com/aio-go/aio/internal/failure"
	"github.com/aio-go/aio/internal/list"
	"github.com/aio-go/aio/internal/sched"
)

// State is how far a future or task has come. It leaves Pending once.
type State uint8

// The three states.
const (
	Pending  State = iota
	Finished       // with a result or an error
	Cancelled
)

func (s State) String() string {
	if s > Cancelled {
		return fmt.Sprintf("State(%d)", s)
	}
	return [...]string{"PENDING", "FINISHED", "CANCELLED"}[s]
}

// A Handle is a future, task or shield, whatever the type of its result. Its
// methods never suspend, and must be called on its loop.
type Handle interface {
	State() State
	Done() bool
	Cancelled() bool
	Failed() bool
	Cancel() bool
	CancelCause(cause error) bool
	OnDone(fn func())

	target() target
}

// An Awaitable is a [*Future], a [*Task], or the result of [Shield].
type Awaitable[T any] interface {
	Handle
	Await(co *Co) (T, error)
	Result() (T, error)
}

// displaced is the state of a task that its cancellation has ended, but whose error
// is the failure that came out in its place. Users see it as Finished.
const displaced = Cancelled + 1

// A promise is the part of a future or task that does not depend on its type.
type promise struct {
	loop    *Loop
	waiters list.List[sched.Step]
	err     error
	notes   atomic.Pointer[notes]
	state   State

	// These are a task's, and are here only to fill the word that state begins.
	role       role
	spared     bool  // shutdown gives it the grace period
	draining   bool  // it is in the wave that shutdown is waiting for
	cancelling int32 // how many requests stood when it ended
}

// notes is what few futures and tasks have. It is replaced and never changed, since
// tasks share it, and a name is read from other goroutines.
type notes struct {
	name   string
	unread *failure.Entry // set while err is a failure that nothing has returned
}

func (p *promise) noted() notes {
	if n := p.notes.Load(); n != nil {
		return *n
	}
	return notes{}
}

func (p *promise) publicState() State {
	if p.state == displaced {
		return Finished
	}
	return p.state
}

// stopped reports whether p's failure, if it has one, is due to its cancellation.
func (p *promise) stopped() bool { return p.state >= Cancelled }

func (p *promise) unread() bool { return p.noted().unread != nil }

// settle ends p, and queues its waiters in the order in which they came.
func (p *promise) settle(state State, err error) {
	p.state, p.err = state, err
	for n := p.waiters.Front(); n != nil; n = p.waiters.Front() {
		p.waiters.Remove(n)
		if r, ok := n.Value.(*resumption); ok {
			(*Co)(r).wake()
		} else {
			p.loop.sched.Schedule(n.Value)
		}
	}
}

func (p *promise) cancel(cause error) bool {
	if p.state != Pending {
		return false
	}
	p.settle(Cancelled, failure.Cancelled(cause, nil, nil))
	return true
}

// read returns p's error, which from then on is the caller's to deal with.
func (p *promise) read() error {
	p.loop.verifyInside()
	if p.state == Pending {
		return ErrInvalidState
	}
	if n := p.noted(); n.unread != nil {
		p.loop.ledger.Strike(n.unread)
		p.notes.Store(&notes{name: n.name})
	}
	return p.err
}

// failure returns the part of p's error that is more than a cancellation.
func (p *promise) failure() error {
	if p.state != Cancelled {
		return p.err
	}
	err, _ := failure.During(p.err)
	return err
}

// remark returns what the code that p's cancellation interrupted has said.
func (p *promise) remark() error {
	if p.state != Cancelled {
		return nil
	}
	_, remark := failure.During(p.err)
	return remark
}

// takeRemark returns p's remark if nothing has read or logged it, and reads it.
func (p *promise) takeRemark() error {
	if !p.unread() || p.failure() != nil {
		return nil
	}
	_ = p.read()
	return p.remark()
}

// watch queues c when p is done, which may be now.
func (p *promise) watch(c *callback) {
	p.loop.verifyInside()
	c.loop, c.values, c.link.Value = p.loop, p.loop.presentValues(&p.loop.values), c
	if p.state == Pending {
		p.waiters.PushBack(&c.link)
	} else {
		p.loop.sched.Schedule(c)
	}
}

// A Future is a result that some task or callback will supply.
type Future[T any] struct {
	value T
	p     promise
}

// NewFuture returns a pending future on co's loop.
func NewFuture[T any](co *Co) *Future[T] {
	co.verify()
	return &Future[T]{p: promise{loop: co.loop}}
}

// SetResult finishes f with v, or returns [ErrInvalidState] if f is done.
func (f *Future[T]) SetResult(v T) error {
	f.p.loop.verifyInside()
	if f.Done() {
		return ErrInvalidState
	}
	f.value = v
	f.p.settle(Finished, nil)
	return nil
}

// SetError finishes f with err, or returns [ErrInvalidState] if f is done. If no
// Await or Result ever returns err, it is logged.
func (f *Future[T]) SetError(err error) error {
	f.p.loop.verifyInside()
	if f.Done() {
		return ErrInvalidState
	}
	if err != nil {
		f.p.loop.track(&f.p, "", err)
	}
	f.p.settle(Finished, err)
	return nil
}

// Await returns f's result, and suspends only while f is pending. If someone else
// cancels f, the error is [ErrCancelled].
//
// If cancelled, Await cancels f; use [Shield] for a future that others wait on
// too. A result that arrives on the same turn stays in f.
func (f *Future[T]) Await(co *Co) (T, error) { return await(co, f.target(), &f.value) }

// Result returns f's result, or [ErrInvalidState] while f is pending.
func (f *Future[T]) Result() (T, error) { return f.value, f.p.read() }

// State returns f's state.
func (f *Future[T]) State() State { return f.p.state }

// Done reports whether f has finished or been cancelled.
func (f *Future[T]) Done() bool { return f.p.state != Pending }

// Cancelled reports whether f has been cancelled.
func (f *Future[T]) Cancelled() bool { return f.p.state == Cancelled }

// Failed reports whether f has finished with an error. That does not count as
// reading the error.
func (f *Future[T]) Failed() bool { return f.p.failure() != nil }

// Cancel cancels f, and reports false if f was already done.
func (f *Future[T]) Cancel() bool { return f.CancelCause(nil) }

// CancelCause is Cancel with a reason, which the error of each awaiter wraps.
func (f *Future[T]) CancelCause(cause error) bool {
	f.p.loop.verifyInside()
	return f.p.cancel(cause)
}

// OnDone calls fn on a turn after f is done. fn must not suspend.
func (f *Future[T]) OnDone(fn func()) { f.p.watch(&callback{fn: fn}) }

func (f *Future[T]) target() target { return target{onFuture, &f.p, nil} }
