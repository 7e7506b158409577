// Package sched decides what a loop does next. It has the ready queue, the timers,
// the inbox and the poller, and knows nothing of tasks or cancellation.
//
// Its user takes the steps of a turn with Peek and Take, and starts the next with
// NextTurn. When that refuses, the user calls Chores, and Wait while nothing is ready.
// Only Wait and Attend block, so a scheduler can also be stepped; see [Scheduler.StepIn].
//
// Invariants:
//
//   - Steps run in the order in which they were scheduled. One that is scheduled
//     during a turn runs on the next.
//   - The world comes in only through Chores, and so only between two turns. Each
//     time, every source gets its turn, however busy the others are.
//   - A timer never fires early. Timers due together fire in the order of arming.
//   - A post is either refused or run, once, and after the timers that were due
//     when it was made.
//   - One goroutine at a time may use a Scheduler, apart from Post and Attend.
package sched

import (
	"context"
	"slices"
)

// roomyQueue is the capacity above which the ready queue is worth shrinking.
const roomyQueue = 1 << 14

// A Step is something that waits its turn. Chores runs those of timers and posts;
// the ready queue's are left to whoever takes them.
type Step interface{ Run() }

// A Func is a Step for the paths on which an allocation does not matter.
type Func func()

// Run calls f.
func (f Func) Run() { f() }

// A Scheduler must be given to Init first, and must not be copied afterwards.
type Scheduler struct {
	turn     []Step // this turn's steps, of which taken have run
	taken    int
	ready    []Step // the next turn's steps
	turns    uint64 // that have begun
	choresBy uint64 // the turn after which chores are due at the latest

	world
	clock
	inbox
	atExit  []func()
	network any
}

// Init prepares s. When ctx has ended, Chores runs ended, once.
func (s *Scheduler) Init(ctx context.Context, ended Step) {
	s.world.init(ctx, ended)
	s.clock.init()
	s.inbox.init()
}

// Schedule queues step for the next turn.
func (s *Scheduler) Schedule(step Step) { s.ready = append(s.ready, step) }

// Peek returns this turn's next step, or nil if the turn is over.
func (s *Scheduler) Peek() Step {
	if s.taken == len(s.turn) {
		return nil
	}
	return s.turn[s.taken]
}

// Take removes the step that Peek has returned.
func (s *Scheduler) Take() {
	s.turn[s.taken] = nil
	s.taken++
}

// Ready reports whether the next turn has any step.
func (s *Scheduler) Ready() bool { return len(s.ready) > 0 }

// NextTurn begins another turn, unless nothing is ready or chores are due.
func (s *Scheduler) NextTurn() bool {
	choresDue := s.turns >= s.choresBy || s.poked.Load() || s.ctxIsNews() || s.polling() && s.pollDue()
	if choresDue || !s.Ready() {
		return false
	}
	s.BeginTurn()
	return true
}

// BeginTurn begins the turn that follows Chores.
func (s *Scheduler) BeginTurn() {
	s.turn, s.ready, s.taken = s.ready, s.turn[:0], 0
	s.turns++
}

// Turns returns how many turns have begun.
func (s *Scheduler) Turns() uint64 { return s.turns }

// WantChores makes chores due when this turn is over.
func (s *Scheduler) WantChores() { s.choresBy = s.turns }

// Turn returns the steps that are left of this turn. The caller may rearrange them.
func (s *Scheduler) Turn() []Step { return s.turn[s.taken:] }

// Swollen reports whether a burst has left room that Shrink would give back.
func (s *Scheduler) Swollen() bool { return cap(s.turn)+cap(s.ready) > roomyQueue }

// Shrink gives back unused room. It may be called only between two turns.
func (s *Scheduler) Shrink() {
	s.timers.Shrink()
	s.turn, s.taken, s.ready = nil, 0, slices.Concat(s.ready)
}

// AtExit has Close call fn.
func (s *Scheduler) AtExit(fn func()) { s.atExit = append(s.atExit, fn) }

// Close stops the alarm, and calls the functions given to AtExit, newest first.
func (s *Scheduler) Close() {
	if s.alarm != nil {
		s.alarm.Stop()
	}
	for _, fn := range slices.Backward(s.atExit) {
		fn()
	}
}
