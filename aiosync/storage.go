package aiosync

import "slices"

// roomy is the size above which storage shrinks when it is three quarters empty.
const roomy = 1024

// A ring stores items first in, first out. Its user keeps the count.
type ring[T any] struct {
	slots []T // a power of two of them
	head  int
}

func (r *ring[T]) push(v T, count int) {
	if count == len(r.slots) {
		r.resize(max(1, 2*count), count)
	}
	r.slots[(r.head+count)&(len(r.slots)-1)] = v
}

func (r *ring[T]) pop(count int) (v T) {
	if len(r.slots) > roomy && count < len(r.slots)/4 {
		r.resize(len(r.slots)/2, count)
	}
	v, r.slots[r.head] = r.slots[r.head], v
	r.head = (r.head + 1) & (len(r.slots) - 1)
	return v
}

func (r *ring[T]) resize(size, count int) {
	slots := make([]T, size)
	n := copy(slots[:count], r.slots[r.head:])
	copy(slots[n:count], r.slots)
	r.slots, r.head = slots, 0
}

// A heap stores items least first. It is not container/heap, which would allocate
// for each item that it boxes.
type heap[T any] struct {
	entries []entry[T]
	compare func(a, b T) int
	pushed  uint64
}

type entry[T any] struct {
	item  T
	order uint64
}

// sink swaps a parent with its child if they are out of order, and reports that.
func (h *heap[T]) sink(parent, child int) bool {
	p, c := &h.entries[parent], &h.entries[child]
	if !h.before(c, p) {
		return false
	}
	*p, *c = *c, *p
	return true
}

func (h *heap[T]) before(a, b *entry[T]) bool {
	c := h.compare(a.item, b.item)
	return c < 0 || c == 0 && a.order < b.order
}

func (h *heap[T]) push(v T) {
	h.pushed++
	h.entries = append(h.entries, entry[T]{v, h.pushed})
	for i := len(h.entries) - 1; i > 0 && h.sink((i-1)/2, i); {
		i = (i - 1) / 2
	}
}

func (h *heap[T]) pop() T {
	v, n := h.entries[0].item, len(h.entries)-1
	h.entries[0] = h.entries[n]
	h.entries = slices.Delete(h.entries, n, n+1)
	for i, child := 0, 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && h.before(&h.entries[child+1], &h.entries[child]) {
			child++
		}
		if !h.sink(i, child) {
			break
		}
	}
	if cap(h.entries) > roomy && n < cap(h.entries)/4 {
		h.entries = slices.Concat(h.entries)
	}
	return v
}
