// Package coro passes control among coroutines made by [iter.Pull], from any one
// straight to any other.
//
// A Pull is a seat in which one goroutine is always parked. Calling next frees the one that
// is parked in yield, calling yield frees the one in next, and either way the caller takes
// its place. Neither has to be the goroutine that the Pull made. So n coroutines and their
// root share n seats, and to pass control is to take the seat of the one that is to have it.
//
// When a coroutine ends, so does its Pull, which frees whoever sits there. That one has not
// been given control, and takes the seat of the one that has.
package coro

import "iter"

// Next is the first result of an iter.Pull.
type Next = func() (struct{}, bool)

// Yield is the function that an iter.Pull gives its body.
type Yield = func(struct{}) bool

type seat struct {
	next   Next
	yield  Yield
	inNext bool // where its occupant is parked
}

// A Coro is a coroutine, or the root of a Set.
type Coro struct {
	own seat  // its Pull
	at  *seat // where it is parked
}

// A Set is a root goroutine and the coroutines that share its thread of control. The root
// must not be locked to a thread.
type Set struct {
	Root   Coro
	target *Coro
	burial func() // is set while there is no target
}

// Start prepares c to run body when control first reaches it. body must begin with
// Bind. It must name its successor with Aim before it returns, and call Die or
// Crash if it ends in any other way.
func (c *Coro) Start(body func(Yield)) {
	c.own.next, _ = iter.Pull(body)
	c.at = &c.own
}

// Bind gives c the argument of its body.
func (c *Coro) Bind(yield Yield) { c.own.yield = yield }

// Switch passes control from the running coroutine to another, and returns when
// control comes back.
func (s *Set) Switch(from, to *Coro) {
	for s.Aim(to); !s.Reached(from); {
		if next, yield := s.Route(from); next != nil {
			next()
		} else {
			yield(struct{}{})
		}
	}
}

// Aim names the coroutine that is to get control.
func (s *Set) Aim(to *Coro) { s.target = to }

// Reached reports whether c is the coroutine aimed at.
func (s *Set) Reached(c *Coro) bool {
	if s.target == nil {
		s.burial()
	}
	return s.target == c
}

// Route returns the one function that from must call to pass control on.
func (s *Set) Route(from *Coro) (Next, Yield) {
	from.at = s.target.at
	return from.at.take()
}

func (s *seat) take() (Next, Yield) {
	if s.inNext = !s.inNext; s.inNext {
		return s.next, nil
	}
	return nil, s.yield
}

// Die passes control to the root from a coroutine that runtime.Goexit is ending.
// Pull would repeat that in the occupant of its seat, so a goroutine is made to sit there.
func (s *Set) Die(c *Coro) {
	seated, gone := make(chan struct{}), make(chan struct{})
	s.target, s.burial = nil, func() {
		close(seated)
		<-gone
		s.target, s.burial = &s.Root, nil
	}
	go func() {
		defer close(gone)
		if next, yield := c.own.take(); next != nil {
			next()
		} else {
			yield(struct{}{})
		}
	}()
	<-seated
}

// Crash ends the process with a panic that a coroutine has recovered. Pull would raise it in
// the occupant of its seat, or else drop it.
func Crash(value error) {
	go func() { panic(value) }()
	select {}
}
