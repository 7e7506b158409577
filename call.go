package aio

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/aio-go/aio/internal/failure"
	"github.com/aio-go/aio/internal/list"
	"github.com/aio-go/aio/internal/sched"
	"github.com/aio-go/aio/internal/stack"
)

const (
	// abandonedPatience is how long an abandoned Call has to return before it is named.
	abandonedPatience = time.Second

	// deadlineLag is how long the request of a deadline that has passed may take to come,
	// from the timer of a ctx or down through groups.
	deadlineLag = 100 * time.Millisecond
)

// A manner is what a cancelled task does about the goroutine that it waits for.
type manner uint8

const (
	waits    manner = iota // it waits, unless a hard bound ends
	outlasts               // it always waits, since the goroutine is aio's and is prompt
	leaves                 // it never waits
)

// The goroutine and the loop race to move a call on. So its result has exactly one
// owner, and it is known whether a request came before the result.
const (
	callRunning     int32 = iota
	callInterrupted       // and still running
	callReturned
	callReturnedInterrupted
	callAbandoned
)

// A call is a goroutine that runs for a task.
type call struct {
	co     *Co
	ctx    context.Context
	entry  uintptr // of fn
	manner manner
	state  atomic.Int32

	// Written by the goroutine before it posts the call.
	err     error
	panic   *PanicError
	exited  bool
	expired bool // it began after a deadline, or failed after ctx's
	taken   bool // it was abandoned, and late has had the result

	serial uint32           // given only by a stepped loop
	link   list.Node[*call] // in the loop's abandoned calls
	timer  sched.Timer
}

// Call runs fn on a goroutine and suspends until it returns. It is how a task does
// blocking or CPU-heavy work. fn must not touch the loop, except through [Do]. A panic
// in fn is raised again in the task.
//
// fn's ctx lives as long as the innermost [Co.Timeout], [Co.Group] or [Co.Cleanup], or
// else the task. So a response's body, rows or a transaction can be used by later
// Calls in that scope. It has the task's values and its nearest fixed deadline. A
// cancellation that reaches the scope ends it, before any deferred call runs.
//
// If cancelled, Call ends ctx and waits for fn. If fn succeeds all the same, Call
// returns its result, and the next call that could suspend throws. Otherwise the task
// unwinds. fn's error is then no failure, but part of the cancellation: it is attached
// to the [ErrTimeout] or [ErrCancelled], and logged if nobody is given that. Work
// whose failure must always count belongs in a Cleanup.
func Call[T any](co *Co, fn func(context.Context) (T, error)) (T, error) {
	return callWith(co, waits, stack.Entry(fn), fn, nil)
}

// Call is [Call] for a function without a result.
func (co *Co) Call(fn func(context.Context) error) error {
	_, err := callWith(co, waits, stack.Entry(fn), func(ctx context.Context) (struct{}, error) { return struct{}{}, fn(ctx) }, nil)
	return err
}

// CallOrAbandon is [Call] for work that cannot be interrupted.
//
// If cancelled, CallOrAbandon ends ctx and unwinds at once. When fn does return, its
// result goes to late, on fn's goroutine, to be released. Each result goes to the
// caller or to late, never to both. If late is nil, the result is logged as lost. [Run]
// waits for fn until the end of the grace period.
func CallOrAbandon[T any](co *Co, fn func(context.Context) (T, error), late func(T, error)) (T, error) {
	return callWith(co, leaves, stack.Entry(fn), fn, late)
}

func callWith[T any](co *Co, m manner, entry uintptr, fn func(context.Context) (T, error), late func(T, error)) (zero T, _ error) {
	co.Checkpoint()
	if co.asked() {
		co.throw()
	}
	if co.loop.observers != nil && m != outlasts {
		if err := co.fault(); err != nil {
			return zero, err
		}
	}
	c := new(struct {
		call
		value T
	})
	c.co, c.manner, c.entry, c.exited = co, m, entry, true
	c.ctx, c.expired = co.callContext()
	co.loop.sched.Expect(1)
	go func() {
		if m != outlasts {
			stack.Grow()
		}
		defer c.deliver()
		c.value, c.err = fn(c.ctx)
		if !c.claim() && late != nil {
			late(c.value, c.err)
			c.taken = true
		}
		c.exited = false
	}()
	c.await()
	return c.value, failure.Bare(c.err)
}

// claim reports whether the task is still there for the result.
func (c *call) claim() bool {
	return c.state.CompareAndSwap(callRunning, callReturned) ||
		c.state.CompareAndSwap(callInterrupted, callReturnedInterrupted) || c.state.Load() != callAbandoned
}

// deliver is the last thing that the goroutine does.
func (c *call) deliver() {
	if value := recover(); value != nil {
		c.panic = asPanicError(value)
	}
	c.claim()
	if deadline, ok := c.ctx.Deadline(); ok && c.err != nil && !c.expired {
		c.expired = !time.Now().Before(deadline)
	}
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
	switch state := c.state.Load(); {
	case state == callAbandoned:
		co.throw()
	case c.panic != nil:
		co.absorb(false)
		panic(c.panic)
	case c.exited:
		runtime.Goexit()
	case c.err != nil && (state == callReturnedInterrupted || c.expired && c.manner != outlasts && co.awaitRequest()):
		co.carryInterrupted(c.err, c.echoes()...)
		co.throw()
	}
	co.absorb(false)
}

// awaitRequest reports whether a request is there, or comes in a moment.
func (co *Co) awaitRequest() bool {
	if !co.asked() {
		co.doze(deadlineLag)
	}
	return co.asked()
}

// echoes are the errors by which fn merely says that its ctx has ended.
func (c *call) echoes() []error {
	if c.expired {
		return []error{context.Canceled, context.DeadlineExceeded, context.Cause(c.ctx)}
	}
	return []error{context.Canceled, c.ctx.Err(), context.Cause(c.ctx)}
}

// Run is the goroutine's end, as the loop sees it.
func (c *call) Run() {
	l := c.co.loop
	l.sched.Expect(-1)
	if c.state.Load() != callAbandoned {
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

// interrupt reports whether fn was still running.
func (c *call) interrupt() bool {
	c.state.CompareAndSwap(callRunning, callInterrupted)
	if c.manner == leaves {
		c.abandon()
	}
	return c.state.Load() != callReturned
}

func (c *call) String() string {
	return fmt.Sprintf("Call of %s (%s)", stack.Name(c.entry), stack.Place(c.entry))
}
