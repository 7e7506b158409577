// Package coro passes control among coroutines made by [iter.Pull].
//
// Pull is asymmetric: a coroutine can resume another, or yield to the one that
// resumed it. Going through a central goroutine would cost two switches for each
// transfer. So the running coroutine resumes its target itself, which forms a
// chain of resumers that starts at the root, and yields only to reach a target
// that is already in the chain. Two coroutines that take turns pay one switch,
// and no pattern pays more than two on average.
package coro

import "iter"

// maxDepth bounds the chain. Going back down a long one would touch the stacks
// of a crowd of coroutines a second time, after they have left the cache.
const maxDepth = 3

// A Coro is a coroutine, or the root of a Set.
type Coro struct {
	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	depth  int8 // place in the chain, the root's being 1; 0 when outside it
	dying  bool // stopped half-way through a runtime.Goexit
	stop   func()
}

// A Set is a root goroutine and the coroutines that share its thread of control.
type Set struct {
	root   Coro
	target *Coro
}

// Root returns the Coro that stands for the calling goroutine, which must not be
// locked to a thread.
func (s *Set) Root() *Coro {
	s.root.depth = 1
	return &s.root
}

// Start prepares c to run body when control first reaches it. Before body
// returns or calls runtime.Goexit it must name its successor with Bequeath,
// unless Rest has returned false.
func (c *Coro) Start(body func()) {
	c.resume, c.stop = iter.Pull(func(yield func(struct{}) bool) {
		c.yield, c.dying = yield, true
		defer func() {
			// Pull would repeat a Goexit in the resumer, which is innocent.
			if c.dying {
				if r := recover(); r != nil {
					panic(r)
				}
				yield(struct{}{})
			}
		}()
		body()
		c.dying = false
	})
}

// Stop ends c, which must be resting.
func (c *Coro) Stop() { c.stop() }

// Switch passes control from the running coroutine to another, and returns when
// control comes back.
func (s *Set) Switch(from, to *Coro) {
	s.target = to
	for s.target != from {
		to = s.target
		if to.depth != 0 || from.depth == maxDepth {
			from.depth = 0
			from.yield(struct{}{})
			continue
		}
		to.depth = from.depth + 1
		if _, alive := to.resume(); alive && to.depth != 0 {
			to.bury()
		}
	}
}

// Rest is Switch for a coroutine that has nothing to do. It leaves the chain, so
// that it can be stopped, in which case Rest returns false.
func (s *Set) Rest(from, to *Coro) bool {
	s.target = to
	from.depth = 0
	return from.yield(struct{}{})
}

// Bequeath names the coroutine that gets control when the running one ends.
func (s *Set) Bequeath(to *Coro) { s.target = to }

// bury lets c finish its Goexit, at the expense of a goroutine made for that.
// Such a coroutine is the only kind that yields without leaving the chain.
func (c *Coro) bury() {
	done := make(chan struct{})
	go func() {
		defer close(done)
		c.stop()
	}()
	<-done
}
