package aio

import (
	"context"
	"time"

	"github.com/aio-go/aio/internal/failure"
	"github.com/aio-go/aio/internal/lifeline"
)

// This file gives Calls their ctx. The Calls of a Timeout, Group or Cleanup share one,
// as do those of a task that are in none. It ends with its scope, or as soon as a
// request that reaches the scope is forwarded or thrown.

// callContext returns the ctx for a Call that begins now, and whether that is past a
// deadline whose request has yet to come.
func (co *Co) callContext() (ctx context.Context, late bool) {
	line := &co.worker.line
	if s := co.scope; s != nil && s.life != nil {
		line = &s.life.line
	}
	deadline, late := co.deadline()
	if *line == nil {
		*line = new(lifeline.Line)
		co.worker.lines++
	}
	return (*line).Context(co.values, deadline), late && co.Cancelling() == 0
}

// endLine ends *line, if there is one. The next Call gets another.
func (w *worker) endLine(line **lifeline.Line, cause error) {
	if l := *line; l != nil {
		*line = nil
		w.lines--
		if failure.Expired(cause) {
			l.End(context.DeadlineExceeded, cause)
		} else {
			l.End(context.Canceled, cause)
		}
	}
}

// endReachedLines ends the ctx of each scope that a waiting request reaches.
func (co *Co) endReachedLines() {
	w := co.worker
	if w == nil || w.lines == 0 {
		return
	}
	for s, cause := range co.reached() {
		if s == nil {
			w.endLine(&w.line, cause)
		} else {
			w.endLine(&s.line, cause)
		}
	}
}

// deadline returns the first time at which the task is sure to be asked to stop, or
// the zero time. It looks outward through groups, as far as a Cleanup. late says that
// it has left out a time which has only just passed.
func (co *Co) deadline() (first time.Time, late bool) {
	consider := func(when time.Time) (live bool) {
		if when.IsZero() {
			return true
		}
		left := time.Until(when)
		if live = left > 0; live && (first.IsZero() || when.Before(first)) {
			first = when
		}
		late = late || !live && left > -deadlineLag
		return live
	}
	for s := co.scope; ; co, s = co.parent.co, co.parent.scope {
		for ; s != nil; s = s.outer {
			if s.line != nil && consider(s.line.Deadline()) {
				return first, late // an earlier Call has looked further
			}
			if !s.movable && (s.expired || s.timer.Armed() && !consider(co.loop.sched.Due(&s.timer))) {
				late = true
			}
			if s.kind == cleanupScope {
				return first, late
			}
		}
		if co.parent == nil {
			break
		}
	}
	if co.role == delegated {
		consider(co.values.deadline)
	}
	if !co.spared {
		consider(co.loop.values.deadline)
	}
	return first, late
}
