package aio

import (
	"context"

	"github.com/aio-go/aio/internal/failure"
	"github.com/aio-go/aio/internal/list"
	"github.com/aio-go/aio/internal/sched"
)

// Do runs fn as a task on l, and blocks the calling goroutine until it has ended.
// It is how code outside a loop, such as an HTTP handler, uses what the loop owns.
// The task has ctx's values, and behind them those of the loop's own ctx. A panic
// in fn is raised again here, and does not stop the loop.
//
// The end of ctx cancels the task, and Do returns once its cleanup is over. If the
// loop's main task has ended, Do returns [ErrStopped] at once. A task of l must not
// call Do on l, except inside [Call].
func Do[T any](ctx context.Context, l *Loop, fn func(*Co) (T, error)) (T, error) {
	l.verifyOutside()
	d := new(struct {
		Task[T]
		errand
	})
	d.init(fn)
	err := d.perform(ctx, l, &d.co)
	return d.value, err
}

// Do is [Do] for a function without a result.
func (l *Loop) Do(ctx context.Context, fn func(*Co) error) error {
	l.verifyOutside()
	d := new(struct {
		co Co
		errand
	})
	d.co.initPlain(fn)
	return d.perform(ctx, l, &d.co)
}

// Post starts fn as a task of l, as [Co.Go] would, and does not wait. Any goroutine
// may call it, and the tasks start in the order of the calls. Nothing slows a caller
// that posts faster than the loop works; [Loop.Do] does.
//
// Once the loop's main task has ended, Post returns [ErrStopped]. A task that is posted
// just before that may be cancelled before its first step.
func (l *Loop) Post(fn func(*Co) error) error {
	co := &newPlainTask(fn).co
	co.loop, co.values = l, &l.values
	if l.refusing.Load() || !l.sched.Post((*posted)(co)) {
		return ErrStopped
	}
	return nil
}

// A posted is a task as the step that launches it.
type posted Co

func (p *posted) Run() { p.loop.launch((*Co)(p), nil) }

// An errand is the step that starts a task for Do, and later tells of its end.
type errand struct {
	loop    *Loop
	task    *Co
	values  values
	link    list.Node[sched.Step]
	done    chan struct{}
	refused bool
}

func (e *errand) perform(ctx context.Context, l *Loop, task *Co) error {
	if ctx.Err() != nil {
		return failure.Cancelled(failure.OfContext(ctx), nil, nil)
	}
	e.loop, e.task, e.done = l, task, make(chan struct{})
	e.values = values{from: ctx, behind: &l.values}
	e.values.deadline, _ = ctx.Deadline()
	if !l.sched.Post(e) {
		return ErrStopped
	}
	if ctxDone := ctx.Done(); ctxDone != nil {
		select {
		case <-e.done:
		case <-ctxDone:
			cause := failure.OfContext(ctx)
			l.sched.Post(sched.Func(func() {
				if !e.refused {
					task.cancel(cause)
				}
			}))
		}
	}
	<-e.done
	if e.refused {
		return ErrStopped
	}
	if p := task.panicked(); p != nil {
		panic(p.panic)
	}
	return task.err
}

func (e *errand) Run() {
	switch l, co := e.loop, e.task; {
	case co.loop != nil:
		close(e.done)
	case l.main.state != Pending:
		e.refused = true
		close(e.done)
	default:
		co.role, co.values, e.link.Value = delegated, &e.values, e
		co.waiters.PushBack(&e.link)
		l.launch(co, nil)
	}
}
