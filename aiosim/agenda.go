package aiosim

import (
	"time"

	"github.com/aio-go/aio/internal/list"
	"github.com/aio-go/aio/internal/sched"
	"github.com/aio-go/aio/internal/timerheap"
)

// An agenda holds what is to happen, by time and then in the order of asking. Latencies are
// whole milliseconds, so many events share a time, and only their slot goes through the heap.
type agenda struct {
	slots  timerheap.Heap[*slot]
	recent [16]*slot // the newest for each millisecond of a cycle
	spare  []*slot
}

type slot struct {
	when   time.Duration
	place  timerheap.Timer[*slot]
	events list.List[*event]
}

// An event is a step with a place in at most one agenda.
type event struct {
	step sched.Step
	slot *slot // nil unless it is planned
	link list.Node[*event]
}

// plan has e happen at the given time, and no longer at any other.
func (a *agenda) plan(e *event, when time.Duration) {
	if e.slot != nil && e.slot.when == when {
		return
	}
	a.drop(e)
	recent := &a.recent[uint64(when/time.Millisecond)%uint64(len(a.recent))]
	if s := *recent; s == nil || s.when != when || !s.place.Armed() {
		*recent = a.newSlot(when)
	}
	e.slot, e.link.Value = *recent, e
	e.slot.events.PushBack(&e.link)
}

func (a *agenda) newSlot(when time.Duration) (s *slot) {
	if n := len(a.spare) - 1; n >= 0 {
		s, a.spare = a.spare[n], a.spare[:n]
	} else {
		s = new(slot)
	}
	s.when, s.place.Value = when, s
	a.slots.Add(&s.place, int64(when))
	return s
}

// drop takes e off the agenda, if it is there.
func (a *agenda) drop(e *event) {
	if s := e.slot; s != nil {
		e.slot = nil
		if s.events.Remove(&e.link); s.events.Empty() && a.slots.Remove(&s.place) {
			a.spare = append(a.spare, s)
		}
	}
}

// next returns the time of the first event, which is far off if there is none.
func (a *agenda) next() time.Duration { return time.Duration(a.slots.Earliest()) }

// run runs the events that are due.
func (a *agenda) run(now time.Duration) {
	for due := a.slots.PopDue(int64(now)); due != nil; due = a.slots.PopDue(int64(now)) {
		s := due.Value
		for !s.events.Empty() {
			e := s.events.Front().Value
			a.drop(e)
			e.step.Run()
		}
		a.spare = append(a.spare, s)
	}
}
