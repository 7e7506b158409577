package aio

import (
	"time"

	"github.com/aio-go/aio/internal/timerheap"
)

// A step is something that waits its turn: in the ready queue, on a timer, or in
// the list of a future's waiters.
//
// A *Co is resumed, and a *callback, which is user code, is run by the loop's own
// goroutine. Every other step is a few lines of aio's that run on whichever stack
// is dispatching, and so cost no switch.
type step interface{ run() }

type timer = timerheap.Timer[step]

const (
	// turnsBetweenChores bounds how long a busy loop goes without reading the
	// clock, should its alarm be late.
	turnsBetweenChores = 64

	// pollInterval is how often a busy loop asks the kernel for I/O.
	pollInterval = int64(50 * time.Microsecond)
)

// schedule queues s for the next turn.
func (l *Loop) schedule(s step) { l.ready = append(l.ready, s) }

// next runs steps until it comes to a task, which it returns. It returns nil if
// what comes next is a job for the loop's own goroutine.
func (l *Loop) next() *Co {
	l.current = nil
	for {
		if l.taken == len(l.turn) {
			if len(l.ready) == 0 || l.choresDue() {
				return nil
			}
			l.beginTurn()
		}
		s := l.turn[l.taken]
		if co, ok := s.(*Co); ok {
			l.take()
			if co.worker != nil || co.requests == nil || !co.stillborn() {
				l.current = co
				return co
			}
		} else if _, ok := s.(*callback); ok {
			return nil
		} else {
			l.take()
			s.run()
		}
	}
}

func (l *Loop) take() {
	l.turn[l.taken] = nil
	l.taken++
}

func (l *Loop) beginTurn() {
	l.turn, l.ready, l.taken = l.ready, l.turn[:0], 0
	l.turns++
	if l.observers != nil {
		l.shuffle()
	}
}

// choresDue reports whether the loop must look at the world before another turn.
func (l *Loop) choresDue() bool {
	return l.turns >= turnsBetweenChores || l.poked.Load() || l.ctxEnded() ||
		l.polling() && l.clock()-l.polled >= pollInterval
}

func (l *Loop) polling() bool { return l.poller != nil && l.poller.Waiting() }

// ctxEnded spares the loop a race with the goroutine that watches Run's ctx, so
// that a run in which a task ends ctx repeats exactly.
func (l *Loop) ctxEnded() bool { return l.watching && l.ctx.Err() != nil }
