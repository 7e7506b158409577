package property_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/driver"
	"github.com/aio-go/aio/internal/observe"
)

const (
	// workTime is what each round of a loop computes for. A task that sleeps as a
	// goroutine does holds the loop, and lets virtual time pass.
	workTime = time.Millisecond

	// slice is how long a task may hold the loop, which the loop itself does not
	// measure on virtual time.
	slice = 10 * time.Millisecond

	// maxLateRounds allows a request two slices to be made, and 16 put-offs.
	maxLateRounds = 2*int(slice/workTime) + 16

	// maxRounds ends a loop that nothing else has.
	maxRounds = 400
)

var errAttempt = errors.New("the attempt failed")

// A busyProgram is a victim that loops until it is asked to stop, beside tasks that
// keep the loop busy.
type busyProgram struct {
	request  string
	after    time.Duration
	scopes   []string // around the victim's loop
	round    []string
	pressure [][]string // each task's round
}

func generateBusy(rng *rand.Rand) busyProgram {
	some := func(from []string, least, most int) (kinds []string) {
		for range least + rng.IntN(most-least+1) {
			kinds = append(kinds, from[rng.IntN(len(from))])
		}
		return kinds
	}
	p := busyProgram{
		request: some([]string{"timeout", "bound", "cancel", "sibling", "ctx"}, 1, 1)[0],
		after:   time.Duration(1+rng.IntN(30)) * time.Millisecond,
		scopes:  some([]string{"timeout", "group", "finally", "catch", "recover", "child"}, 0, 2),
		round:   some(roundKinds, 1, 2),
	}
	for range rng.IntN(4) {
		p.pressure = append(p.pressure, some(sourceKinds, 1, 1))
	}
	return p
}

// A busyWorld is one run of a busyProgram.
type busyWorld struct {
	busyProgram
	due        time.Time // of the request
	over       bool
	violations []string
}

func (w *busyWorld) check(ok bool, format string, args ...any) {
	if !ok {
		w.violations = append(w.violations, fmt.Sprintf(format, args...))
	}
}

// victim checks that its request takes effect within a bounded number of rounds.
func (w *busyWorld) victim(co *aio.Co, scopes []string) error {
	if len(scopes) == 0 {
		round, late := newRound(co, w.round), 0
		for late <= maxLateRounds {
			if time.Now().After(w.due) {
				late++
			}
			round()
		}
		w.check(false, "the request had no effect in %d rounds", maxLateRounds)
		return nil
	}
	inner := func() error { return w.victim(co, scopes[1:]) }
	switch scopes[0] {
	case "timeout":
		return co.Timeout(time.Hour, inner)
	case "group":
		return co.Group(func(*aio.Group) error { return inner() })
	case "finally":
		return co.Finally(inner, time.Second, func(error) error { co.Yield(); return nil })
	case "catch":
		return co.Catch(inner, func(error) error { return nil })
	case "recover":
		return co.Recover(inner)
	}
	return co.Group(func(g *aio.Group) error {
		g.Go(func(co *aio.Co) error { return w.victim(co, scopes[1:]) })
		return nil
	})
}

// stopVictim runs the victim under the program's request.
func (w *busyWorld) stopVictim(co *aio.Co, endCtx func()) error {
	w.due = time.Now().Add(w.after)
	body := func() error { return w.victim(co, w.scopes) }
	switch w.request {
	case "timeout":
		return co.Timeout(w.after, body)
	case "bound":
		return co.Cleanup(w.after, body)
	case "ctx":
		time.AfterFunc(w.after, endCtx)
		return body()
	case "cancel":
		task := co.Go(func(co *aio.Co) error { return w.victim(co, w.scopes) })
		co.After(w.after, func() { task.Cancel() })
		_, err := task.Await(co)
		return err
	}
	return co.Group(func(g *aio.Group) error {
		g.Go(func(co *aio.Co) error {
			co.Sleep(w.after)
			w.due = time.Now()
			return errAttempt
		})
		w.due = w.due.Add(w.patience()) // for the sibling to be served
		return body()
	})
}

