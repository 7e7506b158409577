package aiotest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/failure"
	"github.com/aio-go/aio/internal/harness"
	"github.com/aio-go/aio/internal/observe"
)

// forever is the virtual time after which a scenario is taken to be stuck.
const forever = 100 * 365 * 24 * time.Hour

var errGivenUp = errors.New("aiotest: the scenario does not end")

// A Scenario is the main task of a test. It must use the t that it is given, and
// make its own state, since it may be run many times. An error fails the test.
type Scenario func(t *testing.T, co *aio.Co) error

// Run runs scenario on virtual time, with [aio.WithDebug] and opts. It stops the
// test, as t.FailNow does, if scenario fails, or if
//
//   - a task panics, or swallows its cancellation;
//   - a task or future fails, and nothing reads the error;
//   - a task is still running when scenario returns;
//   - every task is waiting, and nothing will wake one;
//   - a Call ignores its ctx, and is abandoned.
//
// The loop's reports go to the test's output, whatever logger opts name.
func Run(t *testing.T, scenario Scenario, opts ...aio.Option) {
	t.Helper()
	run(t, scenario, opts, nil)
}

// A trial is one run of a scenario.
type trial struct {
	t       *testing.T
	loop    observe.Loop
	census  census
	givenUp bool
}

// run is Run with a sweeper, which may be nil.
func run(t *testing.T, scenario Scenario, opts []aio.Option, s *sweeper) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		tr := &trial{t: t}
		opts := append(slices.Clip(opts), aio.WithDebug(), aio.WithLogger(harness.Logger(tr.report)), harness.Observing(observe.Observer{
			Attach: tr.attach,
			Event:  tr.census.record,
		}))
		ctx := context.Background() // which cannot end, so the loop can tell a deadlock
		if s != nil {
			s.trial = tr
			ctx = context.WithValue(ctx, sweeperKey{}, s)
			opts = append(opts, harness.Observing(observe.Observer{Event: s.record, Hold: s.hold, Fault: s.fault}))
		}
		tr.run(ctx, scenario, opts)
	})
}

func (tr *trial) attach(l observe.Loop, _ *observe.Observer) {
	tr.loop = l
	// The loop cannot tell that it is stuck while a goroutine might wake it.
	stuck := time.AfterFunc(forever, func() { tr.giveUp("is still waiting after 100 years of virtual time") })
	l.AtExit(func() { stuck.Stop() })
}

func (tr *trial) run(ctx context.Context, scenario Scenario, opts []aio.Option) {
	defer func() {
		if p := recover(); p != nil {
			tr.failf("%v", p)
		}
	}()
	err := aio.Run(ctx, func(co *aio.Co) error {
		if err := scenario(tr.t, co); err != nil {
			tr.failf("the scenario returned an error: %v", err)
		} else if leaks := tr.census.describe(); leaks != "" && co.Cancelling() == 0 {
			tr.failf("the scenario returned and left tasks running; await them, or use Co.CancelAndWait:%s", leaks)
		}
		return nil
	}, opts...)
	// Any other error repeats a report.
	if failure.Is(err, aio.ErrDeadlock) || err != nil && !tr.t.Failed() {
		tr.failf("%v", err)
	}
}

// giveUp fails the test, says where each task is, and shuts the loop down. Any
// goroutine may call it.
func (tr *trial) giveUp(why string) {
	tr.loop.Post(func() {
		if tr.givenUp {
			return
		}
		tr.givenUp = true
		tr.failf("the scenario %s:%s", why, harness.Waiting(tr.loop))
		tr.loop.Stop(errGivenUp)
	})
}

func (tr *trial) failf(format string, args ...any) {
	tr.report(fmt.Sprintf(format, args...), true)
}

func (tr *trial) report(text string, fault bool) {
	if harness.Say(tr.t, "%s", text); fault {
		tr.t.Fail()
	}
}
