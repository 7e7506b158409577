package aiotest

import (
	"errors"
	"slices"
	"testing"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/harness"
)

// Sweep looks for the moment at which cancelling a task breaks something. scenario
// sets the scene, starts the task with [Target], waits for it, and checks what must
// hold however the task ended.
//
// Sweep first runs scenario undisturbed, as [Run] does, and notes each point at
// which the target, or a task that it started, begins or suspends. Then it runs
// scenario again for each point, and cancels the target there. A suspension is tried
// twice: while the task is parked, and when it has been woken but has not yet run.
// For each of those runs, Sweep then tries a second cancellation at every point
// that followed the first.
//
// Each run is a subtest. Sweep stops at the first that fails, and prints the file
// and line of the point, where the cancellation was thrown, and the command that
// replays it. It refuses a target that passes more than 2,000 points.
func Sweep(t *testing.T, scenario Scenario, opts ...aio.Option) {
	t.Helper()
	(&sweep{scenario: scenario, opts: opts}).run(t)
}

// ErrInjected is the error with which [SweepFaults] makes an operation fail.
var ErrInjected = errors.New("aiotest: injected fault")

// SweepFaults is [Sweep], and also makes each operation of the target, and of the tasks
// that it starts, fail in turn. An operation is an [aio.Call] or a call on a stream. The
// one that fails does none of its work, and returns an error that is [ErrInjected], which
// scenario must expect. A stream that has failed stays broken.
//
// A fault may come first or second, as a cancellation may. So SweepFaults also cancels
// an error path, fails a cleanup, and fails a retry.
func SweepFaults(t *testing.T, scenario Scenario, opts ...aio.Option) {
	t.Helper()
	(&sweep{scenario: scenario, opts: opts, faults: true}).run(t)
}

func (sw *sweep) run(t *testing.T) {
	t.Helper()
	first := sw.try(t, nil)
	if first.targets == 0 {
		t.Fatal("aiotest: Sweep has nothing to cancel; start the task under test with aiotest.Target")
	}
	if sw.faults && !slices.ContainsFunc(first.points, func(p point) bool { return p.op > 0 }) {
		t.Fatal("aiotest: SweepFaults has nothing to fail, since the target makes no Call and uses no stream; use Sweep")
	}
	sw.branch(t, first)
}

// Target is co.Go for the task that [Sweep] cancels, and never suspends. If a
// scenario starts several, they are swept one at a time. Outside a sweep it is only
// co.Go.
func Target(co *aio.Co, fn func(*aio.Co) error) *aio.Task[struct{}] {
	if s, ok := co.Values().Value(sweeperKey{}).(*sweeper); ok {
		s.marking = true
	}
	return co.Go(fn)
}

// maxBlows is how many cancellations and faults the sweep makes in one run.
const maxBlows = 2

type sweep struct {
	scenario Scenario
	opts     []aio.Option
	faults   bool
}

// try runs the scenario once, and strikes at each moment of plan.
func (sw *sweep) try(t *testing.T, plan []moment) *sweeper {
	t.Helper()
	s := newSweeper(plan, sw.faults)
	defer harness.Explain(t, s.story)
	run(t, sw.scenario, sw.opts, s)
	return s
}

// branch repeats the run of s with one more cancellation or fault, at each of its points.
func (sw *sweep) branch(t *testing.T, s *sweeper) {
	for _, p := range s.points {
		for _, m := range p.moments() {
			passed := t.Run(m.String(), func(t *testing.T) {
				next := sw.try(t, append(slices.Clip(s.plan), m))
				if len(next.made) < len(next.plan) {
					t.Skip("this run never came to the point: the scenario does not repeat exactly")
				}
				sw.branch(t, next)
			})
			if !passed {
				t.FailNow()
			}
		}
	}
}
