package coro

import "slices"

// reserve is the number of idle coroutines that a Pool always keeps.
const reserve = 1024

// A Pool holds idle coroutines, each wrapped in a T. The zero value is empty.
//
// What a single burst leaves beyond the reserve is turned away at once, so its
// memory comes back. Only demand that returns before the next Trim raises the
// limit, and Trim lowers it again by what went unused.
type Pool[T any] struct {
	idle    []T
	extra   int // how far the limit is above the reserve
	refused int // coroutines turned away since the last Trim
	unused  int // the least len(idle) since the last Trim
}

// Get removes the most recently used coroutine, if there is one.
func (p *Pool[T]) Get() (c T, ok bool) {
	n := len(p.idle) - 1
	if n < 0 {
		return c, false
	}
	c, p.idle[n] = p.idle[n], c
	p.idle = p.idle[:n]
	p.unused = min(p.unused, n)
	return c, true
}

// Missed records that a coroutine had to be made because Get found none.
func (p *Pool[T]) Missed() {
	if p.refused > 0 {
		p.refused--
		p.extra++
	}
}

// Limit returns how many idle coroutines the pool would keep.
func (p *Pool[T]) Limit() int { return reserve + p.extra }

// Put keeps c, or reports false if c should end.
func (p *Pool[T]) Put(c T) bool {
	if len(p.idle) >= p.Limit() && !keepAll {
		p.refused++
		return false
	}
	p.idle = append(p.idle, c)
	return true
}

// Swollen reports whether Trim has anything to do.
func (p *Pool[T]) Swollen() bool { return p.extra > 0 || p.refused > 0 }

// Trim stops the coroutines beyond the reserve that nobody has needed since the
// last Trim.
func (p *Pool[T]) Trim(stop func(T)) {
	if keepAll {
		return
	}
	surplus := max(0, min(p.unused, len(p.idle)-reserve))
	for _, c := range p.idle[:surplus] {
		stop(c)
	}
	if surplus > 0 {
		p.idle = slices.Clone(p.idle[surplus:])
	}
	p.extra -= surplus
	if p.unused == len(p.idle)+surplus {
		p.extra = 0 // no demand at all
	}
	p.refused, p.unused = 0, len(p.idle)
}
