package aiodebug

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/aio-go/aio/internal/observe"
)

// A mirror is a copy of a loop's tree of tasks, for when the loop is stuck and its
// own cannot be read.
type mirror struct {
	mu      sync.Mutex
	watch   stopwatch
	tasks   map[observe.Task]image
	spawned int
}

// An image is a task in a mirror.
type image struct {
	number       int
	task, parent observe.Task // only to be compared
	label        observe.Label
	goroutine    string // "" until it has started
}

func newMirror() *mirror {
	return &mirror{watch: newStopwatch(), tasks: make(map[observe.Task]image)}
}

func (m *mirror) record(e observe.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.watch.record(e)
	switch e.Kind {
	case observe.Spawned:
		m.spawned++
		m.tasks[e.Task] = image{number: m.spawned, task: e.Task, parent: e.Task.Parent(), label: e.Task.Label()}
	case observe.Started:
		im := m.tasks[e.Task]
		im.label, im.goroutine = m.watch.step.label, m.watch.step.goroutine
		m.tasks[e.Task] = im
	case observe.Ended:
		delete(m.tasks, e.Task)
	}
}

// describe says what is holding the loop up, and lists its tasks.
func (m *mirror) describe() (holdUp string, entries []entry, more int) {
	m.mu.Lock()
	images, s := slices.Collect(maps.Values(m.tasks)), m.watch.step
	age := m.watch.age(s)
	m.mu.Unlock()
	stacks := allStacks()

	holdUp = fmt.Sprintf("it has not answered for %v, and no task or callback is running", patience)
	if s.running {
		holdUp = fmt.Sprintf("it has not answered for %v, and %v has run for %v without suspending", patience, s, age.Round(time.Millisecond))
		if frames := ownFrames(stacks[s.goroutine]); frames != "" {
			holdUp += "\n\n" + frames
		}
	}

	slices.SortFunc(images, func(a, b image) int { return cmp.Compare(a.number, b.number) })
	order, depths := inTreeOrder(images, func(im image) (self, parent observe.Task) { return im.task, im.parent })
	for _, i := range order[:min(len(order), maxDumped)] {
		im := images[i]
		e := entry{depth: depths[i], name: im.label.String(), state: "is suspended", frames: ownFrames(stacks[im.goroutine])}
		switch {
		case im.task == s.task:
			e.state = "is RUNNING"
		case im.goroutine == "":
			e.state = "has not started"
		}
		entries = append(entries, e)
	}
	return holdUp, entries, len(order) - len(entries)
}
