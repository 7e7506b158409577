package aio

import (
	"github.com/aio-go/aio/internal/cancel"
	"github.com/aio-go/aio/internal/coro"
	"github.com/aio-go/aio/internal/lifeline"
	"github.com/aio-go/aio/internal/stack"
)

// A worker is a pooled coroutine. It holds what a task needs only between its
// first step and its last, which keeps tasks small.
type worker struct {
	coro  coro.Coro
	task  *Co
	wait  wait
	line  *lifeline.Line // of the Calls that are in no scope with a life of its own
	lines int            // how many the task has, this one included
	trail *cancel.Trail  // nil until the task, or one of its scopes, has a deed
}

// A crew is a loop's coroutines.
type crew struct {
	coros   coro.Set
	idle    coro.Pool[*worker]
	probing *stack.Trace // set while a task is resumed only to give its stack
}

// workerFor returns co's worker, or gives it one. Only the loop's own goroutine
// calls it: making a coroutine would double the stack of a small task.
func (c *crew) workerFor(co *Co) *worker {
	if co.worker == nil && !c.reuseWorker(co) {
		c.idle.Missed()
		co.worker = &worker{task: co}
		co.worker.start()
	}
	return co.worker
}

func (c *crew) reuseWorker(co *Co) bool {
	w, ok := c.idle.Get()
	if ok {
		co.worker, w.task = w, co
	}
	return ok
}

// coroFor returns where control must go for co, a result of next, to run.
func (c *crew) coroFor(co *Co) *coro.Coro {
	if co == nil || co.worker == nil && !c.reuseWorker(co) {
		return &c.coros.Root
	}
	return &co.worker.coro
}

// switchTo passes control from the loop's own goroutine to w, which ends if it has
// no task.
func (c *crew) switchTo(w *worker) { c.coros.Switch(&c.coros.Root, &w.coro) }

func (c *crew) dismissAll() {
	for w, ok := c.idle.Get(); ok; w, ok = c.idle.Get() {
		c.switchTo(w)
	}
}

// start makes w's coroutine, which runs one task after another until it is resumed
// without one. The collector walks each frame of every parked task, so this is one.
func (w *worker) start() {
	w.coro.Start(func(yield coro.Yield) {
		w.coro.Bind(yield)
		l := w.task.loop
		leave := l.admitGoroutine()
		defer func() {
			defer leave()
			if value := recover(); value != nil {
				coro.Crash(asPanicError(value)) // from an observer or a log handler, not from a task
			}
			if w.task != nil {
				w.task.exited()
				l.current = nil
				l.crew.coros.Die(&w.coro)
			}
		}()
		for w.task != nil {
			w.task.begin()
			to, stays := w.moveOn(w.task.execute())
			if !stays {
				l.crew.coros.Aim(to)
				return
			}
			if to != nil {
				l.crew.coros.Switch(&w.coro, to)
			}
		}
		l.crew.coros.Aim(&l.crew.coros.Root)
	})
}

// moveOn ends w's task, and gives w the next one if that has not started, which
// saves a switch. Otherwise it returns where control must go, and whether the pool
// has kept w.
func (w *worker) moveOn(e exit) (to *coro.Coro, stays bool) {
	co, l := w.task, w.task.loop
	if e.returned && co.requests != nil && co.cancelledAnyway(0, e.err, co.place) {
		e.unwound, e.err = true, nil
	}
	co.finish(e.unwound, e.err)
	next := l.next()
	if next != nil && next.worker == nil {
		next.worker, w.task = w, next
		return nil, true
	}
	w.task = nil
	return l.crew.coroFor(next), l.crew.idle.Put(w)
}

// trace returns the stack of a suspended task, by resuming it just to ask. Only
// the loop's own goroutine may call it.
func (co *Co) trace() (trace stack.Trace) {
	if l := co.loop; co.worker != nil {
		l.crew.probing = &trace
		l.crew.switchTo(co.worker)
		l.crew.probing = nil
	}
	return trace
}

func (co *Co) answerProbes() {
	for l := co.loop; l.crew.probing != nil; {
		*l.crew.probing = stack.Here()
		l.crew.coros.Switch(&co.worker.coro, &l.crew.coros.Root)
	}
}
