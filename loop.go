package aio

import (
	"sync/atomic"

	"github.com/aio-go/aio/internal/affinity"
	"github.com/aio-go/aio/internal/failure"
	"github.com/aio-go/aio/internal/list"
	"github.com/aio-go/aio/internal/sched"
)

// A Loop runs tasks, one at a time. Other goroutines hand it work with [Do].
type Loop struct {
	current *Co // the running task, or nil
	settings
	sched   sched.Scheduler
	tenure  sched.Tenure[Co] // its holder is nil outside any task
	pacing  pacing
	crew    crew
	scopes  spares[scope]
	records spares[requests]
	search  search

	values   values // those of Run's ctx
	main     *Co
	tasks    list.List[*Co] // those in no group
	calling  *values        // those of the running callback, or nil
	lastName *notes         // shared by the tasks that were last given one name
	exposed  bool           // user code holds the *Loop
	shutdown shutdown
	ledger   failure.Ledger

	goroutines affinity.Set // kept only in debug mode
	stepper    *steppedLoop // nil unless a simulator drives it

	refusing atomic.Bool // main has ended
	ended    chan struct{}
	err      error // set before ended is closed
}

// Loop returns the task's loop, for use with [Do]. From then on another goroutine
// may wake the loop, so it is never taken to be deadlocked.
func (co *Co) Loop() *Loop {
	co.verify()
	co.loop.exposed = true
	return co.loop
}

// next runs steps until it comes to a task, which it returns. It returns nil if
// what comes next is a job for the loop's own goroutine: chores, or a callback,
// which is user code. Every other step is a few lines of aio's that run on whichever
// stack is dispatching, and so cost no switch.
func (l *Loop) next() *Co {
	if l.stepper != nil && l.current != nil {
		l.stepper.settle(l.current)
	}
	l.current = nil
	for {
		step := l.sched.Peek()
		if r, ok := step.(*resumption); ok {
			l.sched.Take()
			if co := (*Co)(r); co.worker != nil || co.requests == nil || !co.stillborn() {
				l.current = co
				l.tenure.Pass(co)
				return co
			}
		} else if step == nil {
			if !l.sched.NextTurn() {
				return nil
			}
			l.steer()
		} else if _, ok := step.(*callback); ok {
			return nil
		} else {
			l.sched.Take()
			step.Run()
		}
	}
}

// drive is the loop's own goroutine, the root of its coroutines. Tasks pass
// control among themselves, and come back here only for work that needs a deep
// stack, may block, or runs user code outside a task.
func (l *Loop) drive() {
	finished := false
	defer func() {
		if !finished { // a callback called runtime.Goexit
			l.goexit()
			go l.drive()
		}
	}()
	defer l.admitGoroutine()()
	l.resume()
	for l.runTurns(); l.awaitWork(); l.runTurns() {
		l.sched.BeginTurn()
		l.steer()
	}
	finished = true
	l.rest()
	l.end()
}

// runTurns returns when nothing is ready, or chores are due.
func (l *Loop) runTurns() {
	for {
		switch co := l.next(); {
		case co != nil:
			// Control comes back with current set if that task has found no idle worker.
			for ; co != nil; co = l.current {
				l.crew.switchTo(l.crew.workerFor(co))
			}
		case l.sched.Peek() != nil:
			step := l.sched.Peek()
			l.sched.Take()
			step.Run()
		default:
			return
		}
	}
}

func (l *Loop) end() {
	l.sched.Close()
	l.crew.dismissAll()
	l.err = l.outcome()
	close(l.ended)
}

// awaitWork does the chores, and waits while nothing is ready. It reports false when
// the loop has ended.
func (l *Loop) awaitWork() bool {
	l.tenure.Pass(nil)
	for {
		l.sched.Chores()
		l.armTrim()
		switch {
		case l.sched.Ready():
			return true
		case l.finished():
			if l.sched.Seal() {
				return false
			}
		case !l.sched.CanWake() && !l.exposed:
			l.reportDeadlock()
		default:
			l.rest()
			l.sched.Wait()
			l.resume()
		}
	}
}

// rest and resume enclose a wait in which the loop has nothing to do.
func (l *Loop) rest() {
	if l.tenure.Rest(); l.debug {
		l.goroutines.SetAwake(false)
	}
}

func (l *Loop) resume() {
	if l.tenure.Resume(l.current); l.debug {
		l.goroutines.SetAwake(true)
	}
}
