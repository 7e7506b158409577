package aio

import (
	"errors"
	"fmt"

	"github.com/aio-go/aio/internal/list"
)

type phase uint8

const (
	open     phase = iota
	stopping       // the children have been cancelled
	closed
)

// A Group is a set of tasks that all end before [Co.Group] returns. Any task of
// the loop may use it until then.
type Group struct {
	co       *Co
	scope    *scope
	outer    *Group
	children list.List[*Co]
	phase    phase
	cause    error // why it is stopping
	joining  bool  // the body has ended
	passing  bool  // a further request is on its way to the children
	joiner   WaitQueue

	keepGoing  bool
	limit      int
	foreground int // children that count toward the limit and are waited for
	submitting int // tasks that wait for room, or have just been given it
	room       WaitQueue

	failures []error
	cutShort bool // a failure is from the cleanup of a cancelled child
	panic    *PanicError
}

// Group runs body with a new group, and returns when body and every child have
// ended. The first failure, of a child or of body, cancels all the rest. The error
// has an Unwrap() []error method that gives every failure: the children's in the
// order in which they failed, then body's. A child's panic is raised again here.
//
// If cancelled, Group cancels the children and waits for them, and then the
// unwinding goes on. If there are failures it returns them instead, and the
// cancellation is thrown at the next suspension.
func (co *Co) Group(body func(*Group) error) error {
	s := co.enter(groupScope)
	defer s.leave()
	g := &Group{co: co, scope: s, outer: s.group}
	s.group = g
	if co.doomed() {
		g.phase, g.cause = stopping, ErrTimeout
	}
	defer func() {
		if g.phase != closed {
			g.abort()
		}
	}()

	unwound, err := co.guard(func() error { return body(g) })
	if unwound {
		g.stop(co.causeSince(s.entered))
	} else if err != nil {
		g.stop(&groupFailure{err})
	}
	g.join()

	if g.panic != nil {
		co.carryFailure(g.failures...)
		co.carryNew(err, nil)
		co.supersede(s.entered)
		panic(g.panic)
	}
	if g.failures == nil && err == nil {
		s.resumeUnwinding()
	}
	co.oweAgain(s.entered, owed, g.cutShort)
	if err = s.conclude(err); g.failures == nil && err == nil {
		return nil
	}
	return errors.Join(append(g.failures, err)...)
}

// abort joins the children while a real panic or a Goexit leaves the body.
func (g *Group) abort() {
	g.stop(nil)
	g.join()
	if g.panic != nil {
		g.failures = append(g.failures, displacedPanic{g.panic})
	}
	g.co.carryFailure(g.failures...)
	g.co.supersede(g.scope.entered)
}

// join waits for the children. Requests land here without a panic, since the wait
// must go on.
func (g *Group) join() {
	co := g.co
	g.joining = true
	co.renewBound()
	if co.has(overdue|insistent) && (!g.empty() || co.doomed()) {
		g.absorb()
	}
	for !g.empty() {
		g.dismissBackground()
		g.joiner.enter(co)
		co.park()
		if co.asked() {
			g.absorb()
		}
	}
	g.scope.withdraw()
	g.phase = closed
}

func (g *Group) absorb() {
	g.co.land()
	g.stop(g.co.causeSince(g.scope.entered))
}

func (g *Group) empty() bool { return g.children.Empty() && g.submitting == 0 }

// stop cancels the children, unless that has been done.
func (g *Group) stop(cause error) {
	if g.phase == open {
		g.phase, g.cause = stopping, cause
		cancelAll(g.children.All(), cause)
	}
}

// stopAll is stop for the body too.
func (g *Group) stopAll(cause error) {
	if g.phase == open {
		g.stop(cause)
		g.scope.request(cause)
	}
}

// passOn is told of each request from outside the group. Once the group is
// stopping, the children get those too, or a hung one could never be reached. That
// goes through the ready queue, since groups can nest too deeply for recursion.
func (g *Group) passOn(cause error) {
	if g.phase != stopping || g.passing || g.children.Empty() {
		return
	}
	g.passing = true
	g.co.loop.schedule(funcStep(func() {
		g.passing = false
		cancelAll(g.children.All(), cause)
	}))
}

func (g *Group) dismissBackground() {
	if g.joining && g.foreground == 0 && g.submitting == 0 {
		g.stop(nil)
	}
}

func (g *Group) childEnded(child *Co) {
	g.children.Remove(&child.sibling)
	if child.role != background {
		g.foreground--
		g.room.WakeOne()
	}
	if g.empty() {
		g.joiner.WakeOne()
	}
	if p := child.panicked(); p != nil && g.panic == nil {
		if g.panic = p.panic; p.carried != nil {
			g.failures = append(g.failures, p.carried)
		}
		g.stopAll(&groupFailure{p.panic})
	} else if failure := child.failure(); failure != nil {
		g.failures = append(g.failures, failure)
		g.cutShort = g.cutShort || child.cutShort()
		if !g.keepGoing {
			g.stopAll(&groupFailure{failure})
		}
	}
	g.dismissBackground()
}

// Go starts fn as a child on a later turn, and never suspends. In a group that is
// stopping, the child is cancelled before its first step.
func (g *Group) Go(fn func(*Co) error) *Task[struct{}] {
	t := newPlainTask(fn)
	g.adopt(&t.co)
	return t
}

func (g *Group) adopt(child *Co) {
	l := g.co.loop
	g.verifyOpen()
	if child.role != background {
		if g.full() {
			l.misuse(fmt.Sprintf("on a group that is at its limit of %d", g.limit), "use Group.Submit, which waits for room")
		}
		g.foreground++
	}
	if child.values = g.co.values; l.current != nil {
		child.values = l.current.values
	}
	l.launch(child, g)
	if g.phase == stopping {
		child.cancel(g.cause)
	}
}

func (g *Group) verifyOpen() {
	g.co.loop.verifyInside()
	if g.phase == closed {
		g.co.loop.misuse("on a group that has ended", "start children before Co.Group returns, or use Co.Go")
	}
}

// Cancel stops the children and the body. That is not a failure: [Co.Group] returns
// nil unless something else goes wrong. After the group's end, Cancel does nothing.
func (g *Group) Cancel() {
	g.co.loop.verifyInside()
	if !g.joining || !g.empty() {
		g.stopAll(nil)
	}
}
