// Package aiodebug shows what the tasks of a loop are doing.
//
//   - A [Monitor] prints the tree of tasks, and serves it over HTTP, even while the
//     loop is stuck.
//   - A [Watchdog] names a task that runs too long without suspending.
//   - A [Timeline] records what happened, for a browser or a trace viewer.
//
// Each is turned on by an option of [aio.Run]. A loop without any pays one branch
// for each event.
package aiodebug

import (
	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/observe"
)

// observing returns an option that calls attach for each loop that it is given to, and
// sends that loop's events to the function that attach returns.
func observing(o observe.Observer, attach func(observe.Loop) func(observe.Event)) aio.Option {
	o.Attach = func(l observe.Loop, o *observe.Observer) { o.Event = attach(l) }
	return observe.Option(o).(aio.Option)
}
