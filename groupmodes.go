package aio

import (
	"fmt"

	"github.com/aio-go/aio/internal/cancel"
	"github.com/aio-go/aio/internal/stack"
)

// KeepGoing makes a child's failure leave the other children and the body running.
// [Co.Group] still returns the failures, beside [ErrTimeout] if a timeout stops it: the
// first 1,000, and a count of the rest, each of which is logged as it comes.
// A panic, or an error from the body, still stops the group.
func (g *Group) KeepGoing() {
	g.verify()
	g.keepGoing = true
}

// Background starts fn as a child that is cancelled once the body and the other
// children have ended, such as a heartbeat. It does not count toward the limit. Its
// failure stops the group like any other.
func (g *Group) Background(fn func(*Co) error) *Task[struct{}] {
	t := newPlainTask(fn)
	t.co.role = background
	g.verifyOpen()
	g.launch(&t.co)
	return t
}

// Start is [Group.Submit], but also suspends until the child calls ready: when a
// server is listening, say. Until then the child works for the caller. If it fails,
// Start returns that failure, and the group goes on; if it ends in any other way,
// Start returns an error that says so. A panic goes to the group. ready must be
// called on the loop.
//
// If cancelled before ready is called, Start stops the child and waits for it. After
// that it returns the child, and the next call that could suspend throws.
func (g *Group) Start(co *Co, fn func(co *Co, ready func()) error) (*Task[struct{}], error) {
	caller := co
	t := g.Submit(co, func(child *Co) error {
		return fn(child, func() {
			child.loop.verifyInside()
			if child.state == Pending && caller.awaited() == child && child.role == starting && !caller.has(cancel.Forwarded) {
				child.role = ordinary
				caller.wake()
			}
		})
	})
	t.co.entry, t.co.role = stack.Entry(fn), starting
	if err := co.awaitDone(t.target()); err != nil || t.co.role == ordinary {
		return t, err
	}
	switch err := t.co.read(); {
	case t.Failed() && t.co.panicked() == nil:
		return t, t.co.failure()
	case t.Cancelled():
		return t, fmt.Errorf("aio: task %q ended before it was ready: %w", t.Name(), err)
	}
	return t, fmt.Errorf("aio: task %q ended before it was ready", t.Name())
}
