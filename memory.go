package aio

import (
	"slices"
	"time"
)

const trimInterval = time.Second

// armTrim sees that what a burst has left behind is given back.
func (l *Loop) armTrim() {
	if l.crew.idle.Swollen() || l.sched.Swollen() {
		l.sched.Upkeep((*trim)(l), trimInterval)
	}
}

// A trim is a loop as the step that gives memory back.
type trim Loop

func (l *trim) Run() {
	l.crew.idle.Trim(l.crew.switchTo)
	l.scopes.trim(l.crew.idle.Limit())
	l.records.trim(l.crew.idle.Limit())
	l.sched.Shrink()
	l.search = search{round: l.search.round}
}

// spares is a free list. It follows the pool of coroutines in how much it keeps.
type spares[T any] []*T

func (s *spares[T]) get() *T {
	n := len(*s) - 1
	if n < 0 {
		return new(T)
	}
	v := (*s)[n]
	(*s)[n] = nil
	*s = (*s)[:n]
	return v
}

func (s *spares[T]) put(v *T, limit int) {
	if len(*s) < limit {
		*s = append(*s, v)
	}
}

func (s *spares[T]) trim(limit int) {
	if len(*s) > limit {
		*s = slices.Clone((*s)[:limit])
	}
}
