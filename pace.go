package aio

import (
	"log/slog"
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
	if l := co.loop; l.tenure.Overrun() || l.observers != nil && l.preempted() {
		co.Yield()
	}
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
