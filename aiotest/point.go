package aiotest

import (
	"fmt"

	"github.com/aio-go/aio/internal/harness"
	"github.com/aio-go/aio/internal/observe"
	"github.com/aio-go/aio/internal/stack"
)

// An address names a point in a way that holds from run to run, even if goroutines
// change how the tasks interleave.
type address struct {
	path string // "1" is the first target, and "1.2" the second task that it started
	wait int    // the task's nth suspension, or 0 for its start
	op   int    // in place of wait, its nth Call or operation on a stream
}

// A point is a task's start, or one of its suspensions or operations.
type point struct {
	address
	task  observe.Task
	trace stack.Trace // of the suspension or operation, or of the call that started the task
}

// A moment is when, at a point, the target is cancelled or the operation fails.
type moment struct {
	address
	ready bool // the task is about to run; otherwise it has just been parked
}

func (p point) moments() []moment {
	if p.wait == 0 { // a start or an operation
		return []moment{{p.address, true}}
	}
	return []moment{{p.address, false}, {p.address, true}}
}

// String is the name of the moment's subtest.
func (m moment) String() string {
	switch {
	case m.op > 0:
		return fmt.Sprintf("task%s-op%d-fails", m.path, m.op)
	case m.wait == 0:
		return fmt.Sprintf("task%s-start", m.path)
	case m.ready:
		return fmt.Sprintf("task%s-wait%d-woken", m.path, m.wait)
	}
	return fmt.Sprintf("task%s-wait%d-parked", m.path, m.wait)
}

// describe says what the task was doing at m, which is a moment of p.
func (p point) describe(m moment, target observe.Task) string {
	who, text := "it", ""
	if p.task != target {
		who = fmt.Sprintf("task %q", p.task.Name())
	}
	switch {
	case m.op > 0:
		text = fmt.Sprintf("task %q was given ErrInjected by", p.task.Name())
	case m.wait == 0:
		text = fmt.Sprintf("before %s had run, after being started by", who)
	case m.ready:
		text = fmt.Sprintf("when %s had been woken, but had not yet run, in", who)
	default:
		text = fmt.Sprintf("while %s was parked in", who)
	}
	return harness.Indent(fmt.Sprintf("%s %s\n%s", text, site(p.trace), p.trace))
}

// A throw is where a cancellation landed.
type throw struct {
	task  observe.Task
	trace stack.Trace // nil if the task never started
}

func (t throw) where() string {
	if t.trace == nil {
		return "before its first step"
	}
	if t.trace.Site().Call == "" {
		return "as it returned"
	}
	return "in " + site(t.trace)
}

func site(trace stack.Trace) string {
	s := trace.Site()
	if s.Place == "" { // the task runs only the library's code
		return s.Call
	}
	return s.Call + " at " + s.Place
}