// patience is how long a source may wait: for every busy task's slice, a few times.
func (w *busyWorld) patience() time.Duration {
	return 4 * time.Duration(len(w.pressure)+1) * (slice + 3*workTime)
}

// watchSources checks that a descriptor, a timer and a post are each served in time.
func (w *busyWorld) watchSources(co *aio.Co) []*aio.Task[struct{}] {
	kernel := &fakePoller{woken: make(chan struct{}, 1)}
	driver.LoopOf(co).SetPoller(kernel)
	var tasks []*aio.Task[struct{}]
	for i, wait := range []func(*aio.Co, time.Duration){
		kernel.read,
		(*aio.Co).Sleep,
		func(co *aio.Co, d time.Duration) { aio.Recv(co, time.After(d)) },
	} {
		tasks = append(tasks, co.Go(func(co *aio.Co) error {
			return co.Cleanup(time.Hour, func() error {
				// Once beside the victim, and once with only the busy tasks left.
				for _, d := range []time.Duration{w.after, time.Duration(3-i) * 2 * slice} {
					ready := time.Now().Add(d)
					wait(co, d)
					w.check(time.Since(ready) <= w.patience(), "source %d waited %v", i, time.Since(ready))
				}
				return nil
			})
		}))
	}
	return tasks
}

// A fakePoller has one descriptor, whose readiness only Poll reveals.
type fakePoller struct {
	ready  time.Time
	reader aio.WaitQueue
	woken  chan struct{}
}

func (p *fakePoller) read(co *aio.Co, after time.Duration) {
	p.ready = time.Now().Add(after)
	p.reader.Wait(co, nil)
}

func (p *fakePoller) Waiting() bool { return p.reader.Len() > 0 }

func (p *fakePoller) Poll(block bool) {
	if block {
		select {
		case <-p.woken:
		case <-time.After(time.Until(p.ready)):
		}
	}
	if !time.Now().Before(p.ready) {
		p.reader.WakeAll()
	}
}

func (p *fakePoller) Wake() {
	select {
	case p.woken <- struct{}{}:
	default:
	}
}

func playBusy(p busyProgram) []string {
	w := &busyWorld{busyProgram: p}
	var resumed time.Time
	tenure := observe.Option(observe.Observer{
		Event: func(e observe.Event) {
			if e.Kind == observe.Started || e.Kind == observe.Resumed {
				resumed = time.Now()
			}
		},
		Preempt: func() bool { return time.Since(resumed) >= slice },
	}).(aio.Option)
	ctx, endCtx := context.WithCancel(context.Background())
	defer endCtx()
	_ = aio.Run(ctx, func(co *aio.Co) error {
		sources := w.watchSources(co)
		for _, kinds := range p.pressure {
			co.Go(func(co *aio.Co) error {
				round := newRound(co, kinds)
				return co.Cleanup(time.Hour, func() error {
					for i := 0; i < maxRounds && !w.over; i++ {
						round()
					}
					return nil
				})
			})
		}
		co.Yield()
		return co.Finally(func() error { return w.stopVictim(co, endCtx) }, time.Hour, func(error) error {
			aio.Wait(co, aio.AllDone, sources...)
			w.over = true
			return nil
		})
	}, tenure, aio.WithLogger(slog.New(slog.DiscardHandler)))
	time.Sleep(time.Minute) // for abandoned Calls
	return w.violations
}

func TestEveryRequestTakesEffectAndEverySourceIsServed(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+max(*programs/5, 1); seed++ {
		program := generateBusy(rand.New(rand.NewPCG(seed, 1)))
		var violations []string
		synctest.Test(t, func(*testing.T) { violations = playBusy(program) })
		if violations != nil {
			t.Errorf("-seed %d: %q\n%+v", seed, violations, program)
		}
	}
}
