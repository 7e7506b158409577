package aio

import (
	"log/slog"
	"runtime"
	"slices"

	"github.com/aio-go/aio/internal/observe"
)

// Pace is [Co.Checkpoint], and also [Co.Yield] if the task has held the loop for
// about 10 ms. A call that takes from a source which may never run dry begins with
// it, as Get, Recv, Send and the calls of streams do, so that a backlog can neither
// starve other tasks nor outrun a cancellation. On virtual time it never yields,
// unless the schedule is being shuffled.
func (co *Co) Pace() {
	co.Checkpoint()
	l := co.loop
	if l.tenure.Overrun() || l.pacing.hog == co && l.hurried() ||
		l.observers != nil && l.preempted() || l.stepper != nil && l.stepper.preempts() {
		co.giveWay()
	}
}

// hurriedTurns is more than a cancellation takes to pass from one task to the next.
const hurriedTurns = 8

// pacing keeps a task with a backlog from taking a whole slice on each of the turns that
// a cancellation needs to go down through groups and come back.
type pacing struct {
	hog       *Co    // the last task that has come back from giving way
	hogTurn   uint64 // on which it did
	hurryTill uint64 // a turn
}

// hurry is told each time that a cancellation moves.
func (l *Loop) hurry() { l.pacing.hurryTill = l.sched.Turns() + hurriedTurns }

func (l *Loop) hurried() bool {
	turn := l.sched.Turns()
	return turn == l.pacing.hogTurn && turn < l.pacing.hurryTill
}

func (co *Co) giveWay() {
	l := co.loop
	if !l.hurried() && l.stepper == nil {
		runtime.Gosched() // with one processor, the goroutines of Calls have been waiting too
	}
	l.sched.WantChores()
	co.Yield()
	l.pacing.hog, l.pacing.hogTurn = co, l.sched.Turns()
}

func (l *Loop) preempted() bool {
	return slices.ContainsFunc(l.observers, func(o observe.Observer) bool { return o.Preempt != nil && o.Preempt() })
}

// tick runs on Run's goroutine, every few milliseconds while the loop is busy.
func (l *Loop) tick() {
	switch co, stalled := l.tenure.Tick(); {
	case !stalled || slices.ContainsFunc(l.observers, func(o observe.Observer) bool { return o.ReportsStalls }):
	case co != nil:
		l.report(slog.LevelWarn, observe.ReportStall, observe.TaskStalls, "task", co.Name())
	default:
		l.report(slog.LevelWarn, observe.ReportStall, observe.CallbackStalls)
	}
}
