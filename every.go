package aio

import (
	"fmt"
	"iter"
	"time"
)

// Every is a ticker: ranging over it suspends until each multiple of period from
// the start, and yields that time. It does not drift, and skips the ticks that a
// slow loop body has missed. It panics if period is not positive.
//
// If cancelled, Every unwinds through the loop, and leaves no timer behind.
func (co *Co) Every(period time.Duration) iter.Seq[time.Time] {
	if period <= 0 {
		panic(fmt.Sprintf("aio: Every was called in task %q with a period that is not positive; pass one above zero, or loop with Co.Yield", co.Name()))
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
