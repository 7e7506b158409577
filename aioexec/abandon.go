package aioexec

import (
	"sync"
	"time"

	"github.com/aio-go/aio/internal/driver"
)

// lastOutput is how long a loop is blocked for the last output of killed commands.
const lastOutput = 200 * time.Millisecond

// A stall is what a loop has spent on commands that were abandoned in a row. Their tasks
// unwind one by one, so they share one allowance, or the waits would add up.
type stall struct {
	stuck  bool          // a command has outlasted afterKill
	output time.Duration // spent of lastOutput
	ended  time.Time
}

// stalls has a *stall for each driver.Loop that has abandoned a command.
var stalls sync.Map

func stallOf(loop driver.Loop) *stall {
	value, known := stalls.LoadOrStore(loop, new(stall))
	if !known {
		loop.AtExit(func() { stalls.Delete(loop) })
	}
	s := value.(*stall)
	if time.Since(s.ended) > lastOutput {
		*s = stall{}
	}
	return s
}

// abandon blocks the loop, since a task that is past a hard bound cannot suspend.
// That lasts as long as the kernel takes to end a process.
func (c *child) abandon(loop driver.Loop) {
	if c.claimed.CompareAndSwap(false, true) || closed(c.done) {
		return
	}
	close(c.abandoned)
	s := stallOf(loop)
	patience := afterKill
	if s.stuck {
		patience = moment
	}
	if closedWithin(c.dead, patience) {
		began := time.Now()
		closedWithin(c.done, lastOutput-s.output)
		s.output += time.Since(began)
		for _, d := range c.pipes.outputs {
			d.giveBack()
		}
	} else {
		s.stuck = true
	}
	s.ended = time.Now()
}
