package sched

import (
	"time"

	"github.com/aio-go/aio/internal/timerheap"
)

// A Timer runs its Value when it is due.
type Timer = timerheap.Timer[Step]

type clock struct {
	epoch   time.Time
	virtual bool
	timers  timerheap.Heap[Step]
	alarm   *time.Timer // rings at alarmAt, which is no later than the first timer; nil if stepped
	alarmAt int64
	upkeep  Timer
}

func (c *clock) init() {
	c.epoch, c.alarm, c.alarmAt = time.Now(), time.NewTimer(timerheap.Never), timerheap.Never
	c.alarm.Stop()
	c.virtual = OnVirtualTime()
}

// OnVirtualTime reports whether the caller is in a testing/synctest bubble, the one
// place where the clock has no monotonic reading.
func OnVirtualTime() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // only == sees the reading
}

// now returns the nanoseconds since Init.
func (c *clock) now() int64 { return int64(time.Since(c.epoch)) }

// Arm runs t's step after d. It reads the clock each time: a timer counted from
// a stale reading would fire early.
func (c *clock) Arm(t *Timer, d time.Duration) {
	now := c.now()
	when := now + min(int64(d), timerheap.Never-now)
	c.timers.Add(t, when)
	c.alarmBy(when, now)
}

// Disarm stops t, if it is armed.
func (c *clock) Disarm(t *Timer) { c.timers.Remove(t) }

// Due returns when t, which must be armed, is to fire.
func (c *clock) Due(t *Timer) time.Time { return c.epoch.Add(time.Duration(c.timers.When(t))) }

// Upkeep runs step after d, unless an earlier upkeep is still to come. Its timer
// does not count as one that could make a step ready. A stepped scheduler does no
// upkeep: the need for it differs from one build to another.
func (c *clock) Upkeep(step Step, d time.Duration) {
	if !c.upkeep.Armed() && c.alarm != nil {
		c.upkeep.Value = step
		c.Arm(&c.upkeep, d)
	}
}

// Timers counts the armed timers, apart from the upkeep's.
func (c *clock) Timers() int {
	if c.upkeep.Armed() {
		return c.timers.Len() - 1
	}
	return c.timers.Len()
}

// alarmBy sees that the alarm rings no later than when. It is not put back when a
// timer stops, so a run of fresh timeouts sets it only once.
func (c *clock) alarmBy(when, now int64) {
	if when < c.alarmAt {
		if c.alarmAt = when; c.alarm != nil {
			c.alarm.Reset(time.Duration(when - now))
		}
	}
}

func (c *clock) fireTimers() {
	if c.alarmAt == timerheap.Never {
		return
	}
	now := c.now()
	if now < c.alarmAt {
		return
	}
	for t := c.timers.PopDue(now); t != nil; t = c.timers.PopDue(now) {
		t.Value.Run()
	}
	c.alarmAt = timerheap.Never
	c.alarmBy(c.timers.Earliest(), now)
}
