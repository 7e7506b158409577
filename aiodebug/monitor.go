package aiodebug

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/observe"
)

const (
	// patience is how long a dump waits for a loop to describe itself.
	patience = time.Second

	// maxDumped is how many tasks of a loop a dump lists.
	maxDumped = 10_000
)

// A Monitor prints the tasks of the loops that were given its [Monitor.Option]. The
// zero value is ready to use, and any goroutine may use it.
type Monitor struct {
	mu      sync.Mutex
	loops   []*monitored
	started int
}

// Option returns the option that puts a loop under m until it ends. Any number of
// loops may be given it.
func (m *Monitor) Option() aio.Option {
	return observing(observe.Observer{}, func(l observe.Loop) func(observe.Event) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.started++
		ml := &monitored{loop: l, number: m.started, mirror: newMirror()}
		m.loops = append(m.loops, ml)
		l.AtExit(func() {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.loops = slices.DeleteFunc(m.loops, func(other *monitored) bool { return other == ml })
		})
		return ml.mirror.record
	})
}

// Dump writes the tree of each loop's tasks: their names and states, what each
// awaits and where, its open timeouts, and the cancellation requests against it. It
// lists the first 10,000 tasks of a loop, and counts the rest.
//
// If a loop has not answered after a second, Dump names the task that is holding it
// up, and gives the tree with names and stacks only. So a task should call Dump
// inside [aio.Call].
func (m *Monitor) Dump(w io.Writer) error {
	m.mu.Lock()
	loops := slices.Clone(m.loops)
	m.mu.Unlock()

	texts := make([]bytes.Buffer, len(loops))
	var wg sync.WaitGroup
	for i, l := range loops {
		wg.Go(func() { l.dump(&texts[i]) })
	}
	wg.Wait()
	if len(loops) == 0 {
		_, err := io.WriteString(w, "no loop is running\n")
		return err
	}
	for i := range texts {
		if _, err := texts[i].WriteTo(w); err != nil {
			return err
		}
	}
	return nil
}

type monitored struct {
	loop   observe.Loop
	number int
	mirror *mirror

	mu      sync.Mutex
	pending *answer // shared, so that questions do not pile up on a stuck loop
}

// An answer is a loop's description of itself.
type answer struct {
	ready chan struct{}
	tasks []observe.TaskInfo
	more  int
}

// ask returns the answer to come, or nil if the loop has ended.
func (l *monitored) ask() *answer {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pending != nil {
		return l.pending
	}
	a := &answer{ready: make(chan struct{})}
	posted := l.loop.Post(func() {
		l.mu.Lock()
		l.pending = nil
		l.mu.Unlock()
		a.tasks, a.more = l.loop.Tasks(maxDumped)
		close(a.ready)
	})
	if posted {
		l.pending = a
	}
	return l.pending
}

func (l *monitored) dump(b *bytes.Buffer) {
	a := l.ask()
	if a == nil {
		fmt.Fprintf(b, "loop %d has ended\n", l.number)
		return
	}
	select {
	case <-a.ready:
		fmt.Fprintf(b, "loop %d: %s\n", l.number, countTasks(len(a.tasks)+a.more))
		writeTree(b, describe(a.tasks), a.more)
	case <-time.After(patience):
		holdUp, entries, more := l.mirror.describe()
		fmt.Fprintf(b, "loop %d: %s; STUCK: %s\n", l.number, countTasks(len(entries)+more), holdUp)
		writeTree(b, entries, more)
	}
}
