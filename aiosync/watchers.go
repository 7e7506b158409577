package aiosync

import (
	"container/list"

	"github.com/aio-go/aio"
)

// A sleeper is a task that is suspended in Select. A task can be in only one
// WaitQueue, so it has its own, and a watcher stands for it at each source.
type sleeper struct {
	task    aio.WaitQueue
	wokenBy int
}

type watcher struct {
	sleeper *sleeper
	index   int    // of its case
	due     uint64 // it is first in line once this many plain waiters have been woken
	stop    func()
}

// wake reports false if the task has been woken or cancelled already.
func (w *watcher) wake() bool {
	if !w.sleeper.task.WakeOne() {
		return false
	}
	w.sleeper.wokenBy = w.index
	return true
}

// selects is what a queue or event keeps once Select has been used on it.
type selects struct {
	watchers list.List
	visits   uint64
	woken    uint64 // plain waiters
}

func visit(s **selects) uint64 {
	if *s == nil {
		*s = new(selects)
	}
	(*s).visits++
	return (*s).visits
}

// add puts w in line, behind the other watchers and a number of plain waiters.
func (s *selects) add(w *watcher, behind int) (remove func()) {
	w.due = s.woken + uint64(behind)
	e := s.watchers.PushBack(w)
	return func() { s.watchers.Remove(e) }
}

// wakeOne wakes the first of the watchers and the plain waiters. A plain waiter that is
// cancelled leaves its place to a later one, so a watcher never has more ahead of it than
// it had when it came.
func (s *selects) wakeOne(plain *aio.WaitQueue) {
	for e := s.watchers.Front(); e != nil; e = s.watchers.Front() {
		w := e.Value.(*watcher)
		if w.due > s.woken && plain.Len() > 0 {
			break
		}
		if s.watchers.Remove(e); w.wake() {
			return
		}
	}
	if plain.WakeOne() {
		s.woken++
	}
}

// wakeAll wakes every watcher. s may be nil.
func (s *selects) wakeAll() {
	for s != nil && s.watchers.Len() > 0 {
		s.watchers.Remove(s.watchers.Front()).(*watcher).wake()
	}
}
