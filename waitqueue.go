package aio

import (
	"github.com/aio-go/aio/internal/list"
	"github.com/aio-go/aio/internal/sched"
)

// A WaitQueue is a fair line of suspended tasks. It is all that a lock or a queue
// needs to be safe under cancellation; package aiosync uses nothing else. The zero
// value is ready to use, and must not be copied afterwards.
//
// An operation that may wait should call [Co.Checkpoint] first, even when it turns
// out not to wait.
type WaitQueue struct {
	waiters list.List[sched.Step]
	len     int
}

// Wait suspends the task until it is woken.
//
// If cancelled while in line, the task has left it. If it is woken and cancelled
// before it runs, the cancellation wins: Wait calls unclaimed, if that is not nil,
// so that what the wake-up stood for can pass to another task, and then unwinds.
// unclaimed must not suspend.
func (q *WaitQueue) Wait(co *Co, unclaimed func()) { co.suspend(inLine, q, unclaimed) }

func (q *WaitQueue) enter(co *Co) {
	if q.len > 0 && q.first().loop != co.loop {
		co.misuse("on a wait queue that another loop is using", ownLoops)
	}
	w := &co.worker.wait
	w.kind, w.chosen, w.queue, w.link.Value = onQueue, false, q, (*resumption)(co)
	q.waiters.PushBack(&w.link)
	q.len++
}

func (q *WaitQueue) first() *Co { return (*Co)(q.waiters.Front().Value.(*resumption)) }

// WakeOne wakes the task that has waited longest, and reports whether there was one.
func (q *WaitQueue) WakeOne() bool {
	if q.len == 0 {
		return false
	}
	q.wakeFirst()
	return true
}

// WakeAll wakes every waiting task, in order.
func (q *WaitQueue) WakeAll() {
	for q.len > 0 {
		q.wakeFirst()
	}
}

func (q *WaitQueue) wakeFirst() {
	co := q.first()
	co.loop.verifyInside()
	co.worker.wait.chosen = true
	co.wake()
}

// Len returns the number of tasks in line. A task leaves the line the moment it is
// woken or cancelled, before it runs again.
func (q *WaitQueue) Len() int { return q.len }
