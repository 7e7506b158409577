package aio

import (
	"slices"
	"time"
)

const (
	trimInterval = time.Second
	roomyQueue   = 1 << 14
)

// armTrim sees that what a burst has left behind is given back.
func (l *Loop) armTrim() {
	if !l.trim.Armed() && (l.idle.Swollen() || cap(l.turn)+cap(l.ready) > roomyQueue) {
		l.arm(&l.trim, trimInterval)
	}
}

func (l *Loop) trimMemory() {
	l.idle.Trim(l.dismiss)
	l.scopes.trim(l.idle.Limit())
	l.records.trim(l.idle.Limit())
	l.timers.Shrink()
	l.turn, l.taken, l.ready = nil, 0, slices.Concat(l.ready)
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
