package aiotest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aio-go/aio/internal/harness"
	"github.com/aio-go/aio/internal/observe"
	"github.com/aio-go/aio/internal/stack"
)

// A census knows the live tasks other than main, and where each was started.
type census struct {
	births int
	live   map[observe.Task]birth
}

type birth struct {
	task   observe.Task
	number int
	trace  stack.Trace
}

func (c *census) record(e observe.Event) {
	switch {
	case c.live == nil: // the first event is main's start
		c.live = make(map[observe.Task]birth)
	case e.Kind == observe.Spawned:
		c.births++
		c.live[e.Task] = birth{e.Task, c.births, stack.Here()}
	case e.Kind == observe.Ended:
		delete(c.live, e.Task)
	}
}

// describe lists the live tasks, oldest first, each on a new line.
func (c *census) describe() string {
	births := slices.SortedFunc(maps.Values(c.live), func(a, b birth) int { return cmp.Compare(a.number, b.number) })
	var b strings.Builder
	for _, birth := range births[:min(len(births), harness.MaxListed)] {
		fmt.Fprintf(&b, "\n\ttask %q, started at %s", birth.task.Name(), cmp.Or(birth.trace.Site().Place, "a call of Do"))
	}
	return b.String() + harness.AndMore(len(births)-harness.MaxListed)
}
