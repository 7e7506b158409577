package aiosim

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/harness"
)

const (
	// longest keeps sums of times from overflowing.
	longest = 50 * 365 * 24 * time.Hour

	// maxSpins is how many turns and Calls there may be before time must pass. A step that
	// leaves its loop busy has taken about turnsInStep.
	maxSpins    = 1_000_000
	turnsInStep = 64
)

// A stage is how far a run has got.
type stage uint8

const (
	playing  stage = iota
	stopping       // the scenario has returned
	clearing       // the verdict is taken, and the loops that are left are being shut down
)

// A Sim is one run of a [Scenario]. The tasks of any host may call its methods, and those
// of its hosts. None suspends, except [Host.Wait].
type Sim struct {
	*settings
	plan    plan
	journal *journal
	random  *rand.Rand
	stage   stage

	hosts   map[string]*Host
	byAge   []*Host // the first is the scenario's
	lives   []*life
	living  int // the lives that have neither ended nor crashed
	current atomic.Pointer[life]

	lasting []*fault
	held    []*end // those whose data a fault is holding up
	storms  []*storm

	now      time.Duration
	deadline time.Duration
	agenda   agenda
	runnable queue[*life]
	spins    int
	stranded atomic.Bool // a goroutine may be blocked for good, and not by the test's fault

	// Goroutines run beside the simulator only while some life is open.
	open   int
	bell   chan struct{}
	mu     sync.Mutex
	posted []*life
}

// Rand returns the seed's source of random numbers, for the scenario and the code under test.
func (s *Sim) Rand() *rand.Rand { return s.random }

func (s *Sim) run(t *runT, scenario Scenario) {
	s.journal.epoch, s.deadline = time.Now(), s.limit
	s.random, s.bell = rand.New(new(s.dice(forScenario))), make(chan struct{}, 1)
	s.addHost(scenarioName, func(co *aio.Co) error { return scenario(t, co, s) })
	defer t.removeTempDirs()
	defer t.cleanUp()
	if !s.drive() {
		return
	}
	if !s.journal.halted.Load() {
		t.cleanUp()
	}
	s.journal.close()

	s.stage, s.deadline, s.spins = clearing, s.clock()+time.Hour, 0
	s.endFaults()
	for _, l := range s.lives {
		l.clear()
	}
	if s.drive() && s.living > 0 {
		s.stranded.Store(true)
	}
}

// drive runs the simulation until no host is up, or it cannot go on. It reports false if a
// task has blocked the goroutine that steps the loops, which then cannot be shut down.
func (s *Sim) drive() bool {
	overdue := time.NewTimer(s.deadline - s.now + time.Second)
	defer overdue.Stop()
	for {
		select {
		case returned := <-apart(s.advanceAll):
			if returned {
				return true
			}
		case <-overdue.C:
			s.stranded.Store(true)
			s.journal.fail(s.running(), "blocked", "a task has blocked its loop, and so every host, until past the time limit; "+
				"wait for a channel with aio.Recv or aio.Send, and for anything else in aio.Call"+blockedAt())
			return false
		}
	}
}

// apart runs fn on a goroutine of its own, and sends false if it calls runtime.Goexit.
func apart(fn func()) <-chan bool {
	outcome := make(chan bool, 1)
	go func() {
		returned := false
		defer func() { outcome <- returned }()
		fn()
		returned = true
	}()
	return outcome
}

func (s *Sim) advanceAll() {
	for going := true; going && s.living > 0; {
		going = (s.stage == clearing || !s.journal.halted.Load()) && s.advance()
	}
}

// advance steps one loop, or else lets time pass until the next event.
func (s *Sim) advance() bool {
	if s.open > 0 {
		s.settle()
	}
	if s.runnable.len() > 0 {
		l := s.runnable.pop()
		if l.step(); s.spins > maxSpins {
			s.journal.fail(l.host, "spinning", fmt.Sprintf("the host keeps running without letting virtual time pass, "+
				"for a million turns or Calls; a loop that waits for something must Sleep:%s", harness.Waiting(l.loop)))
			return false
		}
		return true
	}
	if s.now >= s.deadline {
		s.timeIsUp()
		return false
	}
	s.sleep(min(s.agenda.next(), s.deadline) - s.clock())
	s.agenda.run(s.now)
	return true
}

