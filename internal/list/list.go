// Package list is an intrusive doubly linked list. Callers embed the nodes, so
// no operation allocates, and an empty list is one nil pointer.
package list

import "iter"

// A Node is a place in at most one List.
type Node[T any] struct {
	next, prev *Node[T]
	Value      T
}

// Linked reports whether n is in a list.
func (n *Node[T]) Linked() bool { return n.next != nil }

// A List is a ring of nodes. The zero value is empty.
type List[T any] struct{ front *Node[T] }

// Empty reports whether l has no nodes.
func (l *List[T]) Empty() bool { return l.front == nil }

// Front returns the oldest node, or nil.
func (l *List[T]) Front() *Node[T] { return l.front }

// Back returns the newest node, or nil.
func (l *List[T]) Back() *Node[T] {
	if l.front == nil {
		return nil
	}
	return l.front.prev
}

// PushBack appends n, which must not be in a list.
func (l *List[T]) PushBack(n *Node[T]) {
	front := l.front
	if front == nil {
		l.front, n.next, n.prev = n, n, n
		return
	}
	n.next, n.prev = front, front.prev
	front.prev.next = n
	front.prev = n
}

// Remove unlinks n, which must be in l.
func (l *List[T]) Remove(n *Node[T]) {
	if n.next == n {
		l.front = nil
	} else {
		n.prev.next, n.next.prev = n.next, n.prev
		if l.front == n {
			l.front = n.next
		}
	}
	n.next, n.prev = nil, nil
}

// All yields the values, oldest first. The loop body may remove the node whose
// value it was given, and no other.
func (l *List[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for n, last := l.front, l.Back(); n != nil; {
			next := n.next
			if !yield(n.Value) || n == last {
				return
			}
			n = next
		}
	}
}

// Backward yields the values, newest first, on the same terms as All.
func (l *List[T]) Backward() iter.Seq[T] {
	return func(yield func(T) bool) {
		for n, last := l.Back(), l.front; n != nil; {
			prev := n.prev
			if !yield(n.Value) || n == last {
				return
			}
			n = prev
		}
	}
}
