package aio

import (
	"time"

	"github.com/aio-go/aio/internal/list"
	"github.com/aio-go/aio/internal/observe"
	"github.com/aio-go/aio/internal/sched"
)

// A callback is user code that runs outside any task, on the loop's own goroutine.
type callback struct {
	loop   *Loop
	fn     func() // nil once it has run or been stopped
	values *values
	link   list.Node[sched.Step]
	kind   callbackKind
}

type callbackKind uint8

const (
	fromOnDone callbackKind = iota
	fromAfter               // dropped when the tasks have ended
	fromWatch               // part of a task's wait: never dropped, nor shown to observers
)

func (c *callback) Run() {
	l, fn := c.loop, c.fn
	if c.fn = nil; fn == nil {
		return
	}
	l.tenure.Pass(nil)
	if c.kind != fromWatch {
		if c.kind == fromAfter && l.tasks.Empty() || l.exhausted() {
			return
		}
		c.values.label()
		defer l.values.label()
		l.notify(observe.CallbackBegan, nil, nil)
		defer l.notify(observe.CallbackEnded, nil, nil)
	}
	l.calling = c.values
	defer func() {
		l.calling = nil
		if value := recover(); value != nil {
			l.panicked(asPanicError(value))
		}
	}()
	fn()
}

// Watch is how a task builds a wait for several handles, as [AsCompleted] does. It
// calls wake on a turn after h is done, unless stop has been called, which leaves
// nothing behind on h. Defer stop: a Watch does not end with its task. wake must not
// suspend, and should only take note and wake a [WaitQueue]. For work that is to
// follow h, use OnDone.
//
// Watch never suspends, reads no result, and passes no cancellation to h.
func (co *Co) Watch(h Handle, wake func()) (stop func()) {
	co.verify()
	p, c := h.target().future, &callback{fn: wake, kind: fromWatch}
	co.verifyOwn(p)
	p.watch(c)
	return func() {
		if c.fn = nil; c.link.Linked() {
			p.waiters.Remove(&c.link)
		}
	}
}

// After calls fn once d has passed, or on the next turn if d is zero or less. fn
// runs outside any task, so it must not suspend; it may use co to start tasks and
// to call After. The loop does not stay alive for it.
//
// Calling stop prevents the call, and reports whether it was in time to.
func (co *Co) After(d time.Duration, fn func()) (stop func() bool) {
	co.verify()
	l := co.loop
	c := &struct {
		callback
		timer sched.Timer
	}{callback: callback{loop: l, fn: fn, values: l.presentValues(co.values), kind: fromAfter}}
	if d > 0 {
		c.timer.Value = &c.callback
		l.sched.Arm(&c.timer, d)
	} else {
		l.sched.Schedule(&c.callback)
	}
	return func() bool {
		l.verifyInside()
		l.sched.Disarm(&c.timer)
		pending := c.fn != nil
		c.fn = nil
		return pending
	}
}