// sleep ends early if a goroutine posts to a loop.
func (s *Sim) sleep(d time.Duration) {
	if s.open == 0 {
		time.Sleep(d)
	} else {
		timer := time.NewTimer(d)
		select {
		case <-timer.C:
		case <-s.bell:
			timer.Stop()
		}
		synctest.Wait()
	}
	if before := s.now; s.clock() > before {
		s.spins = 0
	}
}

// clock brings now up to date. Time also passes while a task blocks its loop in time.Sleep.
func (s *Sim) clock() time.Duration {
	s.now = time.Since(s.journal.epoch)
	return s.now
}

// settle waits until every goroutine is blocked, and wakes the loops that they have posted to.
func (s *Sim) settle() {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	slices.SortFunc(s.posted, func(a, b *life) int { return cmp.Compare(a.number, b.number) })
	for _, l := range s.posted {
		s.spins++
		l.wake()
	}
	s.posted = s.posted[:0]
	select {
	case <-s.bell:
	default:
	}
}

func (s *Sim) post(l *life) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.posted = append(s.posted, l)
	select {
	case s.bell <- struct{}{}:
	default:
	}
}

// finish is the return of the scenario.
func (s *Sim) finish() {
	s.stage = stopping
	s.journal.note(s.byAge[0], "the scenario has returned")
	s.endFaults()
	for _, h := range s.byAge {
		h.stop()
	}
}

func (s *Sim) timeIsUp() {
	var b strings.Builder
	what := "the scenario is still running"
	if s.stage == stopping {
		what = "the hosts have not stopped"
	}
	fmt.Fprintf(&b, "%s after %v of virtual time; if it needs longer, use WithTimeLimit", what, s.limit)
	up := slices.DeleteFunc(slices.Clone(s.byAge), func(h *Host) bool { return h.life == nil })
	for _, h := range up[:min(len(up), harness.MaxListed)] {
		fmt.Fprintf(&b, "\non host %q:%s", h.name, harness.Waiting(h.life.loop))
	}
	s.journal.fail(s.byAge[0], "time limit", b.String()+harness.AndMore(len(up)-harness.MaxListed))
}

// running returns the host whose loop is being stepped, or nil.
func (s *Sim) running() *Host {
	if l := s.current.Load(); l != nil {
		return l.host
	}
	return nil
}

// report is told of what is logged with no loop's logger.
func (s *Sim) report(text string, fault bool) { s.journal.report(s.running(), text, fault) }

// accepts checks a user's call, and reports whether it is still to have any effect.
func (s *Sim) accepts(call string, hosts ...*Host) bool {
	if s.stage == clearing && s.running() != nil {
		return false
	}
	if s.running() == nil {
		panic(fmt.Sprintf("aiosim: %s was called outside the simulation; call it in a task of the scenario or of a host", call))
	}
	for _, h := range hosts {
		if h == nil || h.sim != s {
			panic(fmt.Sprintf("aiosim: %s was given a host that is nil or of another run; start every host inside the scenario, with Sim.Host", call))
		}
	}
	s.clock()
	return s.stage == playing
}

// A queue is a line of values. The zero value is empty.
type queue[T any] struct {
	items []T
	head  int
}

func (q *queue[T]) len() int  { return len(q.items) - q.head }
func (q *queue[T]) all() []T  { return q.items[q.head:] }
func (q *queue[T]) push(v T)  { q.items = append(q.items, v) }
func (q *queue[T]) front() *T { return &q.items[q.head] }

func (q *queue[T]) pop() T {
	v := q.items[q.head]
	if q.head++; 2*q.head >= len(q.items) {
		q.items, q.head = q.items[:copy(q.items, q.all())], 0
	}
	return v
}
