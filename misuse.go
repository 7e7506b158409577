package aio

import (
	"fmt"

	"github.com/aio-go/aio/internal/affinity"
	"github.com/aio-go/aio/internal/stack"
)

const ownLoops = "give each loop its own, and cross between loops with Do"

// misuse panics with a message that names the call, the task and the fix.
func (l *Loop) misuse(fault, fix string) {
	where := "outside any task"
	if l.current != nil {
		where = fmt.Sprintf("in task %q", l.current.Name())
	}
	panic(fmt.Sprintf("aio: %s was called %s %s; %s", stack.Here().Site().Call, where, fault, fix))
}

func misusedZero(what, fix string) {
	panic(fmt.Sprintf("aio: %s was called on a zero %s; %s", stack.Here().Site().Call, what, fix))
}

func (co *Co) misuse(fault, fix string) { co.loop.misuse(fault, fix) }

// verify checks a call that does not suspend, which a callback may make too.
func (co *Co) verify() {
	co.loop.verifyInside()
	if current := co.loop.current; current != co && (current != nil || co.loop.shutdown.stage == over) {
		co.wrongTask()
	}
}

// verifyRunning checks a call that only the task itself may make.
func (co *Co) verifyRunning() {
	co.loop.verifyInside()
	if co.loop.current != co {
		co.wrongTask()
	}
}

func (co *Co) wrongTask() {
	fix := "use the Co that was passed to this task's function"
	if co.loop.current == nil {
		fix = "a callback or a goroutine cannot suspend: start a task with Co.Go from a callback, or with Do from a goroutine"
	}
	co.misuse(fmt.Sprintf("with the Co of task %q", co.Name()), fix)
}

func (co *Co) verifyOwn(p *promise) {
	if p.loop != co.loop {
		if p.loop == nil {
			p.loop.verifyInside()
		}
		co.misuse("on a future or task of another loop", "cross between loops with Call and Do")
	}
}

// verifyInside checks, in debug mode, that the caller is on the loop.
func (l *Loop) verifyInside() {
	if l == nil || l.debug {
		l.verifyGoroutine()
	}
}

func (l *Loop) verifyGoroutine() {
	if l == nil {
		misusedZero("Future or Task", "make one with NewFuture, Go or Spawn")
	} else if l.stepper != nil && affinity.Marked() && l.stepper.inStep {
		return
	}
	select {
	case <-l.ended:
		return // results may be read from anywhere now
	default:
	}
	if !l.goroutines.Admits() && !inUsersPull() {
		panic(fmt.Sprintf("aio: %s was called on a goroutine that is not the loop's; hand the work over with Do", stack.Here().Site().Call))
	}
}

// inUsersPull reports whether the caller is on a coroutine that is not a task's. If
// a task made it with iter.Pull, it is that task as far as can be told.
func inUsersPull() (pulled bool) {
	for frame := range stack.Functions() {
		if frame == executeFrame {
			return false
		}
		pulled = pulled || stack.InPull(frame)
	}
	return pulled
}

// verifyOutside checks, in debug mode, that the caller can block without stalling l.
func (l *Loop) verifyOutside() {
	if l.debug && l.goroutines.Has() {
		l.misuse("on its own loop, and would wait for itself", "call the function directly, or start a task with Co.Go")
	}
}

// admitGoroutine counts the caller as the loop's, until it calls leave.
func (l *Loop) admitGoroutine() (leave func()) {
	if !l.debug {
		return func() {}
	}
	return l.goroutines.Join()
}
