package aiosync

import (
	"fmt"

	"github.com/aio-go/aio"
)

// A Semaphore lets a limited number of tasks hold a permit, first come first served.
type Semaphore struct {
	permits int
	taken   int // held by a task, or promised to one
	// promised counts tasks that have been woken with a permit and have not yet
	// run. Newcomers queue behind them, as in asyncio.
	promised int
	waiters  aio.WaitQueue
}

// NewSemaphore returns a semaphore with n permits. It panics if n is negative.
func NewSemaphore(n int) *Semaphore {
	if n < 0 {
		panic(fmt.Sprintf("aiosync: NewSemaphore was called with %d permits; pass zero or more", n))
	}
	return &Semaphore{permits: n}
}

// Acquire takes a permit. It suspends only while there is none, or others wait.
//
// If cancelled, Acquire has taken nothing, and the next waiter gets its turn.
func (s *Semaphore) Acquire(co *aio.Co) {
	co.Checkpoint()
	if s.TryAcquire() {
		return
	}
	s.waiters.Wait(co, func() {
		s.taken--
		s.redeem()
	})
	s.redeem()
}

// redeem is called by a woken task when it runs.
func (s *Semaphore) redeem() {
	s.promised--
	for s.promise() {
	}
}

// promise gives a free permit to the first waiter, if there are both.
func (s *Semaphore) promise() bool {
	if s.taken >= s.permits || !s.waiters.WakeOne() {
		return false
	}
	s.taken++
	s.promised++
	return true
}

// TryAcquire takes a permit if Acquire would not have to wait, and reports whether
// it did.
func (s *Semaphore) TryAcquire() bool {
	if s.taken >= s.permits || s.promised > 0 {
		return false
	}
	s.taken++
	return true
}

// Release adds a permit. As in asyncio, it need not follow an Acquire, so a
// semaphore that starts at zero can count events.
func (s *Semaphore) Release() {
	s.taken--
	s.promise()
}
