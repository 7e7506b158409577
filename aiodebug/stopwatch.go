package aiodebug

import (
	"fmt"
	"time"

	"github.com/aio-go/aio/internal/observe"
	"github.com/aio-go/aio/internal/stack"
)

// spareGoroutines is how many goroutines a stopwatch remembers beyond those that
// its loop's live tasks could account for.
const spareGoroutines = 4096

// A stopwatch times the step that a loop is running. Its owner locks it.
type stopwatch struct {
	epoch      time.Time
	step       step
	live       int            // tasks
	goroutines map[any]string // by the task's carrier, or nil for the loop's own
}

// A step is a task's run from one suspension to the next, or a callback.
type step struct {
	running   bool
	task      observe.Task // nil for a callback; only to be compared
	label     observe.Label
	goroutine string
	began     time.Duration
}

func newStopwatch() stopwatch {
	return stopwatch{epoch: time.Now(), goroutines: make(map[any]string)}
}

func (w *stopwatch) record(e observe.Event) {
	switch e.Kind {
	case observe.Spawned:
		w.live++
	case observe.Started, observe.Resumed:
		w.step = step{true, e.Task, e.Task.Label(), w.goroutine(e.Task.Carrier()), time.Since(w.epoch)}
	case observe.CallbackBegan:
		w.step = step{running: true, goroutine: w.goroutine(nil), began: time.Since(w.epoch)}
	case observe.Suspended, observe.CallbackEnded:
		w.step = step{}
	case observe.Ended:
		w.step = step{}
		if w.live--; len(w.goroutines) > 2*w.live+spareGoroutines {
			w.goroutines = make(map[any]string)
		}
	}
}

// goroutine returns the number of the calling goroutine, which takes microseconds
// to find.
func (w *stopwatch) goroutine(carrier any) string {
	id, ok := w.goroutines[carrier]
	if !ok {
		id = stack.Goroutine()
		w.goroutines[carrier] = id
	}
	return id
}

func (w *stopwatch) age(s step) time.Duration { return time.Since(w.epoch) - s.began }

func (s step) String() string {
	if s.task == nil {
		return "a callback"
	}
	return fmt.Sprintf("task %q", s.label)
}
