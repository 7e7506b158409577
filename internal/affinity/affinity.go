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

// While two loops are awake the bit does not tell them apart. Then a traceback is
// taken for the first checks, and for a sample of the rest.
const (
	firstDoubts = 64
	sampleEvery = 4096
)

var awakeSets atomic.Int32

// A Set is the goroutines that take turns to run one loop. The zero value is empty
// and asleep.
// Any goroutine may use it.
type Set struct {
	members sync.Map // by number
	awake   atomic.Bool
	doubts  atomic.Uint64 // checks made while another Set was awake too
}

// Join adds the calling goroutine, until it calls leave.
func (s *Set) Join() (leave func()) {
	Mark()
	id := stack.Goroutine()
	s.members.Store(id, true)
	return func() { s.members.Delete(id) }
}

// SetAwake says whether any of the loop's goroutines may be running.
func (s *Set) SetAwake(awake bool) {
	switch was := s.awake.Swap(awake); {
	case awake && !was:
		awakeSets.Add(1)
	case was && !awake:
		awakeSets.Add(-1)
	}
}

// Admits reports whether the caller may be a member. It is never wrong about a member.
func (s *Set) Admits() bool { return Marked() && s.awake.Load() && !s.doubt() || s.listed() }

func (s *Set) doubt() bool {
	if awakeSets.Load() == 1 {
		return false
	}
	n := s.doubts.Add(1)
	return n <= firstDoubts || n%sampleEvery == 0
}

// Has reports whether the caller is surely a member. It is slow only for a member of
// some Set.
func (s *Set) Has() bool { return Marked() && s.listed() }

func (s *Set) listed() bool {
	_, ok := s.members.Load(stack.Goroutine())
	return ok
}

// Mark sets the caller's bit.
func Mark() { debug.SetPanicOnFault(true) }

// Marked reports whether the caller's bit is set.
func Marked() bool {
	was := debug.SetPanicOnFault(true)
	if !was {
		debug.SetPanicOnFault(false)
	}
	return was
}
