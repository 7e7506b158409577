// Package observe is how a package watches a loop, and steers it in tests, without
// aio exporting more. An observer sees tasks only through the interfaces here.
package observe

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/aio-go/aio/internal/stack"
)

// Option returns an aio.Option that adds an observer to a loop. This package cannot
// import aio, which fills it in.
var Option func(Observer) any

// An Observer watches a loop, and may steer it. Any field may be nil.
type Observer struct {
	// Attach is called before a loop starts, with that loop's own copy of the
	// Observer. One that keeps state for each loop fills in the rest there.
	Attach func(Loop, *Observer)

	// Event is called on the loop. It must not suspend.
	Event func(Event)

	// Shuffle may reorder n tasks that are about to run one after another.
	Shuffle func(n int, swap func(i, j int))

	// Hold is asked about each task of a turn, before any of them runs. If it
	// reports true, the task stays ready and is asked about again on the next.
	Hold func(Task) bool

	// Preempt is asked at each Pace, and reports whether the task is to yield as if it
	// had held the loop for too long.
	Preempt func() bool

	// Fault is asked, on the task's own stack, as a Call or an operation on a stream
	// begins. If it returns an error, the operation fails with that.
	Fault func(Task) error

	// ReportsStalls turns off the loop's own report of a stall.
	ReportsStalls bool
}

// A Loop is an aio.Loop as observers see it. Only Post and Log may be called from
// outside it.
type Loop interface {
	// Post runs fn on the loop soon, between two turns. It reports false, and fn
	// does not run, if the loop has ended.
	Post(fn func()) bool

	// Log writes to the loop's logger.
	Log(level slog.Level, message string, args ...any)

	// AtExit runs fn after the last task has ended, before Run returns.
	AtExit(fn func())

	// Stop begins the shutdown, as the end of Run's ctx would.
	Stop(cause error)

	// Timers counts the timers of tasks and callbacks.
	Timers() int

	// Tasks describes the first limit live tasks, each before its children, and
	// counts the rest. It must be called from a function given to Post.
	Tasks(limit int) (tasks []TaskInfo, more int)
}

// A Task is a task as observers see it. It is comparable. Its methods must be
// called on the loop.
type Task interface {
	Name() string
	Label() Label
	Cancel(cause error) bool
	Cancelled() bool

	// Parent returns the task in whose group this one is, or nil.
	Parent() Task

	// Carrier returns a comparable value that two running tasks share only if they
	// run on the same goroutine.
	Carrier() any
}

// A Label is a task's name in a form that is cheap to take, and that any goroutine
// may read.
type Label struct {
	Given *string // nil for the name of the function at Entry
	Entry uintptr
}

func (l Label) String() string {
	if l.Given != nil {
		return *l.Given
	}
	return stack.Name(l.Entry)
}

// An Event is something that happened to a task.
type Event struct {
	Kind  Kind
	Task  Task   // nil for a callback
	By    Task   // the task that was running, or nil
	Owner string // of a request: "Timeout", "Group", "Cleanup" or "outside"
	Err   error
}

// Kind says what an Event is. Those marked "in place" are sent on the task's own
// stack, so stack.Here tells where the task is.
type Kind uint8

// The kinds of Event.
const (
	Spawned       Kind = iota // By started Task
	Started                   // in place: before the first step
	Suspended                 // in place: the wait is set up, and Task is about to give way
	Resumed                   // in place: the wait is over, and requests are not yet looked at
	Requested                 // Owner asked Task to stop, with cause Err
	Thrown                    // in place
	CleanupBegan              // in place
	CleanupEnded              // in place
	Ended                     // Err is Task's error; also sent for a task that never started
	CallbackBegan             // an OnDone or After callback
	CallbackEnded
)

// TaskInfo describes a live task.
type TaskInfo struct {
	Task     Task
	Name     string
	Depth    int           // how many groups' tasks are above it
	State    string        // "new", "ready" or "waiting"
	Awaits   string        // what it is waiting for, as a phrase
	Trace    stack.Trace   // nil if it has not started
	Timeouts []TimeoutInfo // innermost first
	Requests []RequestInfo
}

// Waiting says what the task waits for, and where.
func (t TaskInfo) Waiting() string {
	return fmt.Sprintf("task %q waits for %s at %s", t.Name, t.Awaits, t.Trace.Site().Place)
}

// TimeoutInfo describes an open scope whose timer is running.
type TimeoutInfo struct {
	Owner string // "Timeout" or "Cleanup"
	Left  time.Duration
}

// RequestInfo describes cancellation requests that stand against a task.
type RequestInfo struct {
	Owner string // as in Event
	By    string // the task that made it, if any did and the loop has an observer
	Stage string // "owed", "forwarded", "overdue", "held" or "landed"
	Cause error
	Count int
}

// ReportKey is the log attribute that says what kind of report a record is.
const ReportKey = "report"

// The kinds of report.
const (
	ReportSwallowed   = "swallowed-cancellation"
	ReportUnobserved  = "unobserved-failure"
	ReportLostPanic   = "interrupted-panic"
	ReportStraggler   = "straggler"
	ReportAbandoned   = "abandoned-call"
	ReportStall       = "stall"
	ReportAttempt     = "failed-attempt"
	ReportInterrupted = "interrupted-call"
	ReportExcess      = "excess-failure"
)

// The messages of a report of a stall.
const (
	TaskStalls     = "aio: a task is stalling the loop; use Call for blocking or heavy work, or Yield"
	CallbackStalls = "aio: a callback is stalling the loop; move blocking or heavy work to a task that uses Call"
)
