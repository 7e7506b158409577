package aiosim

import (
	"flag"
	"fmt"
	"log"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/harness"
)

// A Scenario is the main task of a simulation, on a host of its own named "scenario". It
// must make all its state itself, since it is run many times. Any host may use t.
type Scenario func(t testing.TB, co *aio.Co, sim *Sim) error

// An Option changes how a simulation runs.
type Option func(*settings)

type settings struct {
	limit                     time.Duration
	leastLatency, mostLatency time.Duration
	loop                      []aio.Option
}

// WithTimeLimit sets the virtual time after which a seed fails. The default is an hour.
func WithTimeLimit(d time.Duration) Option { return func(s *settings) { s.limit = d } }

// WithLatency sets how long a message takes on a healthy network: least and some whole
// milliseconds, up to most. The default is 1 ms to 9 ms.
func WithLatency(least, most time.Duration) Option {
	return func(s *settings) { s.leastLatency, s.mostLatency = least, most }
}

// WithLoop gives opts, such as [aio.WithGrace], to the loop of every host. Their logs go to
// the test's output, whatever logger opts name.
func WithLoop(opts ...aio.Option) Option {
	return func(s *settings) { s.loop = append(s.loop, opts...) }
}

// Run runs scenario once for each of the seeds from 1 up, as subtests such as "seed-17". The
// environment variable AIO_SEEDS raises their number. Run stops the test at the first seed that fails.
//
// When scenario returns, every fault ends and the main of every host is cancelled. Once
// those have ended, the functions given to t.Cleanup run, and the verdict is taken. A seed
// fails if
//
//   - t is failed, or scenario or a host's main returns an error;
//   - a task panics, or a loop makes a report that would fail package aiotest;
//   - it passes its time limit, or keeps running without letting time pass.
//
// Run seeds [crypto/rand] and takes over [slog.Default], so the test cannot be parallel.
func Run(t *testing.T, seeds int, scenario Scenario, opts ...Option) {
	t.Helper()
	set := newSettings(t, scenario, opts)
	harness.Seeds(t, "aiosim", "Run", seeds, func(t *testing.T, seed uint64) {
		(&inquiry{t: t, scenario: scenario, settings: set}).conduct(plan{seed: seed})
	})
}

// Fuzz is [Run] for a fuzz test. Under go test -fuzz, the fuzzer picks the seed and each
// choice of [Sim.Chaos], guided by the coverage of the code under test. Otherwise Fuzz runs
// a few seeds, and the inputs that have failed before, which it then shrinks.
func Fuzz(f *testing.F, scenario Scenario, opts ...Option) {
	f.Helper()
	set := newSettings(f, scenario, opts)
	for seed := range uint64(8) {
		f.Add(seed+1, []byte{})
	}
	f.Fuzz(func(t *testing.T, seed uint64, choices []byte) {
		// The fuzzer gives an input seconds, and runs one that fails many times.
		brief := flagIsSet("test.fuzzworker")
		(&inquiry{t: t, scenario: scenario, settings: set, brief: brief}).conduct(plan{seed: seed, tape: choices})
	})
}

func flagIsSet(name string) bool {
	f := flag.Lookup(name)
	return f != nil && f.Value.String() == "true"
}

func newSettings(t testing.TB, scenario Scenario, opts []Option) *settings {
	t.Helper()
	if scenario == nil || slices.ContainsFunc(opts, func(opt Option) bool { return opt == nil }) {
		t.Fatal("aiosim: the scenario or an option is nil")
	}
	s := &settings{limit: time.Hour, leastLatency: time.Millisecond, mostLatency: 9 * time.Millisecond}
	for _, opt := range opts {
		opt(s)
	}
	if s.limit <= 0 || s.limit > longest {
		t.Fatalf("aiosim: WithTimeLimit was given %v; pass a time above zero, and of at most 50 years", s.limit)
	}
	if s.leastLatency <= 0 || s.mostLatency < s.leastLatency || s.mostLatency > longest {
		t.Fatalf("aiosim: WithLatency was given %v and %v; pass two times above zero, the shorter first", s.leastLatency, s.mostLatency)
	}
	return s
}

// A plan is all that decides the course of a run.
type plan struct {
	seed uint64
	tape []byte           // the fuzzer's choices
	only map[faultID]bool // the faults of Chaos that happen, or nil for all
}

// play runs the scenario once, in a bubble of its own.
func (q *inquiry) play(p plan, j *journal) (played *journal) {
	q.seedCrypto(p.seed)
	s := &Sim{settings: q.settings, plan: p, journal: j, hosts: map[string]*Host{}}
	defer takeDefaultLogger(harness.Logger(s.report))()
	defer func() {
		played = j
		q.work += j.steps
		if p := recover(); p != nil {
			if !strings.Contains(fmt.Sprint(p), "blocked goroutines remain") {
				panic(p)
			}
			if !s.stranded.Load() {
				j.leftBlocked()
			}
		}
	}()
	synctest.Test(q.t, func(t *testing.T) {
		s.run(&runT{TB: t, sim: s, tempRoot: q.tempRoot}, q.scenario)
	})
	return j
}

func (q *inquiry) seedCrypto(seed uint64) {
	defer func() {
		if p := recover(); p != nil {
			q.t.Fatalf("aiosim: a simulation seeds crypto/rand for the whole process, so its test cannot call t.Parallel (%v)", p)
		}
	}()
	cryptotest.SetGlobalRandom(q.t, seed)
}

// takeDefaultLogger leaves package log alone, whose Fatal must be seen at once.
func takeDefaultLogger(logger *slog.Logger) (restore func()) {
	set := func(logger *slog.Logger) {
		output, flags := log.Writer(), log.Flags()
		slog.SetDefault(logger)
		log.SetOutput(output)
		log.SetFlags(flags)
	}
	before := slog.Default()
	set(logger)
	return func() { set(before) }
}
