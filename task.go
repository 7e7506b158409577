package aio

import (
	"github.com/aio-go/aio/internal/list"
	"github.com/aio-go/aio/internal/observe"
	"github.com/aio-go/aio/internal/stack"
)

// A Co is a running task's way to suspend. Each task's function is given its own,
// which only that task may use.
//
// It is deliberately not a [context.Context]: passing it to a blocking call would
// freeze the loop. Use [Call].
type Co struct {
	promise
	worker   *worker   // nil before the first step and after the last
	requests *requests // nil until a cancellation or a carried error needs it
	scope    *scope    // the innermost open one
	parent   *Group    // nil for a top-level task
	sibling  list.Node[*Co]
	values   *values
	body     func(*Co) error // nil once it has ended
	entry    uintptr         // of the function that it is named after
}

// A role says who answers for a task, beyond what parent says.
type role uint8

const (
	ordinary   role = iota
	background      // a child that its group does not wait for
	starting        // a child that has yet to tell the caller of Start that it is ready
	delegated       // started by Do, which returns its failure or raises its panic
)

// A Task is a function that runs on a loop, and the future of its result.
type Task[T any] struct {
	value T
	co    Co
}

// A Spawner is where a new task goes: a [*Group], or a [*Co] for the loop itself.
type Spawner interface{ adopt(child *Co) }

// Spawn starts fn as a new task on a later turn, and never suspends. Given a
// [*Group] it is like [Group.Go], and given a [*Co] like [Co.Go].
func Spawn[T any](in Spawner, fn func(*Co) (T, error)) *Task[T] {
	t := new(Task[T])
	t.init(fn)
	in.adopt(&t.co)
	return t
}

func (t *Task[T]) init(fn func(*Co) (T, error)) {
	t.co.entry = stack.Entry(fn)
	t.co.body = func(co *Co) (err error) {
		t.value, err = fn(co)
		return err
	}
}

func newPlainTask(fn func(*Co) error) *Task[struct{}] {
	t := new(Task[struct{}])
	t.co.initPlain(fn)
	return t
}

func (co *Co) initPlain(fn func(*Co) error) { co.body, co.entry = fn, stack.Entry(fn) }

// Go starts fn as a new task on a later turn, and never suspends. The task belongs
// to the loop: it may outlive co, and is cancelled and joined when main ends. If it
// fails and nothing awaits it, [Run] returns the failure. Prefer a [Group].
func (co *Co) Go(fn func(*Co) error) *Task[struct{}] {
	t := newPlainTask(fn)
	co.adopt(&t.co)
	return t
}

func (co *Co) adopt(child *Co) {
	co.verify()
	child.values = co.loop.presentValues(co.values)
	co.loop.launch(child, nil)
}

// launch queues the first step of co, as a child of parent unless that is nil.
func (l *Loop) launch(co *Co, parent *Group) {
	co.loop, co.parent, co.sibling.Value = l, parent, co
	if parent != nil {
		parent.children.PushBack(&co.sibling)
	} else {
		l.tasks.PushBack(&co.sibling)
	}
	l.sched.Schedule((*resumption)(co))
	l.notify(observe.Spawned, co, nil)
	if parent == nil && l.shutdown.stage != running {
		l.lateArrival(co)
	}
}

// Name returns the task's name, which is its function's unless [Task.Named] has
// given it another.
func (co *Co) Name() string { return (*observed)(co).Label().String() }

// Named sets the name by which reports know t, and returns t. An empty name is
// ignored.
func (t *Task[T]) Named(name string) *Task[T] {
	if name != "" {
		t.co.setName(name)
	}
	return t
}

func (co *Co) setName(name string) {
	l := co.loop
	if co.unread() {
		co.notes.Store(&notes{name, co.noted().unread})
		return
	}
	if l.lastName == nil || l.lastName.name != name {
		l.lastName = &notes{name: name}
	}
	co.notes.Store(l.lastName)
}

// Name returns t's name; see [Co.Name].
func (t *Task[T]) Name() string { return t.co.Name() }

// Await returns t's result, and suspends only while t is pending. If someone else
// cancels t, the error is [ErrCancelled]; if t cannot end before the caller does,
// it is [ErrDeadlock].
//
// If cancelled, Await forwards the request to t and waits for t to end. If t
// finishes all the same, Await returns its result, and the caller's next call that
// could suspend throws. An Await that begins with such a request overdue also cancels
// t and waits, and then always unwinds.
func (t *Task[T]) Await(co *Co) (T, error) { return await(co, t.target(), &t.value) }

// Result returns t's result, or [ErrInvalidState] while t is pending.
func (t *Task[T]) Result() (T, error) { return t.value, t.co.read() }

// State returns t's state.
func (t *Task[T]) State() State { return t.co.publicState() }

// Done reports whether t has ended.
func (t *Task[T]) Done() bool { return t.co.state != Pending }

// Cancelled reports whether t has ended by being cancelled.
func (t *Task[T]) Cancelled() bool { return t.co.state == Cancelled }

// Failed reports whether t has returned an error, panicked, or been cancelled and met
// a failure in its cleanup. That does not count as reading the error.
func (t *Task[T]) Failed() bool { return t.co.failure() != nil }

// Cancel asks t to stop, and reports false if t was already done. It only asks: t
// is still pending, and unwinds from its suspension on a later turn. A task that
// has not started never runs. See also [Co.CancelAndWait].
func (t *Task[T]) Cancel() bool { return t.CancelCause(nil) }

// CancelCause is Cancel with a reason. t's Catch handlers are given it, and the
// error of each task that the request cancels wraps it.
func (t *Task[T]) CancelCause(cause error) bool {
	t.co.loop.verifyInside()
	return t.co.cancel(cause)
}

// Cancelling returns the number of requests that stand against t.
func (t *Task[T]) Cancelling() int { return t.co.Cancelling() }

// OnDone calls fn on a turn after t has ended. fn must not suspend.
func (t *Task[T]) OnDone(fn func()) { t.co.watch(&callback{fn: fn}) }

func (t *Task[T]) target() target { return target{onTask, &t.co.promise, &t.co} }
