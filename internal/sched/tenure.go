package sched

import (
	"math"
	"sync/atomic"
	"time"
)

const (
	// tick is how often a busy loop is looked at. A holder that is seen twice has had
	// the loop for one to two of these, and has overrun.
	tick = 5 * time.Millisecond

	// slice is how long a holder may go on by its own reading of the clock. With one
	// processor the ticks come only when Go preempts the loop, which is too seldom.
	slice = 8 * time.Millisecond

	// stall is how long a holder may have the loop before it is reported.
	stall = time.Second

	// maxGap is the most that one tick counts for, so that a process which was
	// stopped, or a machine which slept, is not taken for a stalled loop.
	maxGap = 50 * time.Millisecond
)

// A Tenure notices that one holder has kept a loop for long. The loop pays one atomic
// store for each change of holder, which does not read the clock. An idle loop has no
// timer, and on virtual time nothing is ever noticed.
type Tenure[T any] struct {
	holder              atomic.Pointer[T] // or one of the three markers
	idle, seen, overrun *T
	ticking             atomic.Bool
	timer               *time.Timer // nil on virtual time

	// These belong to the loop.
	asked, nextLook int // calls of Overrun by this holder
	firstLook       time.Time

	// These belong to the goroutine that calls Tick.
	last     *T
	lastTick time.Time
	held     time.Duration
}

// Init prepares t for a loop that is idle.
func (t *Tenure[T]) Init() {
	t.idle, t.seen, t.overrun = new(T), new(T), new(T)
	t.Rest()
	if !OnVirtualTime() {
		t.timer = time.NewTimer(tick)
		t.timer.Stop()
	}
}

// Pass says that a busy loop has a new holder, which may be nil or the same again.
func (t *Tenure[T]) Pass(holder *T) {
	t.holder.Store(holder)
	t.asked, t.nextLook = 0, 2
}

// Rest says that the loop is waiting.
func (t *Tenure[T]) Rest() { t.holder.Store(t.idle) }

// Resume is Pass for the first holder after Rest.
func (t *Tenure[T]) Resume(holder *T) {
	t.Pass(holder)
	t.startTicking()
}

func (t *Tenure[T]) startTicking() {
	if t.timer != nil && !t.ticking.Load() && !t.ticking.Swap(true) {
		t.timer.Reset(tick)
	}
}

// Overrun reports whether the holder should give way.
func (t *Tenure[T]) Overrun() bool {
	t.asked++
	return t.asked >= t.nextLook && t.look() || t.holder.Load() == t.overrun
}

// look reads the clock, and plans to do so again in about an eighth of a slice.
func (t *Tenure[T]) look() (overrun bool) {
	if t.timer == nil {
		t.nextLook = math.MaxInt
		return false
	}
	if t.nextLook = t.asked + 1; t.asked == 2 {
		t.firstLook = time.Now()
		return false
	}
	held := time.Since(t.firstLook)
	each := max(held/time.Duration(t.asked-2), 1)
	t.nextLook += int(min(slice/8/each, time.Duration(4*t.asked)))
	return held >= slice
}

// Ticks returns the channel on which to wait before each call of Tick.
func (t *Tenure[T]) Ticks() <-chan time.Time {
	if t.timer == nil {
		return nil
	}
	return t.timer.C
}

// Tick looks at the loop from another goroutine. It returns the holder, once, when
// that has stalled the loop.
func (t *Tenure[T]) Tick() (holder *T, stalled bool) {
	now, before := time.Now(), t.held
	switch h := t.holder.Load(); h {
	case t.idle:
		// Resume sets holder and then reads ticking, so one of the two sees the other.
		t.last = nil
		if t.ticking.Store(false); t.holder.Load() != t.idle {
			t.startTicking()
		}
		return nil, false
	case t.seen, t.overrun:
		if t.holder.CompareAndSwap(h, t.overrun) {
			t.held += min(now.Sub(t.lastTick), maxGap)
		}
	default:
		t.holder.CompareAndSwap(h, t.seen)
		t.last, t.held = h, 0
	}
	t.lastTick = now
	t.timer.Reset(tick)
	return t.last, before < stall && t.held >= stall
}

// Stop releases the timer, once the loop has ended and Tick is no longer called.
func (t *Tenure[T]) Stop() {
	if t.timer != nil {
		t.timer.Stop()
	}
}
