package aio

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/aio-go/aio/internal/failure"
	"github.com/aio-go/aio/internal/list"
	"github.com/aio-go/aio/internal/observe"
	"github.com/aio-go/aio/internal/sched"
	"github.com/aio-go/aio/internal/stack"
)

// abandonedPatience is how long an abandoned Call has to return before it is named.
const abandonedPatience = time.Second

// A manner is what a cancelled task does about the goroutine that it waits for.
type manner uint8

const (
	waits    manner = iota // it waits, unless a hard bound ends
	outlasts               // it always waits, since the goroutine is aio's and is prompt
	leaves                 // it never waits
)

// The goroutine and the loop race to move a call out of callRunning. Whichever
// loses leaves the result to the other, so it has exactly one owner.
const (
	callRunning int32 = iota
	callReturned
	callAbandoned
)

// A call is a goroutine that runs for a task.
type call struct {
	co     *Co
	ctx    callContext
	cancel context.CancelCauseFunc
	entry  uintptr // of fn
	manner manner
	state  atomic.Int32

	// Written by the goroutine before it posts the call.
	err    error
	panic  *PanicError
	exited bool

	interrupted bool
	link        list.Node[*call] // in the loop's abandoned calls
	timer       sched.Timer
}

// Call runs fn on a goroutine and suspends until it returns. It is how a task does
// blocking or CPU-heavy work. fn must not touch the loop, except through [Do].
//
// fn's ctx has the task's values and the deadline of its nearest timeout, and ends
// when Call returns: read a response's body inside fn. A panic in fn is raised
// again in the task.
//
// If cancelled, Call cancels ctx and waits for fn. If fn succeeds all the same, Call
// returns its result, and the next call that could suspend throws. Otherwise the
// task unwinds, and takes with it any error of fn's beyond ctx's own.
func Call[T any](co *Co, fn func(context.Context) (T, error)) (T, error) {
	return callWith(co, waits, fn, nil)
}

// CallOrAbandon is [Call] for work that cannot be interrupted.
//
// If cancelled, CallOrAbandon cancels ctx and unwinds at once. When fn does return,
// its result goes to late, on fn's goroutine, to be released. Each result goes to
// the caller or to late, never to both. If late is nil, a late error is reported
// like a task's. [Run] waits for fn until the end of the grace period.
func CallOrAbandon[T any](co *Co, fn func(context.Context) (T, error), late func(T, error)) (T, error) {
	return callWith(co, leaves, fn, late)
}

func callWith[T any](co *Co, m manner, fn func(context.Context) (T, error), late func(T, error)) (T, error) {
	co.Checkpoint()
	if co.asked() {
		co.throw()
	}
	c := new(struct {
		call
		value T
	})
	c.prepare(co, m, stack.Entry(fn))
	go func() {
		defer c.deliver()
		c.value, c.err = fn(&c.ctx)
		if !c.claim() && late != nil {
			late(c.value, c.err)
			c.err = nil
		}
		c.exited = false
	}()
	c.await()
	return c.value, c.err
}

func (c *call) prepare(co *Co, m manner, entry uintptr) {
	c.co, c.manner, c.entry, c.exited = co, m, entry, true
	c.ctx.Context, c.cancel = context.WithCancelCause(co.values)
	if m != outlasts {
		c.ctx.deadline = co.deadline()
	}
	co.loop.sched.Expect(1)
}

// claim reports whether the task is still there for the result.
func (c *call) claim() bool {
	return c.state.CompareAndSwap(callRunning, callReturned) || c.state.Load() == callReturned
}

// deliver is the last thing that the goroutine does.
func (c *call) deliver() {
	if value := recover(); value != nil {
		c.panic = asPanicError(value)
	}
	c.claim()
	if l := c.co.loop; !l.sched.Post(c) {
		if c.panic != nil {
			panic(c.panic)
		}
		c.reportLate()
	}
}

func (c *call) await() {
	co := c.co
	w := &co.worker.wait
	w.kind, w.call = onCall, c
	co.park()
	c.cancel(nil)
	switch {
	case c.state.Load() == callAbandoned:
		co.throw()
	case c.panic != nil:
		co.absorb(false)
		panic(c.panic)
	case c.exited:
		runtime.Goexit()
	case c.err != nil && c.interrupted:
		co.carry(c.err, c.echoes()...)
		co.throw()
	}
	co.absorb(false)
}

// echoes are the errors by which fn merely says that its ctx has ended.
func (c *call) echoes() []error {
	return []error{context.Canceled, c.ctx.Err(), context.Cause(&c.ctx)}
}

// Run is the goroutine's end, as the loop sees it.
func (c *call) Run() {
	l := c.co.loop
	l.sched.Expect(-1)
	if c.state.Load() == callReturned {
		c.co.wake()
		return
	}
	c.forget()
	if c.panic != nil {
		l.panicked(c.panic)
	} else if c.exited {
		l.goexit()
	}
	c.reportLate()
}

func (c *call) reportLate() {
	if c.err != nil && !nothingBut(c.err, c.echoes()...) {
		c.co.loop.ledger.Lose(c.String(), c.err)
	}
}

func (c *call) interrupt(cause error) {
	c.interrupted = true
	c.cancel(cause)
	if c.manner == leaves {
		c.abandon()
	}
}

// abandon wakes the task without the result, unless that is already on its way.
func (c *call) abandon() {
	if c.manner == outlasts || !c.state.CompareAndSwap(callRunning, callAbandoned) {
		return
	}
	l := c.co.loop
	c.co.wake()
	c.link.Value = c
	l.shutdown.abandoned.PushBack(&c.link)
	if c.manner == waits {
		c.timer.Value = sched.Func(c.name)
		l.sched.Arm(&c.timer, abandonedPatience)
	}
}

func (c *call) name() {
	c.co.loop.report(slog.LevelWarn, observe.ReportAbandoned,
		"aio: a Call ignored its ctx, and was abandoned", "call", c.String(), "task", c.co.Name())
}

// blame names an abandoned call in Run's error, and stops waiting for it.
func (c *call) blame() {
	if c.timer.Armed() || c.manner == leaves {
		c.name()
	}
	c.forget()
	c.co.loop.ledger.Keep(fmt.Errorf("aio: %v in task %q did not return, and was abandoned", c, c.co.Name()))
}

func (c *call) forget() {
	l := c.co.loop
	l.sched.Disarm(&c.timer)
	if c.link.Linked() {
		l.shutdown.abandoned.Remove(&c.link)
	}
}

func (c *call) String() string {
	return fmt.Sprintf("Call of %s (%s)", stack.Name(c.entry), stack.Place(c.entry))
}

// deadline returns when the first timer inside the innermost Cleanup is due, that
// Cleanup's own included, or the zero time.
func (co *Co) deadline() (first time.Time) {
	l := co.loop
	for s := co.scope; s != nil; s = s.outer {
		if s.timer.Armed() {
			if when := l.sched.Due(&s.timer); first.IsZero() || when.Before(first) {
				first = when
			}
		}
		if s.kind == cleanupScope {
			break
		}
	}
	return first
}

// A callContext tells of a deadline, but has no timer: only the loop ends it. So
// it cannot expire just before the Timeout does, nor after its deadline has moved.
type callContext struct {
	context.Context
	deadline time.Time
}

func (c *callContext) Deadline() (time.Time, bool) { return c.deadline, !c.deadline.IsZero() }

func (c *callContext) Err() error {
	err := c.Context.Err()
	if err != nil && failure.Is(context.Cause(c.Context), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return err
}
