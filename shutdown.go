package aio

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"time"

	"github.com/aio-go/aio/internal/cancel"
	"github.com/aio-go/aio/internal/failure"
	"github.com/aio-go/aio/internal/list"
	"github.com/aio-go/aio/internal/observe"
	"github.com/aio-go/aio/internal/sched"
)

type shutdownStage uint8

const (
	running     shutdownStage = iota
	inGrace                   // ctx or main has ended
	pastGrace                 // the stragglers have been cancelled again
	beyondGrace               // they have been cancelled in a way that cannot be refused
	over
)

// minPatience is the least time that tasks get to act on each later cancellation.
const minPatience = time.Second

// maxWaves is how many generations of tasks may start one another during shutdown.
const maxWaves = 100

var errGraceOver = errors.New("aio: the grace period is over")

type shutdown struct {
	stage      shutdownStage
	timer      sched.Timer
	postponed  bool             // the grace period has been extended for a Cleanup
	wave       int              // draining tasks that have not ended
	waves      int              // how many there have been
	abandoned  list.List[*call] // still running, and not yet named in Run's error
	expiry     error            // set if the deadline of Run's ctx is the cause
	deadlock   error
	panic      *PanicError // for Run to raise
	goexit     bool        // for Run to repeat
	background bool        // main is Start's, and its cancellation is no error
}

// stop begins the shutdown from outside main.
func (l *Loop) stop(cause error) {
	if l.shutdown.stage == running {
		l.beginGrace()
		if failure.Expired(cause) {
			l.shutdown.expiry = cause
		}
		l.main.cancel(cause)
	}
}

func (l *Loop) beginGrace() {
	if s := &l.shutdown; s.stage == running {
		s.stage, s.timer.Value = inGrace, sched.Func(l.escalate)
		l.sched.Arm(&s.timer, l.grace)
	}
}

// panicked shuts the loop down for a panic that only Run can raise.
func (l *Loop) panicked(p *PanicError) {
	if l.shutdown.panic != nil {
		l.ledger.Lose("a second panic", p)
		return
	}
	l.shutdown.panic = p
	l.stop(p)
}

func (l *Loop) goexit() {
	l.shutdown.goexit = true
	l.stop(errGoexit)
}

// taskEnded is told of the end of each top-level task.
func (l *Loop) taskEnded(co *Co) {
	l.tasks.Remove(&co.sibling)
	if p := co.panicked(); p != nil {
		if p.carried != nil {
			l.ledger.Lose(co.Name(), p.carried)
		}
		if co.role != delegated {
			l.panicked(p.panic)
		}
	}
	if co == l.main {
		l.refusing.Store(true)
		l.beginGrace()
		if s := &l.shutdown; s.postponed && s.stage == inGrace { // the others have had none yet
			l.sched.Disarm(&s.timer)
			l.sched.Arm(&s.timer, l.grace)
		}
	} else if co.draining {
		l.shutdown.wave--
	}
	l.nextWave()
}

// nextWave begins one once the loop has heard of the end of main, and of the last wave.
func (l *Loop) nextWave() {
	if s := &l.shutdown; !l.main.sibling.Linked() && s.wave == 0 && !l.tasks.Empty() {
		if s.waves++; s.waves == maxWaves {
			l.report(slog.LevelWarn, observe.ReportStraggler, "aio: tasks keep being started during shutdown; no more tasks or callbacks will run",
				"task", l.tasks.Front().Value.Name())
		}
		l.cancelWave()
	}
}

// lateArrival is told of each top-level task that starts during the shutdown.
func (l *Loop) lateArrival(co *Co) {
	if l.exhausted() {
		co.cancel(ErrStopped)
	} else if l.shutdown.wave == 0 {
		l.sched.Schedule(sched.Func(l.nextWave))
	}
}

// exhausted reports whether something is restarting tasks as fast as they end.
func (l *Loop) exhausted() bool { return l.shutdown.waves >= maxWaves }

// cancelWave cancels the top-level tasks. Those that they start as they clean up
// run undisturbed until this wave has ended, and are the next.
func (l *Loop) cancelWave() {
	for co := range l.tasks.All() {
		co.draining = true
		l.shutdown.wave++
	}
	// What shielded work or a Cleanup is waiting for is part of that work.
	for co := range l.walk() {
		if co.spared || co.depth() > 0 {
			for t := co.awaited(); t != nil && !t.spared; t = t.awaited() {
				t.spared = true
			}
		}
	}
	cancelAll(func(yield func(*Co) bool) {
		for co := range l.tasks.All() {
			if (!co.spared || l.shutdown.stage > inGrace) && !yield(co) {
				return
			}
		}
	}, l.shutdown.expiry)
}

