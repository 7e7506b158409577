package aiosync

import (
	"fmt"

	"github.com/aio-go/aio"
)

// A Barrier holds tasks until a fixed number have arrived, and then lets them all
// go on. It can be used again at once.
type Barrier struct {
	parties int
	waiters aio.WaitQueue
	round   *round
}

// A round hands out indices. They are given on the way out, so that a task that
// left the line early never had one.
type round struct{ left int }

// NewBarrier returns a barrier for n tasks. It panics if n is less than one.
func NewBarrier(n int) *Barrier {
	if n < 1 {
		panic(fmt.Sprintf("aiosync: NewBarrier was called with %d parties; pass one or more", n))
	}
	return &Barrier{parties: n, round: new(round)}
}

// Wait suspends until n tasks have called it, unless this is the last of them. It
// returns an index from 0 to n-1 that no other task of the round gets. The last
// task to arrive gets 0, so some task always does.
//
// If cancelled before the last task arrives, Wait does not count as having arrived.
func (b *Barrier) Wait(co *aio.Co) int {
	co.Checkpoint()
	r := b.round
	if b.waiters.Len() == b.parties-1 {
		b.round = new(round)
		b.waiters.WakeAll()
		return 0
	}
	b.waiters.Wait(co, nil)
	r.left++
	return r.left
}
