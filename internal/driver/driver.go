// Package driver is how a package gives a loop I/O, without aio exporting more. A
// driver sees the loop's scheduler, and nothing of its tasks: it wakes those through
// aio's exported calls.
package driver

import "github.com/aio-go/aio/internal/sched"

// LoopOf returns the loop of a *aio.Co. Unlike Co.Loop, it does not count as opening
// a way in from outside. This package cannot import aio, which fills it in.
var LoopOf func(co any) Loop

// Begin opens an operation of a *aio.Co on something that belongs to owner, or to any loop
// if that is nil. It does what Checkpoint does, and returns the error with which a test wants
// the operation to fail, or nil. aio fills it in.
var Begin func(co any, owner Loop) error

// Track says that the task of a *aio.Co has just done a *cancel.Deed, whose Passed is to
// be set if a cancellation unwinds past that. aio fills it in.
var Track func(co, deed any)

// A Loop is the part of a [sched.Scheduler] that a driver may use. Only Post may be
// called from outside the loop.
type Loop interface {
	Post(sched.Step) bool
	Expect(delta int)
	Turns() uint64
	Schedule(sched.Step)
	Poller() sched.Poller
	SetPoller(sched.Poller)
	AtExit(fn func())

	// Network returns what a simulator has in place of the system's, or nil.
	Network() any
}
