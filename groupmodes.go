package aio

import (
	"fmt"

	"github.com/aio-go/aio/internal/stack"
)

// KeepGoing makes a child's failure leave the other children and the body running.
// [Co.Group] still returns every failure, beside [ErrTimeout] if a timeout stops it.
// A panic, or an error from the body, still stops the group.
func (g *Group) KeepGoing() { g.keepGoing = true }

// Background starts fn as a child that is cancelled once the body and the other
// children have ended, such as a heartbeat. It does not count toward the limit. Its
// failure stops the group like any other.
func (g *Group) Background(fn func(*Co) error) *Task[struct{}] {
	t := newPlainTask(fn)
	t.co.role = background
	g.adopt(&t.co)
	return t
}

// SetLimit lets at most n children run at once, or any number if n is zero or less.
// Start them with [Group.Submit]; any other way of passing the limit panics.
func (g *Group) SetLimit(n int) {
	g.limit = n
	g.room.WakeAll()
}

func (g *Group) full() bool { return g.limit > 0 && g.foreground >= g.limit }

// Submit is [Group.Go], but suspends while the group is at its limit. A child that
// calls it keeps its own place meanwhile, so if all of them do, none can go on.
//
// If cancelled, Submit has started nothing, and the next waiter gets the room.
func (g *Group) Submit(co *Co, fn func(*Co) error) *Task[struct{}] {
	co.Checkpoint()
	g.verifyOpen()
	if g.full() {
		g.submitting++ // which keeps the group from ending meanwhile
		defer func() {
			if g.submitting--; g.empty() {
				g.joiner.WakeOne()
			} else {
				g.dismissBackground()
			}
		}()
		for g.full() {
			g.room.Wait(co, func() { g.room.WakeOne() })
		}
	}
	return g.Go(fn)
}

// Start is [Group.Submit], but also suspends until the child calls ready: when a
// server is listening, say. It returns an error if the child ends before that; the
// child's own failure goes to the group. ready must be called on the loop.
//
// If cancelled, Start leaves the child to the group.
func (g *Group) Start(co *Co, fn func(co *Co, ready func()) error) (*Task[struct{}], error) {
	ready := NewFuture[bool](co)
	t := g.Submit(co, func(co *Co) error {
		return fn(co, func() { _ = ready.SetResult(true) })
	})
	t.co.entry = stack.Entry(fn)
	t.OnDone(func() { _ = ready.SetResult(false) })
	if ok, _ := ready.Await(co); !ok {
		return t, fmt.Errorf("aio: task %q ended before it was ready", t.Name())
	}
	return t, nil
}
