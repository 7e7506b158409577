// Package timerheap orders timers by due time, and timers due together by the
// order in which they were added.
package timerheap

import (
	"math"
	"slices"
)

// Never is later than every due time that can be reached.
const Never = math.MaxInt64

// arity 4 halves the depth of a binary heap, and siblings share cache lines.
const arity = 4

// A Timer is a place in at most one Heap.
type Timer[T any] struct {
	slot  int // index in the heap plus one, or zero
	Value T
}

// Armed reports whether t is in a heap.
func (t *Timer[T]) Armed() bool { return t.slot != 0 }

// An entry holds its own key, so that comparing never follows a pointer.
type entry[T any] struct {
	when  int64
	order uint64
	timer *Timer[T]
}

func (e *entry[T]) before(other *entry[T]) bool {
	return e.when < other.when || e.when == other.when && e.order < other.order
}

// A Heap is an indexed min-heap of timers. The zero value is empty.
//
// Most timers are timeouts that are removed before anything is due. So a new timer
// waits behind the heap, unordered, until someone asks which is first.
type Heap[T any] struct {
	entries []entry[T]
	ordered int // entries[:ordered] is the heap
	added   uint64
}

// Len returns the number of timers.
func (h *Heap[T]) Len() int { return len(h.entries) }

// Earliest returns the first due time, or Never.
func (h *Heap[T]) Earliest() int64 {
	if len(h.entries) == 0 {
		return Never
	}
	for ; h.ordered < len(h.entries); h.ordered++ {
		h.up(h.ordered, h.entries[h.ordered])
	}
	return h.entries[0].when
}

// When returns the due time of t, which must be armed.
func (h *Heap[T]) When(t *Timer[T]) int64 { return h.entries[t.slot-1].when }

// Add arms t, which must not be armed.
func (h *Heap[T]) Add(t *Timer[T], when int64) {
	h.added++
	h.entries = append(h.entries, entry[T]{when, h.added, t})
	t.slot = len(h.entries)
}

// Remove disarms t, and reports whether it was armed.
func (h *Heap[T]) Remove(t *Timer[T]) bool {
	if t.slot == 0 {
		return false
	}
	hole, end := t.slot-1, len(h.entries)-1
	t.slot = 0
	if hole < h.ordered {
		h.ordered--
		h.fill(hole, h.entries[h.ordered])
		hole = h.ordered
	}
	if hole != end {
		h.put(hole, h.entries[end])
	}
	h.entries[end].timer = nil
	h.entries = h.entries[:end]
	return true
}

// fill closes a hole in the heap with what was its last entry.
func (h *Heap[T]) fill(hole int, last entry[T]) {
	switch {
	case hole == h.ordered:
	case hole > 0 && last.before(&h.entries[(hole-1)/arity]):
		h.up(hole, last)
	default:
		h.down(hole, last)
	}
}

// PopDue disarms and returns the first timer due at now, or nil.
func (h *Heap[T]) PopDue(now int64) *Timer[T] {
	if h.Earliest() > now {
		return nil
	}
	t := h.entries[0].timer
	h.Remove(t)
	return t
}

// Shrink releases the room that a burst of timers left unused.
func (h *Heap[T]) Shrink() {
	if len(h.entries) < cap(h.entries)/4 {
		h.entries = slices.Concat(h.entries)
	}
}

func (h *Heap[T]) put(i int, e entry[T]) {
	h.entries[i] = e
	e.timer.slot = i + 1
}

func (h *Heap[T]) up(hole int, e entry[T]) {
	for hole > 0 {
		parent := (hole - 1) / arity
		if !e.before(&h.entries[parent]) {
			break
		}
		h.put(hole, h.entries[parent])
		hole = parent
	}
	h.put(hole, e)
}

func (h *Heap[T]) down(hole int, e entry[T]) {
	for {
		first := hole*arity + 1
		if first >= h.ordered {
			break
		}
		least := first
		for i := first + 1; i < min(first+arity, h.ordered); i++ {
			if h.entries[i].before(&h.entries[least]) {
				least = i
			}
		}
		if !h.entries[least].before(&e) {
			break
		}
		h.put(hole, h.entries[least])
		hole = least
	}
	h.put(hole, e)
}