// escalate is the end of the grace period, and of each period after it.
func (l *Loop) escalate() {
	s := &l.shutdown
	l.sched.Arm(&s.timer, max(l.grace, minPatience))
	if l.mainIsCleaningUp() {
		s.postponed = true
		return
	}
	if s.stage == inGrace {
		l.nameStragglers()
	}
	s.stage = min(s.stage+1, beyondGrace)
	for co := range l.walk() {
		if w := co.worker; w != nil && w.wait.kind == onCall && w.wait.call.state.Load() == callInterrupted {
			w.wait.call.abandon()
		}
	}
	for c := range s.abandoned.All() {
		c.blame()
	}
	if s.stage == pastGrace {
		cancelAll(l.tasks.All(), errGraceOver)
		return
	}
	// The children of a group inside a Cleanup share its protection.
	protectedBelow := math.MaxInt
	for co, depth := range l.walk() {
		if depth > protectedBelow {
			continue
		}
		if protectedBelow = math.MaxInt; co.parent != nil && co.parent.scope.depth > 0 {
			protectedBelow = depth
			continue
		}
		co.insist(errGraceOver)
	}
}

// mainIsCleaningUp reports whether main, or a task in its groups, is in a Cleanup
// within its bound. That may be stopping the other tasks in an order of its own.
//
// So that this cannot go on for ever, it counts only the tasks that were there when
// the grace period first ended, and only so many Cleanups of each.
func (l *Loop) mainIsCleaningUp() (cleaning bool) {
	first := l.shutdown.stage == inGrace && !l.shutdown.postponed
	for co, depth := range l.walk() {
		if depth == 0 && co != l.main { // main comes first, if it is live
			break
		}
		if first {
			co.needRequests().respite = cancel.Patience
		}
		cleaning = cleaning || co.depth() > 0 && !co.doomed() && co.requests != nil && co.requests.respite > 0
	}
	return cleaning
}

// spendRespite is told of each Cleanup or Finally that a task begins.
func (co *Co) spendRespite() {
	if rs := co.requests; rs != nil && rs.respite > 0 && co.depth() == 0 {
		rs.respite--
	}
}

func (l *Loop) nameStragglers() {
	tasks, more := l.describe(maxNamed)
	for _, t := range tasks {
		l.report(slog.LevelWarn, observe.ReportStraggler, "aio: a task is still running after the grace period",
			"task", t.Name, "awaits", t.Awaits, "stack", t.Trace.String())
	}
	if more > 0 {
		l.report(slog.LevelWarn, observe.ReportStraggler, "aio: more tasks are still running", "count", more)
	}
}

func (l *Loop) finished() bool { return l.tasks.Empty() && l.shutdown.abandoned.Empty() }

func (l *Loop) reportDeadlock() {
	var b strings.Builder
	tasks, more := l.describe(maxNamed)
	for _, t := range tasks {
		b.WriteString("\n\t" + t.Waiting())
	}
	if more > 0 {
		fmt.Fprintf(&b, "\n\tand %d more", more)
	}
	l.shutdown.deadlock = fmt.Errorf("%w: every task is waiting, and nothing can wake one:%s", ErrDeadlock, &b)
	l.stop(ErrDeadlock)
}

// outcome returns Run's error, once every task has ended.
func (l *Loop) outcome() error {
	s := &l.shutdown
	s.stage = over
	l.sched.Disarm(&s.timer)
	err := l.main.err
	switch {
	case s.panic != nil || s.goexit:
		// Run will not return, so the log is the only place left.
		if err = l.main.failure(); err != nil && l.main.panicked() == nil && !nothingBut(err, errGoexit) {
			l.ledger.Lose(l.main.Name(), err)
		}
	case s.deadlock != nil || s.background:
		err = l.main.failure()
	}
	if !failure.Same(err, l.main.err) {
		l.main.dropRemark(l.main.remark())
	}
	return failure.Join(append([]error{s.deadlock, err}, l.ledger.Close()...)...)
}
