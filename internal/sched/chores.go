package sched

import (
	"context"
	"time"
)

const (
	// turnsBetweenChores bounds how long a busy loop goes without reading the
	// clock, should its alarm be late.
	turnsBetweenChores = 64

	// pollInterval is how often a busy loop asks the kernel for I/O.
	pollInterval = int64(50 * time.Microsecond)
)

// A Poller watches descriptors for a Scheduler.
type Poller interface {
	// Waiting reports whether anything waits for I/O. Poll is called only then.
	Waiting() bool

	// Poll schedules the steps whose descriptors are ready. If block is set, it
	// first waits for a descriptor or for Wake. It may return early.
	Poll(block bool)

	// Wake ends the blocking Poll in progress, or else the next one. Any
	// goroutine may call it, even after Close.
	Wake()
}

// world is what a Scheduler must ask for news, since it posts none.
type world struct {
	poller Poller
	polled int64

	ctx      context.Context
	release  func()
	ctxEnded Step // nil if ctx cannot end, or once this has run
}

func (w *world) init(ctx context.Context, ended Step) {
	if ctx.Done() != nil {
		w.ctxEnded = ended
	}
	// Err is asked on every turn, and a child answers without a search.
	w.ctx, w.release = context.WithCancel(ctx)
}

// Poller returns what SetPoller was given, or nil.
func (w *world) Poller() Poller { return w.poller }

// SetPoller gives the scheduler its one Poller.
func (w *world) SetPoller(p Poller) { w.poller = p }

func (w *world) polling() bool { return w.poller != nil && w.poller.Waiting() }

// ctxIsNews spares the loop a race with Attend, so that a run in which a step ends
// ctx repeats exactly.
func (w *world) ctxIsNews() bool { return w.ctxEnded != nil && w.ctx.Err() != nil }

func (s *Scheduler) pollDue() bool { return s.now()-s.polled >= pollInterval }

// Chores lets in the kernel, the ctx, the clock and other goroutines. It never blocks.
func (s *Scheduler) Chores() {
	s.choresBy = s.turns + turnsBetweenChores
	// The inbox is emptied before the clock is read, and run after the timers: a
	// goroutine that gave up at a deadline finds that the timer for it has fired.
	s.collectPosts()
	if s.ctxIsNews() {
		ended := s.ctxEnded
		s.ctxEnded = nil
		ended.Run()
	}
	s.fireTimers()
	s.runPosts()
	// If nothing is ready, Wait comes next, and polls.
	if s.Ready() && s.polling() && (s.pollDue() || s.virtual) {
		s.poll(false)
	}
}

func (s *Scheduler) poll(block bool) {
	s.poller.Poll(block)
	s.polled = s.now()
}

// CanWake reports whether anything that s knows of could end a Wait with a step.
func (s *Scheduler) CanWake() bool {
	return s.Timers() > 0 || s.expected > 0 || s.ctxEnded != nil || s.polling()
}

// Wait blocks until Chores may have something to do. It relies on Attend.
func (s *Scheduler) Wait() {
	if !s.polling() {
		<-s.bell
		return
	}
	// poke sets poked and then reads sleeping, so one of the two sees the other.
	s.sleeping.Store(&s.poller)
	s.poll(!s.poked.Load())
	s.sleeping.Store(nil)
}

// Bell returns the channel that Wait would block on, if nothing else is left to do
// and nothing else to wait for; otherwise nil. The running step may then wait for
// it beside channels of its own. Taking the ring loses nothing: chores stay due.
func (s *Scheduler) Bell() <-chan struct{} {
	if s.Peek() != nil || s.Ready() || s.poked.Load() || s.polling() {
		return nil
	}
	return s.bell
}

// Attend watches the alarm and the ctx until stop is closed, and calls tick for each
// of ticks. It needs a goroutine other than the one that takes the steps.
func (s *Scheduler) Attend(stop <-chan struct{}, ticks <-chan time.Time, tick func()) {
	defer s.release()
	for ctxDone := s.ctx.Done(); ; {
		select {
		case <-s.alarm.C:
			s.poke()
		case <-ctxDone:
			ctxDone = nil
			s.poke()
		case <-ticks:
			tick()
		case <-stop:
			return
		}
	}
}
