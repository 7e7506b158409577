// Package stepping is how a simulator runs many loops on one goroutine, without aio
// exporting more. A stepped loop has no goroutine and no alarm of its own: it stands
// still unless Step is called.
package stepping

import (
	"time"

	"github.com/aio-go/aio/internal/observe"
	"github.com/aio-go/aio/internal/sched"
)

// New returns a loop for a func(*aio.Co) error and a []aio.Option. This package cannot
// import aio, which fills it in.
var New func(main, opts any, world World) Loop

// A World is what a stepped loop has around it.
type World struct {
	// Network is for the loop's drivers, in place of the system's.
	Network any

	// Posted is called, on any goroutine, when the next Step will have a post to run.
	Posted func()

	// Settle returns when all other goroutines are blocked.
	Settle func()

	// Preempt is as in [observe.Observer].
	Preempt func() bool
}

// A Loop is an aio.Loop that is stepped. Being stopped is not an error for it. One
// goroutine at a time may use it. The one that calls Step may call Tasks between two.
type Loop interface {
	observe.Loop

	// Schedule has step run on the loop's next turn.
	Schedule(step sched.Step)

	// Step runs the loop until it is idle, or for a few dozen turns. If a callback calls
	// runtime.Goexit so does Step, and another goroutine may then carry on.
	Step() State

	// Alarm returns how long after New an idle loop is next to be stepped.
	Alarm() time.Duration

	// Open reports whether goroutines may be working for the loop.
	Open() bool

	// Freeze says that the loop will not be stepped again, except to be shut down. Its tasks
	// stop using channels. It returns the failure for which the loop was shutting down, or nil.
	Freeze() error

	// Outcome returns what aio.Run would return or raise, once the loop has ended.
	Outcome() error
}

// A State is how Step has left a loop.
type State uint8

// The states.
const (
	Idle State = iota
	Busy
	Ended
)
