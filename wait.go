package aio

import (
	"time"

	"github.com/aio-go/aio/internal/list"
	"github.com/aio-go/aio/internal/observe"
	"github.com/aio-go/aio/internal/sched"
)

type waitKind uint8

const (
	notWaiting waitKind = iota // running, or in the ready queue
	onTimer
	onQueue
	onFuture
	onTask
	onShield
	onCall
)

// A wait is what a suspended task is waiting for.
type wait struct {
	kind   waitKind
	chosen bool                  // a WaitQueue woke the task
	seen   uint32                // the last search for a cycle that came here
	link   list.Node[sched.Step] // in the waiters of queue or future
	queue  *WaitQueue            // onQueue
	future *promise              // onFuture, onTask, onShield
	task   *Co                   // onTask, and onShield if a task is behind it
	call   *call                 // onCall
	timer  sched.Timer           // onTimer
}

// awaited returns the task that co is awaiting, shielded or not, or nil.
func (co *Co) awaited() *Co {
	if co.worker == nil {
		return nil
	}
	return co.worker.wait.task
}

// wake ends co's wait, whatever it is for, and queues co for the next turn.
func (co *Co) wake() {
	w := &co.worker.wait
	switch w.kind {
	case notWaiting:
		return
	case onTimer:
		co.loop.sched.Disarm(&w.timer)
	case onQueue:
		w.queue.waiters.Remove(&w.link)
		w.queue.len--
		w.queue = nil
	case onFuture, onTask, onShield:
		if w.link.Linked() {
			w.future.waiters.Remove(&w.link)
		}
		w.future, w.task = nil, nil
	case onCall:
		w.call = nil
	}
	w.kind = notWaiting
	co.loop.sched.Schedule((*resumption)(co))
}

// A resumption is a task as the step in which it runs.
type resumption Co

// Run is never called: the dispatcher resumes a task itself.
func (*resumption) Run() { panic("aio: a task was run as a plain step") }

// A waker is a task as a step that only wakes it, which takes a turn of its own,
// as a timer's callback and a shield's relay do in asyncio.
type waker Co

func (w *waker) Run() {
	co := (*Co)(w)
	if co.worker == nil {
		return
	}
	// A cancellation may have got there first, and the task may have moved on.
	switch wait := &co.worker.wait; {
	case wait.kind == onTimer && !wait.timer.Armed(), wait.kind == onShield && !wait.link.Linked():
		co.wake()
	}
}

// A pause is a way to suspend.
type pause uint8

const (
	prepared pause = iota // the caller sets up the wait, and decides about requests
	inLine                // in a WaitQueue
	oneTurn
)

// suspend is the one place where a task gives way. It runs other steps until the
// task's turn comes again.
//
// After a switch the processor mispredicts the return from every frame that was
// open, at about a fifth of the cost of the switch each. That is why this function
// does all of WaitQueue.Wait and of Yield, which inline to a call of it, and why it
// spells out coro.Set.Switch.
func (co *Co) suspend(how pause, line *WaitQueue, unclaimed func()) {
	l := co.loop
	if how != prepared {
		co.Checkpoint()
		if how == inLine {
			line.enter(co)
		} else {
			l.sched.Schedule((*resumption)(co))
		}
	}
	if co.requests != nil {
		co.forwardOwed()
	}
	l.notify(observe.Suspended, co, nil)
	if next := l.next(); next != co {
		self := &co.worker.coro
		for l.crew.coros.Aim(l.crew.coroFor(next)); !l.crew.coros.Reached(self); {
			if pull, yield := l.crew.coros.Route(self); pull != nil {
				pull()
			} else {
				yield(struct{}{})
			}
		}
		if l.crew.probing != nil {
			co.answerProbes()
		}
	}
	l.notify(observe.Resumed, co, nil)
	if how != prepared && co.asked() {
		if unclaimed != nil && co.worker.wait.chosen {
			unclaimed()
		}
		co.throw()
	}
}

// park suspends co in the wait that its caller has set up.
func (co *Co) park() { co.suspend(prepared, nil, nil) }

// Yield lets every other ready task run once. It always suspends, so it is how a
// long computation stays cancellable.
func (co *Co) Yield() { co.suspend(oneTurn, nil, nil) }

// Sleep suspends the task for at least d. If d is zero or less it is [Co.Yield].
//
// If cancelled, Sleep leaves no timer behind.
func (co *Co) Sleep(d time.Duration) {
	if d <= 0 {
		co.Yield()
		return
	}
	co.Checkpoint()
	if co.doze(d); co.asked() {
		co.throw()
	}
}

// doze suspends for d, or until a request comes.
func (co *Co) doze(d time.Duration) {
	w := &co.worker.wait
	w.kind, w.timer.Value = onTimer, (*waker)(co)
	co.loop.sched.Arm(&w.timer, d)
	co.park()
	w.timer.Value = nil
}
