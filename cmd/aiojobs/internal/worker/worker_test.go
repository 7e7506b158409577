package worker_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/aiotest"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/worker"
)

// A world is a broker in memory, a shell and a reporter, which all keep notes.
type world struct {
	t       *testing.T
	ready   *aiosync.Queue[job.Job]
	left    int
	lent    map[string]bool
	results map[string]job.Result

	latency   time.Duration
	reading   time.Duration // of an output
	clearing  time.Duration // of what an earlier attempt has left
	recordErr error

	running   int
	completed map[string]int // commands that ran to their end
	reported  map[string]int // as done
	delays    []time.Duration
}

// newWorld returns a pool for jobs whose commands are how long they take.
func newWorld(t *testing.T, commands ...string) (*world, *worker.Pool) {
	w := &world{
		t: t, ready: aiosync.NewQueue[job.Job](aiosync.Unbounded), left: len(commands), latency: time.Millisecond, reading: time.Millisecond,
		lent: map[string]bool{}, results: map[string]job.Result{}, completed: map[string]int{}, reported: map[string]int{},
	}
	for _, j := range job.List("test", commands) {
		_ = w.ready.TryPut(j)
	}
	return w, &worker.Pool{Broker: w, Reporter: w, Runner: w, Workers: 2, Timeout: time.Minute, Backoff: time.Second}
}

func (w *world) Get(co *aio.Co) (job.Job, error) {
	j, err := w.ready.Get(co)
	if err != nil {
		return j, io.EOF
	}
	w.lent[j.ID], j.Last = true, w.results[j.ID]
	// Like a real fetch, this one is seen through, and a cancellation comes after it.
	return j, co.Cleanup(time.Second, func() error { co.Sleep(time.Millisecond); return nil })
}

func (w *world) KeepAlive(co *aio.Co, j job.Job) {
	for range co.Every(40 * time.Second) {
		if !w.lent[j.ID] {
			w.t.Errorf("a heartbeat for %q after its release", j.Command)
		}
	}
}

func (w *world) Record(co *aio.Co, j job.Job, r job.Result, _ job.Output) error {
	co.Sleep(w.latency)
	if w.recordErr == nil {
		w.results[j.ID] = r
	}
	return w.recordErr
}

func (w *world) Release(co *aio.Co, j job.Job, state job.State, delay time.Duration) {
	co.Sleep(w.latency)
	if !w.lent[j.ID] {
		w.t.Errorf("%q was released twice", j.Command)
	}
	delete(w.lent, j.ID)
	if !state.Final() {
		w.delays = append(w.delays, delay)
		_ = w.ready.TryPut(j)
	} else if w.left--; w.left == 0 {
		w.ready.Close()
	}
}

func (w *world) Report(a *worker.Attempt) {
	if a.Result.State == job.Done {
		w.reported[a.Job.ID]++
	}
	a.Close()
}

func (w *world) Show(co *aio.Co, a *worker.Attempt) {
	co.Sleep(w.reading)
	a.Result.Unprinted = false
}

func (w *world) Clear(co *aio.Co, _ job.Job) error {
	co.Sleep(w.clearing)
	return nil
}

func (w *world) Run(co *aio.Co, j job.Job, stdout, _ io.Writer) error {
	fmt.Fprintln(stdout, "begun")
	d, err := time.ParseDuration(j.Command)
	if err != nil {
		return err
	}
	w.running++
	defer func() { w.running-- }()
	co.Sleep(d)
	w.completed[j.ID]++
	return nil
}

func TestCancellingThePoolAnywhereLosesAndRepeatsNothing(t *testing.T) {
	commands := []string{"1s", "1h", "2s"} // the second times out
	aiotest.Sweep(t, func(t *testing.T, co *aio.Co) error {
		w, pool := newWorld(t, commands...)
		pool.Retries = 1
		if _, err := aiotest.Target(co, pool.Run).Await(co); err != nil && !errors.Is(err, aio.ErrCancelled) {
			return err
		}
		if len(w.lent) > 0 || w.running > 0 || len(pool.Running()) > 0 {
			t.Errorf("%d jobs were not handed back, and %d are running", len(w.lent), w.running)
		}

		if err := pool.Run(co); err != nil {
			return err
		}
		var got []string
		for _, j := range job.List("test", commands) {
			r := w.results[j.ID]
			got = append(got, fmt.Sprintf("%s, %d failures, ran %d, shown %d", r.State, r.Failures, w.completed[j.ID], w.reported[j.ID]))
		}
		once := "done, 0 failures, ran 1, shown 1"
		if want := []string{once, "failed, 2 failures, ran 0, shown 0", once}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		return nil
	})
}

