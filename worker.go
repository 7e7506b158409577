package aio

import (
	"github.com/aio-go/aio/internal/coro"
	"github.com/aio-go/aio/internal/stack"
)

// A worker is a pooled coroutine. It holds what a task needs only between its
// first step and its last, which keeps tasks small.
type worker struct {
	coro coro.Coro
	task *Co
	wait wait
}

// workerFor returns co's worker, or gives it one. Only the loop's own goroutine
// calls it: making a coroutine would double the stack of a small task.
func (l *Loop) workerFor(co *Co) *worker {
	if co.worker == nil && !l.reuseWorker(co) {
		l.idle.Missed()
		co.worker = &worker{task: co}
		co.worker.start()
	}
	return co.worker
}

func (l *Loop) reuseWorker(co *Co) bool {
	w, ok := l.idle.Get()
	if ok {
		co.worker, w.task = w, co
	}
	return ok
}

// coroFor returns where control must go for co, a result of next, to run.
func (l *Loop) coroFor(co *Co) *coro.Coro {
	if co == nil || co.worker == nil && !l.reuseWorker(co) {
		return l.root
	}
	return &co.worker.coro
}

// start makes w's coroutine, which runs one task after another until it is resumed
// without one. The collector walks each frame of every parked task, so this is one.
func (w *worker) start() {
	w.coro.Start(func(yield coro.Yield) {
		w.coro.Bind(yield)
		l := w.task.loop
		l.admitGoroutine()
		defer func() {
			if value := recover(); value != nil {
				panic(value) // from an observer or a log handler, not from a task
			}
			if w.task != nil {
				w.task.exited()
				l.current = nil
				l.coros.Die(&w.coro)
			}
		}()
		for w.task != nil {
			w.task.begin()
			to, stays := w.moveOn(w.task.execute())
			if !stays {
				l.coros.Aim(to)
				return
			}
			if to != nil {
				l.coros.Rest(&w.coro, to)
			}
		}
		l.coros.Aim(l.root)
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
	return l.coroFor(next), l.idle.Put(w)
}

// dismiss ends an idle worker. Only the loop's own goroutine may call it.
func (l *Loop) dismiss(w *worker) { l.coros.Switch(l.root, &w.coro) }

// trace returns the stack of a suspended task, by resuming it just to ask. Only
// the loop's own goroutine may call it.
func (co *Co) trace() (trace stack.Trace) {
	if l := co.loop; co.worker != nil {
		l.probing = &trace
		l.coros.Switch(l.root, &co.worker.coro)
		l.probing = nil
	}
	return trace
}

func (co *Co) answerProbes() {
	for l := co.loop; l.probing != nil; {
		*l.probing = stack.Here()
		l.coros.Switch(&co.worker.coro, l.root)
	}
}
