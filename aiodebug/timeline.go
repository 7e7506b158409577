package aiodebug

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/observe"
)

// A Timeline records when tasks start, suspend, are asked to stop, are thrown into,
// clean up and end. It keeps only the latest events, so it can stay on in a program
// that runs for months. Any goroutine may write it out, at any time. Make one with
// [NewTimeline].
type Timeline struct {
	mu       sync.Mutex
	capacity int
	ring     []record // once full, the oldest is at total % capacity
	total    int
	epoch    time.Time
	tracks   int
	stacks   map[callers]*callers
}

// A record is an event with nothing in it that keeps a task's memory alive.
type record struct {
	at    time.Duration
	track *track
	by    *track   // who made a request, if a task or callback did
	where *callers // of a suspension
	text  string   // a request's cause, or the error that a task ended with
	kind  observe.Kind
	word  word
}

// A word is a request's owner, or how a task ended.
type word uint8

const (
	byOutsider word = iota
	byTimeout
	byGroup
	byCleanup
	finished
	failed
	cancelled
)

var owners = map[string]word{"Timeout": byTimeout, "Group": byGroup, "Cleanup": byCleanup}

// A track is a task, or all the callbacks of a loop.
type track struct {
	id, parent int
	label      observe.Label
}

// callers is enough of a stack to reach from an observer to the program's own code.
type callers [16]uintptr

// maxStacks bounds the stacks that a timeline remembers in order to share them.
const maxStacks = 4096

// NewTimeline returns a timeline that keeps the latest capacity events. A suspension
// makes two. It panics if capacity is not positive.
func NewTimeline(capacity int) *Timeline {
	if capacity <= 0 {
		panic(fmt.Sprintf("aiodebug: NewTimeline was given a capacity of %d; pass one above zero", capacity))
	}
	return &Timeline{capacity: capacity, stacks: make(map[callers]*callers)}
}

// Option returns the option that records a loop in t. Any number of loops may be
// given it.
func (t *Timeline) Option() aio.Option {
	if t.capacity == 0 {
		panic("aiodebug: Option was called on a zero Timeline; make one with NewTimeline")
	}
	return observing(observe.Observer{}, func(observe.Loop) func(observe.Event) {
		return (&recorder{timeline: t, live: make(map[observe.Task]*track)}).record
	})
}

// A recorder turns the events of one loop into records.
type recorder struct {
	timeline   *Timeline
	live       map[observe.Task]*track // the callbacks' is under nil
	inCallback bool
}

var callbacksName = "(callbacks)"

func (r *recorder) record(e observe.Event) {
	rec := record{kind: e.Kind, track: r.live[e.Task]}
	var where callers
	if e.Kind == observe.Suspended {
		runtime.Callers(5, where[:]) // past this call and the loop's that notify
	}
	if e.Err != nil {
		rec.text = errorText(e.Err)
	}

	t := r.timeline
	t.mu.Lock()
	defer t.mu.Unlock()
	if rec.track == nil {
		t.tracks++
		rec.track = &track{id: t.tracks, label: observe.Label{Given: &callbacksName}}
		r.live[e.Task] = rec.track
	}
	if e.Task != nil {
		rec.track.label = clipLabel(e.Task.Label())
	}
	switch e.Kind {
	case observe.Spawned:
		if parent := e.Task.Parent(); parent != nil {
			rec.track.parent = r.live[parent].id
		}
	case observe.Suspended:
		rec.where = t.share(where)
	case observe.Requested:
		if rec.word = owners[e.Owner]; e.By != nil || r.inCallback {
			rec.by = r.live[e.By]
		}
	case observe.Ended:
		rec.word = endingOf(e)
		delete(r.live, e.Task)
	case observe.CallbackBegan, observe.CallbackEnded:
		r.inCallback = e.Kind == observe.CallbackBegan
	}
	t.add(rec)
}

func endingOf(e observe.Event) word {
	switch {
	case e.Task.Cancelled():
		return cancelled
	case e.Err != nil:
		return failed
	}
	return finished
}

// clipLabel returns label, or a short copy of a long one.
func clipLabel(label observe.Label) observe.Label {
	if label.Given == nil || len(*label.Given) <= maxText {
		return label
	}
	short := clip(*label.Given)
	return observe.Label{Given: &short}
}

func (t *Timeline) share(where callers) *callers {
	shared := t.stacks[where]
	if shared == nil {
		if len(t.stacks) == maxStacks {
			clear(t.stacks)
		}
		shared = new(where)
		t.stacks[where] = shared
	}
	return shared
}

func (t *Timeline) add(rec record) {
	if t.total == 0 {
		t.epoch = time.Now()
	}
	rec.at = time.Since(t.epoch)
	if len(t.ring) < t.capacity {
		t.ring = append(t.ring, rec)
	} else {
		t.ring[t.total%t.capacity] = rec
	}
	t.total++
}

// snapshot returns the records, oldest first, with their tracks as they are now, and
// how many have been dropped.
func (t *Timeline) snapshot() (records []record, labels map[*track]observe.Label, dropped int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	dropped = t.total - len(t.ring)
	oldest := dropped % max(t.capacity, 1)
	records = slices.Concat(t.ring[oldest:], t.ring[:oldest])
	labels = make(map[*track]observe.Label)
	for _, r := range records {
		if labels[r.track] = r.track.label; r.by != nil {
			labels[r.by] = r.by.label
		}
	}
	return records, labels, dropped
}
