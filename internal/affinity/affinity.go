// Package affinity tells the goroutines of one loop from all others, cheaply enough
// to ask on every call.
//
// Go reveals a goroutine's number only in a traceback, whose cost grows with the
// stack. But each goroutine has one bit of its own, which new goroutines do not
// inherit: that of [debug.SetPanicOnFault]. Members set it. All that it changes for
// them is that a bad address panics, where it would have ended the process.
package affinity

import (
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/aio-go/aio/internal/stack"
)

// A Set is the goroutines that take turns to run one loop. The zero value is empty.
// Any goroutine may use it.
type Set struct {
	members sync.Map // by number
	asleep  atomic.Bool
}

// Join adds the calling goroutine, until it calls leave.
func (s *Set) Join() (leave func()) {
	debug.SetPanicOnFault(true)
	id := stack.Goroutine()
	s.members.Store(id, true)
	return func() { s.members.Delete(id) }
}

// SetAsleep says whether the loop is waiting, so that none of its goroutines runs.
func (s *Set) SetAsleep(asleep bool) { s.asleep.Store(asleep) }

// Admits reports whether the caller may be a member. It is wrong only about a member
// of another Set that asks while this one is awake, which is a data race.
func (s *Set) Admits() bool { return marked() && !s.asleep.Load() || s.listed() }

// Has reports whether the caller is surely a member. It is slow only for a member of
// some Set.
func (s *Set) Has() bool { return marked() && s.listed() }

func (s *Set) listed() bool {
	_, ok := s.members.Load(stack.Goroutine())
	return ok
}

func marked() bool {
	was := debug.SetPanicOnFault(true)
	debug.SetPanicOnFault(was)
	return was
}
