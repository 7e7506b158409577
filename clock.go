package aio

import (
	"slices"
	"time"

	"github.com/aio-go/aio/internal/timerheap"
)

// clock returns the nanoseconds since the loop began.
func (l *Loop) clock() int64 { return int64(time.Since(l.epoch)) }

// arm runs t's step after d. It reads the clock each time: a timer counted from
// a stale reading would fire early.
func (l *Loop) arm(t *timer, d time.Duration) {
	now := l.clock()
	when := now + min(int64(d), timerheap.Never-now)
	l.timers.Add(t, when)
	l.alarmBy(when, now)
}

// alarmBy sees that the loop is poked no later than when. The alarm is not put
// back when a timer stops, so a run of fresh timeouts sets it only once.
func (l *Loop) alarmBy(when, now int64) {
	if when < l.alarmAt {
		l.alarmAt = when
		l.alarm.Reset(time.Duration(when - now))
	}
}

func (l *Loop) fireTimers() {
	if l.alarmAt == timerheap.Never && l.poller == nil {
		return
	}
	now := l.clock()
	l.polled = now
	for t := l.timers.PopDue(now); t != nil; t = l.timers.PopDue(now) {
		t.Value.run()
	}
	if now >= l.alarmAt {
		l.alarmAt = timerheap.Never
		l.alarmBy(l.timers.Earliest(), now)
	}
}

const (
	trimInterval = time.Second
	roomyQueue   = 1 << 14
)

// armTrim sees that what a burst has left behind is given back.
func (l *Loop) armTrim() {
	if !l.trim.Armed() && (l.idle.Swollen() || cap(l.turn)+cap(l.ready) > roomyQueue) {
		l.arm(&l.trim, trimInterval)
	}
}

func (l *Loop) trimMemory() {
	l.idle.Trim(l.dismiss)
	l.timers.Shrink()
	l.turn, l.taken, l.ready = nil, 0, slices.Concat(l.ready)
	l.search = search{round: l.search.round}
}

// spares is a small free list.
type spares[T any] []*T

func (s *spares[T]) get() *T {
	n := len(*s) - 1
	if n < 0 {
		return new(T)
	}
	v := (*s)[n]
	(*s)[n] = nil
	*s = (*s)[:n]
	return v
}

func (s *spares[T]) put(v *T) {
	if len(*s) < 4096 {
		*s = append(*s, v)
	}
}

// Timers leaves out the timer that trims memory, which can wake no task.
func (l *inside) Timers() int {
	if l.trim.Armed() {
		return l.timers.Len() - 1
	}
	return l.timers.Len()
}
