package property_test

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/observe"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first program")
	programs  = flag.Uint64("programs", 10_000, "how many programs to generate")
)

// A world is one run of a program, and the account that is kept of it.
type world struct {
	tasks       []*task
	groupBounds map[*aio.Group]time.Time
	stop        func()
	swallowed   bool // the program has used a blanket recover
	deferred    bool // and a deferred call that suspends
	violations  []string

	mu       sync.Mutex // for Call's goroutines and the collector
	faults   fault
	occurred map[fault]bool // true for a panic
	received map[fault]int  // by the program, or from Run
	awaited  map[fault]int
	logged   map[fault]int
	remarked map[fault]int // logged as the error of an interrupted Call
	reports  map[string]int
}

func (w *world) check(ok bool, violation string) {
	if !ok {
		w.violations = append(w.violations, violation)
	}
}

func (w *world) reserveFault() error {
	w.faults++
	return w.faults
}

// commit records that err, a reserved fault or nil, has occurred.
func (w *world) commit(err error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if f, ok := err.(fault); ok { //nolint:errorlint // never wrapped here
		w.occurred[f] = false
	}
	return err
}

func (w *world) newFault() error { return w.commit(w.reserveFault()) }

func (w *world) newPanic() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.faults++
	w.occurred[w.faults] = true
	return w.faults
}

func (w *world) receive(err error) { w.tally(w.received, err) }

// tally counts the faults in err, apart from those given as the cause of a
// cancellation, which the first line of its text shows.
func (w *world) tally(counts map[fault]int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var walk func(error)
	walk = func(err error) {
		switch e := err.(type) { //nolint:errorlint // this walks the tree itself
		case fault:
			counts[e]++
		case interface{ Unwrap() []error }:
			for _, branch := range withoutCause(err, e.Unwrap()) {
				walk(branch)
			}
		case interface{ Unwrap() error }:
			walk(e.Unwrap())
		}
	}
	walk(err)
}

func withoutCause(err error, branches []error) []error {
	if len(branches) > 1 && branches[0] == aio.ErrCancelled && err.Error()[len(branches[0].Error())] == ':' { //nolint:errorlint // identity is meant
		return branches[2:]
	}
	return branches
}

// A reportCounter is a log handler that keeps account of reports.
type reportCounter struct {
	slog.Handler
	*world
}

func (reportCounter) Enabled(context.Context, slog.Level) bool { return true }

func (h reportCounter) Handle(_ context.Context, r slog.Record) error {
	var err error
	for attr := range r.Attrs {
		if e, ok := attr.Value.Any().(error); ok {
			err = e
			h.tally(h.logged, err)
		} else if attr.Key == observe.ReportKey {
			if attr.Value.String() == observe.ReportInterrupted {
				h.tally(h.remarked, err)
			}
			h.mu.Lock()
			h.reports[attr.Value.String()]++
			h.mu.Unlock()
		}
	}
	return nil
}

// play runs program. The bubble fails the test if it leaves a goroutine.
func play(program []op, patience time.Duration) *world {
	w := &world{
		groupBounds: map[*aio.Group]time.Time{}, occurred: map[fault]bool{}, reports: map[string]int{},
		received: map[fault]int{}, awaited: map[fault]int{}, logged: map[fault]int{}, remarked: map[fault]int{},
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	w.stop = stop
	var loop observe.Loop
	timers := observe.Option(observe.Observer{Attach: func(l observe.Loop, _ *observe.Observer) { loop = l }}).(aio.Option)

	start, returned := time.Now(), false
	func() {
		defer func() {
			err, _ := recover().(error)
			w.receive(err)
		}()
		w.receive(aio.Run(ctx, func(co *aio.Co) error {
			w.spawn(co, frame{}, program)
			co.Sleep(patience)
			return nil
		}, aio.WithLogger(slog.New(reportCounter{slog.DiscardHandler, w})), timers))
		returned = true
	}()
	w.check(time.Since(start) < 30*time.Minute || w.swallowed && w.deferred, "the shutdown waited for a hung task")
	w.check(loop.Timers() == 0, "a timer was left")
	time.Sleep(time.Minute) // for abandoned Calls
	w.audit(returned)
	return w
}

func (w *world) audit(runReturned bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, t := range w.tasks {
		w.check(t.handle.Done() && t.started == t.ended, "a task did not end")
	}
	w.check(w.swallowed || w.reports[observe.ReportSwallowed] == 0, "honest code was reported as swallowing")
	for f, isPanic := range w.occurred {
		given := max(w.received[f], w.remarked[f])
		if given == 0 && (!runReturned || w.reports[observe.ReportAbandoned] > 0) {
			given = w.logged[f] // there was no other way out
		}
		// Go discards a panic that a deferred call throws over. aio reports that, unless
		// the program's own recover gets there first.
		excused := w.awaited[f] > 0 || isPanic && (w.reports[observe.ReportLostPanic] > 0 || w.swallowed && w.deferred)
		w.check(given == 1 || given == 0 && excused, fmt.Sprintf("%v came out %d times", f, given))
		w.check(w.logged[f] <= 1, fmt.Sprintf("%v was logged %d times", f, w.logged[f]))
	}
}

func TestGeneratedProgramsKeepThePromises(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*programs; seed++ {
		rng := rand.New(rand.NewPCG(seed, 0))
		program := append([]op{{kind: "spawn", body: generate(rng, 3)}}, generate(rng, 3)...)
		var violations []string
		synctest.Test(t, func(*testing.T) {
			violations = play(program, time.Duration(rng.IntN(20))*time.Second).violations
		})
		if violations != nil {
			t.Errorf("-seed %d: %q\n%v", seed, violations, program)
		}
	}
}
