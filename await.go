package aio

import "github.com/aio-go/aio/internal/cancel"

// A target is a Handle as a wait needs it.
type target struct {
	kind   waitKind
	future *promise
	task   *Co // nil unless future is a task's
}

func await[T any](co *Co, t target, value *T) (T, error) {
	if err := co.awaitDone(t); err != nil {
		var zero T
		return zero, err
	}
	return *value, t.future.read()
}

// awaitDone suspends until t is done. It fails only if that would close a cycle.
func (co *Co) awaitDone(t target) error {
	p := t.future
	overdue := co.overdue()
	co.verifyOwn(p)
	var cycle error
	if p.state == Pending && t.task != nil {
		cycle = co.checkCycle(t.task)
	}
	if overdue && (cycle != nil || !co.passOverdue(t)) {
		co.throw()
	}
	if p.state != Pending || cycle != nil {
		return cycle
	}
	w := &co.worker.wait
	w.kind, w.future, w.task, w.link.Value = t.kind, p, t.task, (*resumption)(co)
	if t.kind == onShield {
		w.link.Value = (*waker)(co)
	}
	p.waiters.PushBack(&w.link)
	starts := t.kind == onTask && t.task.role == starting && t.task.worker == nil
	co.park()

	if !co.asked() {
		return nil
	}
	if starts && t.task.role != starting { // it is ready, which is a result too
		co.absorb(false)
		return nil
	}
	if p.publicState() == Finished && !co.has(cancel.Waiting&^cancel.Forwarded) {
		co.absorb(p.stopped())
		return nil
	}
	if t.kind == onTask && (p.state == Cancelled || starts && p.state != Pending) {
		if co.carryRemark(p.takeRemark()); p.unread() {
			_ = p.read()
			co.carryFailure(p.failure())
		}
	} else if t.task == nil {
		_ = p.read() // the error, if any, came too late to matter to its waiter
	}
	co.throw()
	return nil
}

// passOverdue cancels t for a request that is overdue, as the request would have if
// it had come during the wait. It reports whether there is then anything to wait for.
func (co *Co) passOverdue(t target) bool {
	co.endReachedLines()
	switch cause := co.requests.CauseAt(cancel.Overdue | cancel.Insistent); t.kind {
	case onFuture:
		t.future.cancel(cause)
	case onTask:
		return t.task.cancel(cause) && !co.doomed()
	}
	return false
}

// Shield returns a view of a through which no cancellation passes: a task that is
// cancelled while it awaits the view unwinds at once, and a goes on. The view can
// be awaited any number of times, and its Cancel does nothing and reports false.
//
// At shutdown, a task that has been shielded may use the grace period to finish.
func Shield[T any](a Awaitable[T]) Awaitable[T] {
	if t := a.target(); t.task != nil {
		t.task.loop.verifyInside()
		t.task.spared = true
	}
	return shield[T]{a}
}

type shield[T any] struct{ Awaitable[T] }

func (s shield[T]) Await(co *Co) (T, error) {
	if err := co.awaitDone(s.target()); err != nil {
		var zero T
		return zero, err
	}
	return s.Result()
}

func (shield[T]) Cancel() bool           { return false }
func (shield[T]) CancelCause(error) bool { return false }

func (s shield[T]) target() target {
	t := s.Awaitable.target()
	t.kind = onShield
	return t
}

// CancelAndWait cancels h and suspends until it is done. It returns h's failure, if
// it has one; being cancelled is not a failure.
//
// If cancelled itself, CancelAndWait forwards the request to h, and unwinds when h
// is done, however h ended. Ignoring the error never loses the caller's own
// cancellation.
func (co *Co) CancelAndWait(h Handle) error {
	t := h.target()
	co.verifyOwn(t.future)
	h.Cancel()
	if err := co.awaitDone(t); err != nil {
		return err
	}
	co.Checkpoint()
	if t.task != nil {
		t.task.dropRemark(t.future.takeRemark())
	}
	_ = t.future.read()
	return t.future.failure()
}
