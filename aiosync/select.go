package aiosync

import (
	"math/rand/v2"
	"slices"

	"github.com/aio-go/aio"
)

// A Case is something that [Select] can wait for. The zero Case is never ready, so
// putting one in a case's place turns that case off.
type Case struct {
	source source
	into   any // a *T, for a source of Ts
}

// A source is a queue, an event or a future, as Select sees it.
type source interface {
	ready() bool
	take(into any) error

	// visit counts a Select, and returns how many there have been, if it can tell.
	visit() uint64

	// watch has w woken when the source may be ready, until stop is called.
	watch(co *aio.Co, w *watcher) (stop func())

	// holds reports whether a wake-up that the source gave still stands for something.
	holds() bool

	// passOn gives a wake-up that was not used to the next in line.
	passOn()
}

// OnItem is ready when q's Get would not wait. If chosen, it gets an item and stores it
// in v, unless v is nil; its error is [ErrClosed] once q is closed and empty.
func OnItem[T any](q *Queue[T], v *T) Case { return Case{(*queueSource[T])(q), v} }

// OnSet is ready when e is set, and leaves it so. It has no error.
func OnSet(e *Event) Case { return Case{source: (*eventSource)(e)} }

// OnResult is ready when a future or task is done. If chosen, it stores the result in v,
// unless v is nil, and its error is the result's. It stays ready, so turn it off then.
func OnResult[T any](a aio.Awaitable[T], v *T) Case { return Case{resultSource[T]{a}, v} }

// Select takes from exactly one of cases, and returns that case's index and error. It
// suspends until one is ready, and as [aio.Co.Pace] does. At a queue it waits in line with
// the tasks in Get. It panics if no case is on. For a time limit, use [aio.Co.Timeout].
//
// Among cases that are ready it chooses evenly, so a busy one starves no other, and in a
// way that repeats from run to run. If all the cases are futures, it chooses the first
// that is done.
//
// If cancelled, Select has taken nothing and cancelled no future or task, and the next
// waiter at each queue gets its turn.
func Select(co *aio.Co, cases ...Case) (int, error) {
	if !slices.ContainsFunc(cases, func(c Case) bool { return c.source != nil }) {
		panic("aiosync: Select was called with no case that is on, and would wait for ever; leave the loop when the last is turned off")
	}
	co.Pace()
	for {
		i := choose(cases)
		if i < 0 {
			if i = await(co, cases); !cases[i].source.holds() {
				continue // a running task has overtaken this one
			}
		}
		return i, cases[i].source.take(cases[i].into)
	}
}

// choose returns the index of a ready case, or -1. Its chance comes from the sources'
// own counts: a shared generator would make a run depend on the runs before it.
func choose(cases []Case) int {
	var visits, ready uint64
	for _, c := range cases {
		if c.source != nil {
			if visits += c.source.visit(); c.source.ready() {
				ready++
			}
		}
	}
	var skip uint64
	if ready > 1 && visits > 0 {
		var chance rand.PCG
		chance.Seed(visits, visits)
		skip = chance.Uint64() % ready
	}
	for i := 0; ready > 0; i++ {
		if s := cases[i].source; s != nil && s.ready() {
			if skip == 0 {
				return i
			}
			skip--
		}
	}
	return -1
}

// await suspends until a case wakes the task, and returns its index. Only that one has
// spent a wake-up, so the caller must try it first.
func await(co *aio.Co, cases []Case) int {
	s, watchers := new(sleeper), make([]watcher, len(cases))
	defer func() {
		for _, w := range watchers {
			if w.stop != nil {
				w.stop()
			}
		}
	}()
	for i, c := range cases {
		if w := &watchers[i]; c.source != nil {
			w.sleeper, w.index = s, i
			w.stop = c.source.watch(co, w)
		}
	}
	s.task.Wait(co, func() { cases[s.wokenBy].source.passOn() })
	return s.wokenBy
}

func store[T any](into any, v T) {
	if p := into.(*T); p != nil {
		*p = v
	}
}

type queueSource[T any] Queue[T]

func (q *queueSource[T]) ready() bool   { return q.len > 0 || q.closed }
func (q *queueSource[T]) holds() bool   { return q.ready() }
func (q *queueSource[T]) passOn()       { (*Queue[T])(q).passOn() }
func (q *queueSource[T]) visit() uint64 { return visit(&q.selects) }

func (q *queueSource[T]) watch(_ *aio.Co, w *watcher) func() {
	return q.selects.add(w, q.getters.Len())
}

func (q *queueSource[T]) take(into any) error {
	v, err := (*Queue[T])(q).TryGet()
	store(into, v)
	return err
}

type eventSource Event

func (e *eventSource) ready() bool                        { return e.set }
func (e *eventSource) holds() bool                        { return true } // even after Clear, as for Wait
func (e *eventSource) passOn()                            {}
func (e *eventSource) visit() uint64                      { return visit(&e.selects) }
func (e *eventSource) watch(_ *aio.Co, w *watcher) func() { return e.selects.add(w, 0) }
func (e *eventSource) take(any) error                     { return nil }

type resultSource[T any] struct{ aio.Awaitable[T] }

func (r resultSource[T]) ready() bool   { return r.Done() }
func (r resultSource[T]) holds() bool   { return true }
func (r resultSource[T]) passOn()       {}
func (r resultSource[T]) visit() uint64 { return 0 }

func (r resultSource[T]) watch(co *aio.Co, w *watcher) func() {
	return co.Watch(r.Awaitable, func() { w.wake() })
}

func (r resultSource[T]) take(into any) error {
	v, err := r.Result()
	store(into, v)
	return err
}
