package aio

import (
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
	if now < l.alarmAt {
		return // no timer is due before the alarm
	}
	for t := l.timers.PopDue(now); t != nil; t = l.timers.PopDue(now) {
		t.Value.run()
	}
	l.alarmAt = timerheap.Never
	l.alarmBy(l.timers.Earliest(), now)
}

// Timers leaves out the timer that trims memory, which can wake no task.
func (l *inside) Timers() int {
	if l.trim.Armed() {
		return l.timers.Len() - 1
	}
	return l.timers.Len()
}
