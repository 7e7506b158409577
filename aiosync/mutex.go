package aiosync

import "github.com/aio-go/aio"

// A Mutex is a lock that can be held across suspensions. It is not reentrant. The
// zero value is unlocked.
type Mutex struct {
	locked  bool
	waiters aio.WaitQueue
}

// Lock takes the lock. It suspends only while another task has it.
//
// If cancelled, Lock has not taken it, and the next waiter gets its turn.
func (m *Mutex) Lock(co *aio.Co) {
	co.Checkpoint()
	if !m.TryLock() {
		m.waiters.Wait(co, m.Unlock)
	}
}

// TryLock takes the lock if it is free, and reports whether it did.
func (m *Mutex) TryLock() bool {
	free := !m.locked
	m.locked = true
	return free
}

// Unlock hands the lock to the first waiter, or frees it. It panics if m is not
// locked.
func (m *Mutex) Unlock() {
	if !m.locked {
		panic("aiosync: Mutex.Unlock was called on a mutex that is not locked; defer it only after Lock has returned")
	}
	m.locked = m.waiters.WakeOne()
}
