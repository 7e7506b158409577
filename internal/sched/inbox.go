package sched

import (
	"sync"
	"sync/atomic"
)

// An inbox is the part of a Scheduler that other goroutines touch.
type inbox struct {
	posts    []Step // collected, and not yet run
	expected int

	poked    atomic.Bool
	bell     chan struct{}
	sleeping atomic.Pointer[Poller] // set while Wait is in the poller
	mu       sync.Mutex
	arrived  []Step
	sealed   bool
	posted   func() // takes the place of poke if the scheduler is stepped
}

func (in *inbox) init() { in.bell = make(chan struct{}, 1) }

// Post has Chores run step soon, and reports false if the inbox is sealed. Any
// goroutine may call it.
func (in *inbox) Post(step Step) bool {
	in.mu.Lock()
	if in.sealed {
		in.mu.Unlock()
		return false
	}
	in.arrived = append(in.arrived, step)
	in.mu.Unlock()
	if in.posted != nil {
		in.posted()
	} else {
		in.poke()
	}
	return true
}

// Expect adjusts the number of posts that are known to be coming.
func (in *inbox) Expect(delta int) { in.expected += delta }

// Seal refuses all further posts, provided that none is waiting.
func (in *inbox) Seal() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.sealed = len(in.arrived) == 0
	return in.sealed
}

// poke makes chores due, and ends a Wait.
func (in *inbox) poke() {
	if in.poked.Swap(true) {
		return
	}
	if poller := in.sleeping.Load(); poller != nil {
		(*poller).Wake()
	}
	select {
	case in.bell <- struct{}{}:
	default:
	}
}

// collectPosts adds to posts, which is not empty if a timer's step called
// runtime.Goexit before they could run.
func (in *inbox) collectPosts() {
	if !in.poked.Load() {
		return
	}
	in.poked.Store(false)
	in.mu.Lock()
	defer in.mu.Unlock()
	in.posts = append(in.posts, in.arrived...)
	clear(in.arrived)
	in.arrived = in.arrived[:0]
}

func (in *inbox) runPosts() {
	for _, step := range in.posts {
		step.Run()
	}
	clear(in.posts)
	in.posts = in.posts[:0]
}
