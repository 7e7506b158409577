package aio

import "fmt"

// SetLimit lets at most n children run at once, or any number if n is zero or less.
// Start them with [Group.Submit] or [Group.Start]: [Group.Go] and [Spawn] cannot
// wait for room, and panic.
func (g *Group) SetLimit(n int) {
	g.verify()
	g.limit = n
	g.room.WakeAll()
}

func (g *Group) full() bool { return g.limit > 0 && g.foreground >= g.limit }

// Submit is [Group.Go], but suspends while the group is at its limit. A child that
// calls it keeps its own place meanwhile. So if all of them do, and none has a timeout
// open, the last one's fn is not run: its task fails with [ErrDeadlock] instead.
//
// If cancelled, Submit has started nothing, and the next waiter gets the room.
func (g *Group) Submit(co *Co, fn func(*Co) error) *Task[struct{}] {
	co.Checkpoint()
	g.verifyOpen()
	t := newPlainTask(fn)
	if g.full() {
		g.submitting++ // which keeps the group from ending meanwhile
		defer func() {
			if g.submitting--; g.empty() {
				g.joiner.WakeOne()
			} else {
				g.dismissBackground()
			}
		}()
		for g.full() && !g.jammedBy(co) {
			g.room.Wait(co, func() { g.room.WakeOne() })
		}
	}
	if g.full() {
		err := fmt.Errorf("%w: all %d children of a full group wait in Submit for one of them to end, task %q last; "+
			"hand the work to the group's body through a queue", ErrDeadlock, g.foreground, co.Name())
		t.co.body = func(*Co) error { return err }
	}
	g.launch(&t.co)
	return t
}

// jammedBy reports whether, were co to wait for room, every child would wait for ever:
// for room, or for nothing but tasks that do.
func (g *Group) jammedBy(co *Co) bool {
	todo := []*Group{g}
	for len(todo) > 0 {
		next := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		for t := range next.children.Backward() {
			if t.role == background {
				continue
			}
			for t.worker != nil && t.worker.wait.kind == onTask && !t.timed() {
				t = t.awaited()
			}
			switch inner := t.group(); {
			case t.worker == nil || t.timed() || t.asked():
				return false
			case t == co || t.worker.wait.queue == &g.room:
			case inner != nil && inner != g && t.worker.wait.queue == &inner.joiner && inner.foreground > 0:
				todo = append(todo, inner)
			default:
				return false
			}
		}
	}
	return true
}

// timed reports whether the task has a Timeout or a Cleanup open.
func (co *Co) timed() bool {
	for s := co.scope; s != nil; s = s.outer {
		if s.kind == timeoutScope || s.kind == cleanupScope {
			return true
		}
	}
	return false
}
