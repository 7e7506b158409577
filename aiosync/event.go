package aiosync

import "github.com/aio-go/aio"

// An Event is a flag that tasks can wait for. The zero value is not set.
type Event struct {
	set     bool
	waiters aio.WaitQueue
	selects *selects // nil until Select is used on it
}

// Set sets the flag, and wakes every waiter.
func (e *Event) Set() {
	e.set = true
	e.waiters.WakeAll()
	e.selects.wakeAll()
}

// Clear resets the flag. Tasks that Set has already woken still return from Wait.
func (e *Event) Clear() { e.set = false }

// IsSet reports whether the flag is set.
func (e *Event) IsSet() bool { return e.set }

// Wait suspends until the flag is set, and not at all if it is.
//
// If cancelled, Wait leaves the event and its other waiters as they are.
func (e *Event) Wait(co *aio.Co) {
	if e.set {
		co.Checkpoint()
		return
	}
	e.waiters.Wait(co, nil)
}
