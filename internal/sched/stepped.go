package sched

import (
	"slices"
	"time"
)

// StepIn makes s part of a simulation, which takes the place of Wait and Attend. s then
// has no alarm of its own, and a post only calls posted, and waits for Admit. So nothing
// that another goroutine does can change the course of a turn. No timer may be armed yet.
func (s *Scheduler) StepIn(network any, posted func()) {
	s.release()
	s.alarm, s.network, s.posted = nil, network, posted
}

// Network returns what StepIn was given, or nil.
func (s *Scheduler) Network() any { return s.network }

// Alarm returns how long after Init the chores may next have a timer to fire.
func (s *Scheduler) Alarm() time.Duration { return time.Duration(s.alarmAt) }

// Expecting reports whether any post is known to be coming.
func (s *Scheduler) Expecting() bool { return s.expected > 0 }

// Admit gives the posts so far to the next Chores, sorted by order.
func (s *Scheduler) Admit(order func(a, b Step) int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.arrived) > 0 {
		slices.SortStableFunc(s.arrived, order)
		s.poked.Store(true)
	}
}
