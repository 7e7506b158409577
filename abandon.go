package aio

import (
	"fmt"
	"log/slog"

	"github.com/aio-go/aio/internal/failure"
	"github.com/aio-go/aio/internal/observe"
	"github.com/aio-go/aio/internal/sched"
)

// This file is what becomes of a Call that its task no longer waits for.

// reportLate tells of the result of an abandoned call.
func (c *call) reportLate() {
	switch l := c.co.loop; {
	case c.taken || c.exited:
	case c.err == nil:
		l.report(slog.LevelWarn, observe.ReportAbandoned,
			"aio: an abandoned Call succeeded, and nothing took its result", "call", c.String(), "task", c.co.Name())
	case nothingBut(c.err, c.echoes()...):
	case failure.IsOwn(c.err, c.echoes()...):
		l.ledger.Lose(c.String(), failure.Bare(c.err))
	default:
		c.co.dropRemark(c.err)
	}
}

// abandon wakes the task without the result, unless that is already on its way.
func (c *call) abandon() {
	if c.manner == outlasts || !c.state.CompareAndSwap(callInterrupted, callAbandoned) {
		return
	}
	l := c.co.loop
	c.co.wake()
	c.link.Value = c
	l.shutdown.abandoned.PushBack(&c.link)
	if c.manner == waits {
		c.timer.Value = sched.Func(c.name)
		l.sched.Arm(&c.timer, abandonedPatience)
	}
}

func (c *call) name() {
	c.co.loop.report(slog.LevelWarn, observe.ReportAbandoned,
		"aio: a Call ignored its ctx, and was abandoned", "call", c.String(), "task", c.co.Name())
}

// blame names an abandoned call in Run's error, and stops waiting for it.
func (c *call) blame() {
	if c.timer.Armed() || c.manner == leaves {
		c.name()
	}
	c.forget()
	c.co.loop.ledger.Keep(fmt.Errorf("aio: %v in task %q did not return, and was abandoned", c, c.co.Name()))
}

func (c *call) forget() {
	l := c.co.loop
	l.sched.Disarm(&c.timer)
	if c.link.Linked() {
		l.shutdown.abandoned.Remove(&c.link)
	}
}
