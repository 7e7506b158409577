package aiodebug

import (
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/observe"
)

// stackDuty is the inverse of the share of time that a watchdog may spend on taking
// stacks, which stops the world.
const stackDuty = 20

// Watchdog returns an option that reports a task or callback that has run for limit
// without suspending, and so is holding up every other. The report is a warning to
// the loop's logger, made once for each stall and while it lasts, with the task's
// name and stack. It replaces the loop's own report, which comes after a second and
// has no stack. Watchdog panics if limit is not positive.
//
// Taking the stack pauses the process, for longer the more goroutines it has. A
// stall that closely follows another is reported without one.
func Watchdog(limit time.Duration) aio.Option {
	if limit <= 0 {
		panic(fmt.Sprintf("aiodebug: Watchdog was given a limit of %v; pass one above zero", limit))
	}
	return observing(observe.Observer{ReportsStalls: true}, func(l observe.Loop) func(observe.Event) {
		w := &watchdog{loop: l, limit: limit, watch: newStopwatch()}
		w.reporting.Lock() // the timer may fire before it has been stored
		defer w.reporting.Unlock()
		w.armed, w.timer = true, time.AfterFunc(limit, w.check)
		l.AtExit(w.stop)
		return w.record
	})
}

// A watchdog's timer is armed only while the loop is busy, and is not moved at each
// step: when it fires, it works out how long the step of the moment has left.
type watchdog struct {
	loop  observe.Loop
	limit time.Duration
	timer *time.Timer

	mu       sync.Mutex
	watch    stopwatch
	armed    bool
	reported step

	reporting sync.Mutex // held, without mu, for as long as a report takes
	stopped   bool
	nextStack time.Time
}

func (w *watchdog) record(e observe.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.watch.record(e); w.watch.step.running && !w.armed && w.watch.step != w.reported {
		w.armed = true
		w.timer.Reset(w.limit)
	}
}

func (w *watchdog) check() {
	w.reporting.Lock()
	defer w.reporting.Unlock()
	if w.stopped {
		return
	}
	if s, age, ok := w.stalled(); ok {
		w.report(s, age)
	}
}

func (w *watchdog) stalled() (s step, age time.Duration, ok bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	s, age = w.watch.step, w.watch.age(w.watch.step)
	if w.armed = s.running && age < w.limit; w.armed {
		w.timer.Reset(w.limit - age)
		return s, age, false
	}
	w.reported = s
	return s, age, s.running
}

func (w *watchdog) report(s step, age time.Duration) {
	message, args := observe.CallbackStalls, []any{}
	if s.task != nil {
		message, args = observe.TaskStalls, []any{"task", s.label.String()}
	}
	args = append(args, "for", age.Round(time.Microsecond))
	if frames := w.stackOf(s); frames != "" {
		args = append(args, "stack", frames)
	}
	// Logging is safe off the loop: it reads only what was set before the loop began.
	w.loop.Log(slog.LevelWarn, message, append(args, observe.ReportKey, observe.ReportStall)...)
}

// stackOf returns "" if it is too soon for another stack, or too late for s's.
func (w *watchdog) stackOf(s step) string {
	began := time.Now()
	if began.Before(w.nextStack) {
		return ""
	}
	frames := ownFrames(allStacks()[s.goroutine])
	w.nextStack = began.Add(stackDuty * time.Since(began))
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.watch.step != s {
		return ""
	}
	return frames
}

// stop sees that nothing is reported after Run has returned.
func (w *watchdog) stop() {
	w.reporting.Lock()
	defer w.reporting.Unlock()
	w.stopped = true
	w.timer.Stop()
}
