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

// Resume and Yield are the two halves of an iter.Pull.
type (
	Resume = func() (struct{}, bool)
	Yield  = func(struct{}) bool
)

// A Coro is a coroutine, or the root of a Set.
type Coro struct {
	resume Resume
	yield  Yield
	depth  int8 // place in the chain, the root's being 1; 0 when outside it
}

// A Set is a root goroutine and the coroutines that share its thread of control.
type Set struct {
	root   Coro
	target *Coro
	dying  *Coro // stopped half-way through a runtime.Goexit
}

// Root returns the Coro that stands for the calling goroutine, which must not be
// locked to a thread.
func (s *Set) Root() *Coro {
	s.root.depth = 1
	return &s.root
}

// Start prepares c to run body when control first reaches it. body must begin with
// Bind. It must name its successor with Aim before it returns, and defer Die if it
// may call runtime.Goexit.
func (c *Coro) Start(body func(Yield)) { c.resume, _ = iter.Pull(body) }

// Bind gives c the argument of its body.
func (c *Coro) Bind(yield Yield) { c.yield = yield }

// Switch passes control from the running coroutine to another, and returns when
// control comes back.
func (s *Set) Switch(from, to *Coro) {
	for s.Aim(to); !s.Reached(from); {
		if resume, yield := s.Route(from); resume != nil {
			resume()
		} else {
			yield(struct{}{})
		}
	}
	if s.dying != nil {
		s.bury()
	}
}

// Aim names the coroutine that is to get control.
func (s *Set) Aim(to *Coro) { s.target = to }

// Reached reports whether c is the coroutine aimed at.
func (s *Set) Reached(c *Coro) bool { return s.target == c }

// Route returns the one function that from must call to pass control on.
func (s *Set) Route(from *Coro) (Resume, Yield) {
	to := s.target
	if to.depth != 0 || from.depth == maxDepth {
		from.depth = 0
		return nil, from.yield
	}
	to.depth = from.depth + 1
	return to.resume, nil
}

// Rest is Switch for a coroutine that has nothing to do. It leaves the chain at
// once, so that nothing has to pass through it.
func (s *Set) Rest(from, to *Coro) {
	s.target = to
	from.depth = 0
	from.yield(struct{}{})
}

// Die passes control to the root from a coroutine that runtime.Goexit is ending.
// Pull repeats a Goexit in the resumer, so c must not end under an innocent one.
func (s *Set) Die(c *Coro) {
	s.dying = c
	s.Rest(c, &s.root)
}

// bury lets the dying coroutine end, at the expense of a goroutine made for that.
func (s *Set) bury() {
	c, done := s.dying, make(chan struct{})
	s.dying = nil
	go func() {
		defer close(done)
		c.resume()
	}()
	<-done
}
