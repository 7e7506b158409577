// Package coro passes control among coroutines made by [iter.Pull].
//
// Pull is asymmetric: a coroutine can resume another, or yield to the one that
// resumed it. Going through a central goroutine would cost two switches for each
// transfer. So the running coroutine resumes its target itself, which forms a
// chain of resumers that starts at the root, and yields only to reach a target
// that is already in the chain. No pattern pays more than two switches on average,
// and two common ones pay one:
//
//   - Two coroutines that take turns: one resumes, and the other yields.
//   - A crowd that finishes and is used again. Each resumes the next as it goes
//     idle, and the pool hands them out in reverse, so each is one yield away.
package coro

import "iter"

// maxDepth bounds the chain, and so the time that it takes to get back to the root.
const maxDepth = reserve

// Resume is the next function of an iter.Pull.
type Resume = func() (struct{}, bool)

// Yield is the function that an iter.Pull gives its body.
type Yield = func(struct{}) bool

// A Coro is a coroutine, or the root of a Set.
type Coro struct {
	resume Resume
	yield  Yield
	depth  int32 // place in the chain, the root's being 1; 0 when outside it
	idle   bool  // it is the root, or in Rest
	// covered is set if its resumer is busy. The chain stops there, since that one
	// will soon want control back.
	covered bool
}

// A Set is a root goroutine and the coroutines that share its thread of control.
type Set struct {
	root    Coro
	target  *Coro
	resting bool  // control is coming from Rest, so busy coroutines leave the chain
	dying   *Coro // stopped half-way through a runtime.Goexit
}

// Root returns the Coro that stands for the calling goroutine, which must not be
// locked to a thread.
func (s *Set) Root() *Coro {
	s.root.depth, s.root.idle = 1, true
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
func (s *Set) Switch(from, to *Coro) { s.pass(from, to, false) }

// Rest is Switch for a coroutine that has nothing to do.
func (s *Set) Rest(from, to *Coro) { s.pass(from, to, true) }

func (s *Set) pass(from, to *Coro, resting bool) {
	s.target, s.resting = to, resting
	wasIdle := from.idle
	for from.idle = wasIdle || resting; !s.Reached(from); {
		if resume, yield := s.Route(from); resume != nil {
			resume()
		} else {
			yield(struct{}{})
		}
	}
	if from.idle = wasIdle; s.dying != nil {
		s.bury()
	}
}

// Aim names the coroutine that is to get control.
func (s *Set) Aim(to *Coro) { s.target, s.resting = to, false }

// Reached reports whether c is the coroutine aimed at.
func (s *Set) Reached(c *Coro) bool { return s.target == c }

// Route returns the one function that from must call to pass control on.
func (s *Set) Route(from *Coro) (Resume, Yield) {
	to := s.target
	if to.depth != 0 || from.covered || from.depth == maxDepth || s.resting && !from.idle {
		from.depth = 0
		return nil, from.yield
	}
	to.depth, to.covered = from.depth+1, !from.idle
	return to.resume, nil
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
	s.dying, s.target = nil, c
	go func() {
		defer close(done)
		c.resume()
	}()
	<-done
}
