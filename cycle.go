package aio

import (
	"fmt"
	"slices"
	"strings"
)

// A search looks for a path among the tasks that cannot end before one another.
type search struct {
	queue  []visit
	round  uint32 // a task whose seen equals this has been queued
	budget int    // edges left to follow
}

type visit struct {
	co   *Co
	from int // index in queue
}

// checkCycle returns an error if target cannot end before co does.
func (co *Co) checkCycle(target *Co) error {
	needsNothing := target.awaited() == nil && target.group() == nil
	neededByNothing := co.parent == nil && co.waiters.Empty()
	if target != co && (needsNothing || neededByNothing) {
		return nil
	}
	return co.searchForCycle(target)
}

// One could search forward from target or backward from co, and in a long chain
// one of the two is always slow. So both are tried in turn, with a budget that
// doubles, and the cost is that of the cheaper.
func (co *Co) searchForCycle(target *Co) error {
	s := &co.loop.search
	for budget := 8; ; budget *= 2 {
		path, complete := s.find(target, co, budget, (*search).needs)
		slices.Reverse(path)
		if !complete {
			path, complete = s.find(co, target, budget, (*search).neededBy)
		}
		if path != nil {
			return cycleError(co, path)
		}
		if complete {
			return nil
		}
	}
}

// find returns the path back from goal to start, if there is one within budget.
func (s *search) find(start, goal *Co, budget int, expand func(*search, int)) (path []*Co, complete bool) {
	defer func() { clear(s.queue) }()
	s.round++
	s.queue, s.budget = s.queue[:0], budget
	s.add(start, -1)
	for i := 0; i < len(s.queue); i++ {
		if s.queue[i].co == goal {
			for ; i >= 0; i = s.queue[i].from {
				path = append(path, s.queue[i].co)
			}
			return path, true
		}
		expand(s, i)
	}
	return nil, s.budget > 0
}

// add queues co, which may be nil, and reports whether any budget is left.
func (s *search) add(co *Co, from int) bool {
	// A task without a worker waits for nothing, so it is on no cycle.
	if s.budget--; s.budget > 0 && co != nil && co.worker != nil && co.worker.wait.seen != s.round {
		co.worker.wait.seen = s.round
		s.queue = append(s.queue, visit{co, from})
	}
	return s.budget > 0
}

// needs queues the tasks that must end before the i-th can.
func (s *search) needs(i int) {
	co := s.queue[i].co
	s.add(co.awaited(), i)
	for g := co.group(); g != nil && s.add(nil, i); g = g.outer {
		for child := range g.children.All() {
			if !s.add(child, i) {
				return
			}
		}
	}
}

// neededBy queues the tasks that cannot end before the i-th does.
func (s *search) neededBy(i int) {
	co := s.queue[i].co
	if co.parent != nil {
		s.add(co.parent.co, i)
	}
	for waiter := range co.waiters.All() {
		var next *Co
		switch w := waiter.(type) {
		case *resumption:
			next = (*Co)(w)
		case *waker:
			next = (*Co)(w)
		}
		if !s.add(next, i) {
			return
		}
	}
}

// cycleError names path, which leads from the awaited task back to co.
func cycleError(co *Co, path []*Co) error {
	names := []string{fmt.Sprintf("%q", co.Name())}
	for i, t := range path {
		if i < maxNamed || i == len(path)-1 {
			names = append(names, fmt.Sprintf("%q", t.Name()))
		} else if i == maxNamed {
			names = append(names, fmt.Sprintf("%d more", len(path)-1-maxNamed))
		}
	}
	return fmt.Errorf("%w: this await would close a cycle: %s", ErrDeadlock, strings.Join(names, " waits for "))
}
