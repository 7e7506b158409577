package hook

import (
	"time"

	"github.com/aio-go/aio/internal/stack"
)

// An Observer watches a loop, and may steer it. Any field may be nil.
type Observer struct {
	// Attach is called before the loop starts.
	Attach func(Observed)

	// Event is called on the loop. It must not suspend.
	Event func(Event)

	// Shuffle may reorder n tasks that are about to run one after another.
	Shuffle func(n int, swap func(i, j int))

	// Hold is asked about each task of a turn, before any of them runs. If it
	// reports true, the task stays ready and is asked about again on the next.
	Hold func(Task) bool
}

// Observed is a loop as observers see it.
type Observed interface {
	Loop

	// Stop begins the shutdown, as the end of Run's ctx would. It must be called
	// on the loop.
	Stop(cause error)
}

// A Task is a task as observers see it. It is comparable.
type Task interface {
	Name() string
	Cancel(cause error) bool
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
	Depth    int             // how many groups' tasks are above it
	State    string          // "new", "ready" or "waiting"
	Awaits   string          // what it is waiting for, as a phrase
	Trace    stack.Trace     // nil if it has not started
	Timeouts []time.Duration // time left in each open Timeout and Cleanup, innermost first
	Requests []RequestInfo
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
	ReportSwallowed  = "swallowed-cancellation"
	ReportUnobserved = "unobserved-failure"
	ReportLostPanic  = "interrupted-panic"
	ReportStraggler  = "straggler"
	ReportAbandoned  = "abandoned-call"
	ReportAttempt    = "failed-attempt"
)
