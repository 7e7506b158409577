package aio

import (
	"github.com/aio-go/aio/internal/cancel"
	"github.com/aio-go/aio/internal/driver"
)

// This file tells a driver when a cancellation unwinds past something that a task has
// done. A deed is on the trail of the innermost scope that is open around it, and moves
// outward as scopes end. A request passes the trails of the scopes that it reaches.

func init() {
	driver.Track = func(co, deed any) { co.(*Co).track(deed.(*cancel.Deed)) }
}

// track puts d where the task now is. A task may end before the one that it works for
// is cancelled, so a deed that is outside all of its scopes is that one's too.
func (co *Co) track(d *cancel.Deed) {
	var enclosing *cancel.Trail
	if co.scope == nil {
		if awaiter := co.firstAwaiter(); awaiter != nil {
			enclosing = awaiter.trailOf(awaiter.scope)
		} else if g := co.parent; g != nil {
			enclosing = g.co.trailOf(g.scope)
		}
	}
	d.Put(co.trailOf(co.scope), enclosing)
}

func (co *Co) firstAwaiter() *Co {
	if first := co.waiters.Front(); first != nil {
		awaiter, _ := first.Value.(*resumption)
		return (*Co)(awaiter)
	}
	return nil
}

// trailOf returns the trail of s, or the task's own if s is nil.
func (co *Co) trailOf(s *scope) *cancel.Trail {
	w := co.worker
	if w.trail == nil {
		w.trail = new(cancel.Trail) // apart from the worker, which the next task reuses
	}
	if s == nil {
		return w.trail
	}
	return &s.trail
}

// passTrails is called as a request is made, and as it is thrown, since it may have been held.
func (co *Co) passTrails() {
	if co.worker == nil || co.worker.trail == nil {
		return
	}
	for s := range co.reached() { //nolint:errcheck // the causes do not matter here
		co.trailOf(s).Pass()
	}
}
