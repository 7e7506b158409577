package aiotest

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/aio-go/aio/internal/harness"
	"github.com/aio-go/aio/internal/observe"
	"github.com/aio-go/aio/internal/stack"
)

const (
	// maxPoints bounds a sweep, whose time grows with the square of its points.
	maxPoints = 2000

	// maxSuspensions ends a run in which a ticker keeps a stuck scenario alive.
	maxSuspensions = 200_000
)

type sweeperKey struct{}

// A sweeper observes one run of a sweep. It makes the cancellations and faults of
// its plan, and notes the points that follow the last of them.
type sweeper struct {
	trial  *trial
	plan   []moment
	faults bool     // operations are points too
	made   []string // an account of each cancellation or fault so far
	throws []throw  // where the cancellations landed
	points []point

	marking     bool // the task being spawned is a target
	targets     int
	struck      *member // the target, once the plan has begun
	cancelled   bool
	members     map[observe.Task]*member
	suspensions int
}

// A member is a live target, or a task that one has started, however indirectly.
type member struct {
	point    // its start, or its latest suspension
	target   *member
	depth    int // how far below the target it is
	children int
	ops      int
	held     int // for how many more turns
}

func newSweeper(plan []moment, faults bool) *sweeper {
	return &sweeper{plan: plan, faults: faults, members: make(map[observe.Task]*member)}
}

func (s *sweeper) record(e observe.Event) {
	if e.Kind == observe.Suspended {
		if s.suspensions++; s.suspensions == maxSuspensions {
			s.trial.giveUp(fmt.Sprintf("is still running after %d suspensions", maxSuspensions))
		}
	}
	switch m := s.members[e.Task]; {
	case e.Kind == observe.Spawned:
		s.admit(e)
	case m == nil:
	case e.Kind == observe.Suspended:
		m.wait++
		s.reach(m)
		s.cancelAt(m, false)
	case e.Kind == observe.Thrown && s.cancelled && s.struck == m.target:
		t := throw{task: e.Task}
		if e.By == e.Task {
			t.trace = stack.Here()
		}
		s.throws = append(s.throws, t)
	case e.Kind == observe.Requested:
		m.held = 0
	case e.Kind == observe.Ended:
		delete(s.members, e.Task)
	}
}

func (s *sweeper) admit(e observe.Event) {
	m := &member{point: point{task: e.Task}}
	switch parent := s.members[e.By]; {
	case s.marking:
		s.marking = false
		s.targets++
		m.path, m.target = strconv.Itoa(s.targets), m
	case parent != nil:
		parent.children++
		m.path, m.target, m.depth = parent.path+"."+strconv.Itoa(parent.children), parent.target, parent.depth+1
	default:
		return
	}
	s.members[e.Task] = m
	s.reach(m)
}

// reach is called, on the stack that shows the place, when m comes to a point.
func (s *sweeper) reach(m *member) {
	m.trace = stack.Here()
	s.note(m.point, m.target)
}

// note keeps p, if a later run could strike there.
func (s *sweeper) note(p point, target *member) {
	if len(s.made) < len(s.plan) || len(s.plan) == maxBlows || s.struck != nil && s.struck != target {
		return
	}
	if len(s.points) < maxPoints {
		s.points = append(s.points, p)
	} else {
		s.trial.giveUp(fmt.Sprintf("has more than %d points to sweep; make it shorter, or make it end", maxPoints))
	}
}

// hold is asked about each task that is ready to run.
func (s *sweeper) hold(task observe.Task) bool {
	m := s.members[task]
	if m == nil {
		return false
	}
	s.cancelAt(m, true)
	if m.held == 0 {
		return false
	}
	m.held--
	return true
}

// cancelAt cancels m's target if this is the plan's next moment.
//
// Only the target is ever cancelled, so that shields and Cleanups below it do their
// work. The request takes a turn to pass each group on its way down, and a ready m
// is held back for that long, or it would always run first.
func (s *sweeper) cancelAt(m *member, ready bool) {
	now := moment{m.address, ready}
	if !s.due(now) {
		return
	}
	account := "again "
	if !s.cancelled {
		account = fmt.Sprintf("task %q was cancelled ", m.target.task.Name())
	}
	s.made, s.struck, s.cancelled = append(s.made, account+m.describe(now, m.target.task)), m.target, true
	if ready {
		m.held = m.depth + 1
	}
	m.target.task.Cancel(nil)
}

// fault is asked, on the task's stack, as each operation begins.
func (s *sweeper) fault(task observe.Task) error {
	m := s.members[task]
	if m == nil || !s.faults {
		return nil
	}
	m.ops++
	p := point{address{path: m.path, op: m.ops}, task, stack.Here()}
	s.note(p, m.target)
	now := p.moments()[0]
	if !s.due(now) {
		return nil
	}
	s.made, s.struck = append(s.made, p.describe(now, m.target.task)), m.target
	return ErrInjected
}

// due reports whether now is the plan's next moment.
func (s *sweeper) due(now moment) bool {
	return len(s.made) < len(s.plan) && s.plan[len(s.made)] == now
}

// story says what the sweeper did.
func (s *sweeper) story() string {
	if len(s.made) == 0 {
		return "the scenario failed before the sweep had cancelled anything"
	}
	var b strings.Builder
	b.WriteString(strings.Join(s.made, "\nand "))
	if len(s.throws) > 0 {
		b.WriteString("\nit was thrown into")
	}
	for _, t := range s.throws[:min(len(s.throws), harness.MaxListed)] {
		fmt.Fprintf(&b, "\n\ttask %q %s", t.task.Name(), t.where())
	}
	return b.String() + harness.AndMore(len(s.throws)-harness.MaxListed)
}
