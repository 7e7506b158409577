// Package hook is how aio's sister packages reach a loop without aio exporting
// more. It cannot import aio, so aio fills in its two variables, and they take
// or return aio's types as any.
package hook

import "log/slog"

var (
	// LoopOf returns the loop of a *aio.Co. Unlike Co.Loop, it does not count
	// as opening a way in from outside.
	LoopOf func(co any) Loop

	// Option returns an aio.Option that adds an observer to a loop.
	Option func(Observer) any
)

// A Loop is the inside of an aio.Loop. Only Post may be called from outside it.
type Loop interface {
	// Post runs fn on the loop soon, between two turns. It reports false, and fn
	// does not run, if the loop has ended.
	Post(fn func()) bool

	// Expect adjusts the number of Posts to come. While it is above zero, the
	// loop is not deadlocked.
	Expect(delta int)

	// Poller returns what SetPoller was given, or nil.
	Poller() Poller
	SetPoller(Poller)

	// AtExit runs fn after the last task has ended, before Run returns.
	AtExit(fn func())

	// Log writes to the loop's logger.
	Log(level slog.Level, message string, args ...any)

	// Timers counts the timers of tasks and callbacks.
	Timers() int

	// Tasks describes the first limit live tasks, each before its children, and
	// counts the rest. It must be called from a function given to Post.
	Tasks(limit int) (tasks []TaskInfo, more int)
}

// A Poller watches descriptors for a loop.
type Poller interface {
	// Waiting reports whether any task waits for I/O. Poll is called only then.
	Waiting() bool

	// Poll wakes the tasks whose descriptors are ready. If block is set, it
	// first waits for a descriptor or for Wake. It may return early.
	Poll(block bool)

	// Wake ends the blocking Poll in progress, or else the next one. Any
	// goroutine may call it, even after the loop has ended.
	Wake()
}