func TestAFrozenBrokerHoldsUpAStopOnlyForTheBound(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		w, pool := newWorld(t, "1s", "50s")
		w.latency = time.Hour
		began := time.Now()
		_ = co.Timeout(10*time.Second, func() error { return pool.Run(co) })
		if took := time.Since(began); took != 10*time.Second+worker.SettleBound {
			t.Errorf("took %v", took)
		}
		return nil
	})
}

func TestAJobThatEndsWhileTheBrokerIsAwayRunsOnce(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		w, pool := newWorld(t, "1s")
		w.latency = time.Hour
		co.After(time.Minute, func() { w.latency = time.Millisecond })
		err := pool.Run(co)
		if id := job.List("test", []string{"1s"})[0].ID; w.completed[id] != 1 || w.results[id].State != job.Done {
			t.Errorf("ran %d times, with the result %+v", w.completed[id], w.results[id])
		}
		return err
	})
}

func TestRetriesBackOffUpToALimit(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		w, pool := newWorld(t, "1h")
		pool.Retries, pool.Backoff = 5, time.Minute
		err := pool.Run(co)
		if got := fmt.Sprint(w.delays); got != "[1m0s 2m0s 4m0s 5m0s 5m0s]" {
			t.Errorf("waited %s", got)
		}
		return err
	})
}

func TestTroubleThatIsNotTheJobsFaultStopsThePoolAndFailsNoJob(t *testing.T) {
	for name, c := range map[string]struct {
		command   string
		recordErr error
	}{
		"cannot start":  {"not a duration", nil},
		"cannot record": {"1s", errors.New("disk full")},
	} {
		aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
			w, pool := newWorld(t, c.command, "50s")
			w.recordErr = c.recordErr
			if err := pool.Run(co); err == nil || w.ready.Len() != 2 {
				t.Errorf("%s: got %v, with %d jobs in the queue", name, err, w.ready.Len())
			}
			for _, r := range w.results {
				if r.Failures > 0 {
					t.Errorf("%s: %+v", name, r)
				}
			}
			return nil
		})
	}
}

func onlyJob(command string) job.Job { return job.List("test", []string{command})[0] }

func TestAStalledReaderLeavesTheJobDoneAndItsOutputOwed(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		w, pool := newWorld(t, "1s")
		w.reading = time.Hour
		_ = co.Timeout(10*time.Second, func() error { return pool.Run(co) })
		if r := w.results[onlyJob("1s").ID]; r.State != job.Done || !r.Unprinted {
			t.Errorf("got %+v", r)
		}
		return nil
	})
}

func TestACancelledJobFailsAndIsNotRetried(t *testing.T) {
	for _, clearing := range []time.Duration{0, time.Hour} {
		aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
			w, pool := newWorld(t, "50s")
			pool.Retries, w.clearing = 3, clearing
			j := onlyJob("50s")
			co.After(time.Second, func() { pool.Cancel(j.Key()) })
			err := pool.Run(co)
			if r := w.results[j.ID]; r.State != job.Failed || r.Reason != job.Cancelled || r.Took() > time.Second {
				t.Errorf("got %+v", r)
			}
			return err
		})
	}
}

func TestATimeoutCountsNeitherAPauseNorTheClearing(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		w, pool := newWorld(t, "24h")
		w.clearing = 2 * time.Minute
		co.After(150*time.Second, func() { co.After(time.Hour, pool.Pause()) })
		err := pool.Run(co)
		if r := w.results[onlyJob("24h").ID]; r.Took() != w.clearing+time.Hour+pool.Timeout {
			t.Errorf("got %+v", r)
		}
		return err
	})
}
