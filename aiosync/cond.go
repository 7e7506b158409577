package aiosync

import "github.com/aio-go/aio"

// A Cond lets tasks wait until a condition holds. It has no lock: nothing can run
// between the test of the condition and the suspension. So a cancelled waiter has
// nothing to take back before it unwinds. The zero value is ready to use.
type Cond struct{ waiters aio.WaitQueue }

// Wait suspends until holds returns true, and not at all if it already does. holds
// is tried again after each wake-up, and must not suspend.
//
// If cancelled, Wait passes a Signal that it had been given to the next waiter.
func (c *Cond) Wait(co *aio.Co, holds func() bool) {
	co.Checkpoint()
	for !holds() {
		c.waiters.Wait(co, c.Signal)
	}
}

// Signal wakes the task that has waited longest, if any. When tasks wait for
// different conditions, use Broadcast.
func (c *Cond) Signal() { c.waiters.WakeOne() }

// Broadcast wakes every waiting task.
func (c *Cond) Broadcast() { c.waiters.WakeAll() }
