package aio

import (
	"iter"
	"time"

	"github.com/aio-go/aio/internal/hook"
	"github.com/aio-go/aio/internal/list"
)

// A callback is user code that runs outside any task, on the loop's own goroutine.
type callback struct {
	loop *Loop
	fn   func() // nil once it has run or been stopped
	link list.Node[step]
	once bool // it came from After, and is dropped when the tasks have ended
}

func (c *callback) run() {
	l, fn := c.loop, c.fn
	c.fn = nil
	if fn == nil || c.once && l.tasks.Empty() || l.exhausted() {
		return
	}
	l.notify(hook.CallbackBegan, nil, nil)
	defer func() {
		if value := recover(); value != nil {
			l.panicked(asPanicError(value))
		}
		l.notify(hook.CallbackEnded, nil, nil)
	}()
	fn()
}

// After calls fn once d has passed, or on the next turn if d is zero or less. fn
// runs outside any task, so it must not suspend; it may use co to start tasks and
// to call After. The loop does not stay alive for it.
//
// Calling stop prevents the call, and reports whether it was in time to.
func (co *Co) After(d time.Duration, fn func()) (stop func() bool) {
	co.verify()
	l := co.loop
	c := &struct {
		callback
		timer timer
	}{callback: callback{loop: l, fn: fn, once: true}}
	if d > 0 {
		c.timer.Value = &c.callback
		l.arm(&c.timer, d)
	} else {
		l.schedule(&c.callback)
	}
	return func() bool {
		l.verifyInside()
		l.timers.Remove(&c.timer)
		pending := c.fn != nil
		c.fn = nil
		return pending
	}
}

// Every is a ticker: ranging over it suspends until each multiple of period from
// the start, and yields that time. It does not drift, and skips the ticks that a
// slow loop body has missed. It panics if period is not positive.
//
// If cancelled, Every unwinds through the loop, and leaves no timer behind.
func (co *Co) Every(period time.Duration) iter.Seq[time.Time] {
	if period <= 0 {
		co.misuse("with a period that is not positive", "pass one above zero, or loop with Co.Yield")
	}
	return func(yield func(time.Time) bool) {
		for tick := time.Now(); ; {
			tick = tick.Add(period)
			if late := time.Since(tick); late > 0 {
				tick = tick.Add((late + period - 1) / period * period)
			}
			co.Sleep(time.Until(tick))
			if !yield(tick) {
				return
			}
		}
	}
}
