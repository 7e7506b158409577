package aio

import (
	"fmt"
	"log/slog"
	"slices"

	"github.com/aio-go/aio/internal/cancel"
	"github.com/aio-go/aio/internal/failure"
	"github.com/aio-go/aio/internal/observe"
)

// This file is what a group keeps of its children's errors.

// maxKeptFailures bounds the memory of a group that keeps going for ever.
const maxKeptFailures = 1000

// keepRemark saves a child's remark for the cancellation that is stopping g.
func (g *Group) keepRemark(child *Co) {
	if remark := child.takeRemark(); remark != nil && len(g.remarks) < maxNamed {
		g.remarks = append(g.remarks, remark)
	} else {
		child.dropRemark(remark)
	}
}

func (g *Group) childFailed(child *Co, err error) {
	switch p := child.panicked(); {
	case p != nil && g.panic == nil:
		g.failed, g.panic = append(g.failed, child), p
		g.stopAll(failure.AsCause(p.panic))
	case p == nil && child.role == starting: // the caller of Start has it
	case g.keepGoing && len(g.failed) >= maxKeptFailures:
		g.excess++
		g.co.loop.report(slog.LevelError, observe.ReportExcess, "aio: a task failed in a group that has kept all the failures it can", "task", child.Name(), "err", err)
	default:
		if g.failed = append(g.failed, child); !g.keepGoing {
			g.stopAll(failure.AsCause(err))
		}
	}
}

// failures returns those of the children, apart from the panic that g is to raise.
func (g *Group) failures() (errs []error) {
	for _, child := range g.failed {
		if g.panic == nil || g.panic.task != child {
			errs = append(errs, child.failure())
		} else if g.panic.carried != nil {
			errs = append(errs, g.panic.carried)
		}
	}
	if g.excess > 0 {
		errs = append(errs, fmt.Errorf("aio: and %d more failures, which were logged", g.excess))
	}
	return errs
}

// way says how the group's failures put off a request that has landed inside it. In
// a group that keeps going they do not explain why it stopped, so the request must.
func (g *Group) way() cancel.Way {
	if g.keepGoing || slices.ContainsFunc(g.failed, (*Co).stopped) {
		return cancel.Displaced
	}
	return cancel.Outranked
}
