package aiosync

import (
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/aio-go/aio"
)

// Unbounded is the capacity of a queue that is never full.
const Unbounded = math.MaxInt

var (
	// ErrClosed is returned for a put on a closed queue, and for a get on one that
	// is closed and empty. The error of a closed [Pool] matches it too.
	ErrClosed = errors.New("aiosync: the queue is closed")

	// ErrFull is returned by TryPut where Put would wait.
	ErrFull = errors.New("aiosync: the queue is full")

	// ErrEmpty is returned by TryGet where Get would wait.
	ErrEmpty = errors.New("aiosync: the queue is empty")
)

// A Queue passes items from task to task.
type Queue[T any] struct {
	ring       ring[T]
	heap       *heap[T] // used instead of ring by a priority queue
	len        int
	capacity   int
	unfinished int
	closed     bool

	getters, putters, joiners aio.WaitQueue
	selects                   *selects // nil until Select is used on it
}

// NewQueue returns a first-in first-out queue that holds up to capacity items, or
// any number if capacity is [Unbounded]. It panics if capacity is less than one: there
// is no unbuffered queue.
func NewQueue[T any](capacity int) *Queue[T] {
	if capacity < 1 {
		panic(fmt.Sprintf("aiosync: a queue was made with capacity %d; there is no unbuffered queue: pass 1 or more for back-pressure, or Unbounded for none", capacity))
	}
	return &Queue[T]{capacity: capacity}
}

// NewPriorityQueue is [NewQueue] for a queue that gives the least item first, by a
// function such as [cmp.Compare]. Equal items keep their order.
func NewPriorityQueue[T any](capacity int, compare func(a, b T) int) *Queue[T] {
	q := NewQueue[T](capacity)
	q.heap = &heap[T]{compare: compare}
	return q
}

// Len returns the number of items in the queue.
func (q *Queue[T]) Len() int { return q.len }

func (q *Queue[T]) full() bool { return q.len == q.capacity && q.len > 0 }

// Put adds v, or returns [ErrClosed]. It suspends only while the queue is full.
//
// If cancelled, Put has added nothing, and the next waiter gets its turn.
func (q *Queue[T]) Put(co *aio.Co, v T) error {
	co.Checkpoint()
	for q.full() && !q.closed {
		q.putters.Wait(co, func() {
			if !q.full() {
				q.putters.WakeOne()
			}
		})
	}
	return q.TryPut(v)
}

// TryPut adds v, or returns [ErrFull] or [ErrClosed].
func (q *Queue[T]) TryPut(v T) error {
	switch {
	case q.closed:
		return ErrClosed
	case q.full():
		return ErrFull
	case q.heap != nil:
		q.heap.push(v)
	default:
		q.ring.push(v, q.len)
	}
	q.len++
	q.unfinished++
	if q.selects == nil { // spelled out, so that WakeOne is inlined
		q.getters.WakeOne()
	} else {
		q.passOn()
	}
	return nil
}

// passOn wakes the next task in Get or Select, if there is an item for it.
func (q *Queue[T]) passOn() {
	switch {
	case q.len == 0:
	case q.selects == nil:
		q.getters.WakeOne()
	default:
		q.selects.wakeOne(&q.getters)
	}
}

// Get removes and returns the next item. It suspends while the queue is empty and
// open, and as [aio.Co.Pace] does. A closed queue gives its remaining items, and then [ErrClosed].
//
// If cancelled, Get has taken nothing, and the next waiter gets its turn.
func (q *Queue[T]) Get(co *aio.Co) (T, error) {
	co.Pace()
	for q.len == 0 && !q.closed {
		q.getters.Wait(co, q.passOn)
	}
	return q.TryGet()
}

// All yields what [Queue.Get] returns, and suspends as it does, until the queue is closed
// and empty. Several tasks may range over one queue, and each item goes to one of them.
//
// If cancelled, or if the loop over it breaks, All has taken only what it has yielded.
func (q *Queue[T]) All(co *aio.Co) iter.Seq[T] {
	return func(yield func(T) bool) {
		for {
			if v, err := q.Get(co); err != nil || !yield(v) {
				return
			}
		}
	}
}

// TryGet removes and returns the next item, or returns [ErrEmpty] or [ErrClosed].
func (q *Queue[T]) TryGet() (v T, err error) {
	switch {
	case q.len == 0 && q.closed:
		return v, ErrClosed
	case q.len == 0:
		return v, ErrEmpty
	case q.heap != nil:
		v = q.heap.pop()
	default:
		v = q.ring.pop(q.len)
	}
	q.len--
	q.putters.WakeOne()
	return v, nil
}

// Close refuses further items, and wakes every task in Put, Get or [Select]. Closing
// again does nothing.
func (q *Queue[T]) Close() {
	q.closed = true
	q.getters.WakeAll()
	q.selects.wakeAll()
	q.putters.WakeAll()
}

// Drain removes and returns every item, in order. They count as done for Join.
func (q *Queue[T]) Drain() []T {
	items := make([]T, q.len)
	for i := range items {
		items[i], _ = q.TryGet()
		q.TaskDone()
	}
	return items
}

// TaskDone says that an item has been dealt with. Only a program that uses Join
// needs it. It panics if called more often than items were put.
func (q *Queue[T]) TaskDone() {
	if q.unfinished == 0 {
		panic("aiosync: Queue.TaskDone was called more often than items were put; defer it once, after Get has returned an item")
	}
	if q.unfinished--; q.unfinished == 0 {
		q.joiners.WakeAll()
	}
}

// Join suspends until TaskDone has been called for every item, and not at all if it
// has.
//
// If cancelled, Join leaves the queue as it is.
func (q *Queue[T]) Join(co *aio.Co) {
	co.Checkpoint()
	if q.unfinished > 0 {
		q.joiners.Wait(co, nil)
	}
}
