package aio

import (
	"cmp"
	"context"
	"time"

	"github.com/aio-go/aio/internal/affinity"
	"github.com/aio-go/aio/internal/sched"
	"github.com/aio-go/aio/internal/stepping"
)

func init() {
	stepping.New = func(main, opts any, world stepping.World) stepping.Loop {
		l := newLoop(context.Background(), main.(func(*Co) error), opts.([]Option))
		l.sched.StepIn(world.Network, world.Posted)
		l.shutdown.background, l.ledger.Patient = true, true
		l.stepper = &steppedLoop{observedLoop: (*observedLoop)(l), world: world, frozen: make(chan struct{})}
		return l.stepper
	}
}

// A steppedLoop is a Loop that a simulator drives.
type steppedLoop struct {
	*observedLoop
	world  stepping.World
	calls  uint32 // that have begun
	inStep bool
	frozen chan struct{}
}

func (s *steppedLoop) Schedule(step sched.Step) { s.sched.Schedule(step) }
func (s *steppedLoop) Alarm() time.Duration     { return s.sched.Alarm() }
func (s *steppedLoop) Open() bool               { return s.exposed || s.sched.Expecting() }

func (s *steppedLoop) Step() stepping.State {
	l, returned := (*Loop)(s.observedLoop), false
	defer func() {
		if s.inStep = false; !returned {
			l.goexit()
		}
	}()
	affinity.Mark()
	s.inStep = true
	if l.sched.Peek() == nil {
		l.sched.Admit(byAge)
		l.sched.Chores()
	}
	l.runTurns()
	switch returned = true; {
	case l.sched.Ready():
		return stepping.Busy
	case !l.finished() || !l.sched.Seal():
		return stepping.Idle
	}
	l.end()
	return stepping.Ended
}

func (s *steppedLoop) Freeze() error {
	close(s.frozen)
	s.frozen = nil
	if p := s.shutdown.panic; p != nil {
		return p
	}
	return s.main.failure()
}

// frozen returns a channel that is closed if a simulator freezes the loop, or nil.
func (l *Loop) frozen() <-chan struct{} {
	if l.stepper == nil {
		return nil
	}
	return l.stepper.frozen
}

func (s *steppedLoop) Outcome() error {
	switch {
	case s.shutdown.panic != nil:
		return s.shutdown.panic
	case s.shutdown.goexit:
		return errGoexit
	}
	return s.err
}

// settle follows each step of a task. It lets each goroutine go as far as it can before
// another task runs.
func (s *steppedLoop) settle(last *Co) {
	if !s.Open() {
		return
	}
	if w := last.worker; w != nil && w.wait.kind == onCall {
		s.calls++
		w.wait.call.serial = s.calls
	}
	s.world.Settle()
}

// preempts is asked as each Recv and Send begins too, so what they find cannot depend on a race.
func (s *steppedLoop) preempts() bool {
	if s.Open() {
		s.world.Settle()
	}
	return s.world.Preempt()
}

// byAge orders the Calls that have returned at the same moment, which Go does not.
func byAge(a, b sched.Step) int {
	serial := func(step sched.Step) uint32 {
		if c, ok := step.(*call); ok {
			return c.serial
		}
		return 0
	}
	return cmp.Compare(serial(a), serial(b))
}
