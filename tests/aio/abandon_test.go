package aio_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aio-go/aio"
)

// abandonAfter gives up after a second on work that takes d and ignores its ctx.
func abandonAfter(co *aio.Co, d time.Duration, result func() (int, error), late func(int, error)) (v int, err error) {
	err = co.Timeout(sec, func() (err error) {
		v, err = aio.CallOrAbandon(co, func(context.Context) (int, error) {
			time.Sleep(d)
			return result()
		}, late)
		return err
	})
	return v, err
}

func TestCallOrAbandonGivesATimelyResultToTheCaller(t *testing.T) {
	run(t, func(co *aio.Co) error {
		v, err := abandonAfter(co, ms, func() (int, error) { return 7, errA }, func(int, error) { t.Error("late was called") })
		want(t, "value", v, 7)
		want(t, "error", err, errA)
		return nil
	})
}

func TestCallOrAbandonUnwindsAtOnceAndRunWaitsForLate(t *testing.T) {
	var gotV int
	var gotErr error
	elapsed := run(t, func(co *aio.Co) error {
		start := time.Now()
		_, err := abandonAfter(co, 4*sec, func() (int, error) { return 7, errA }, func(v int, err error) { gotV, gotErr = v, err })
		want(t, "error", err, aio.ErrTimeout)
		wantElapsed(t, start, sec)
		return nil
	})
	want(t, "late value", gotV, 7)
	want(t, "late error", gotErr, errA)
	want(t, "elapsed", elapsed, 4*sec)
}

func TestCallOrAbandonEndsTheContextAndIgnoresItsEcho(t *testing.T) {
	elapsed := run(t, func(co *aio.Co) error {
		task := cancelAfter(co, sec, func(co *aio.Co) error {
			_, err := aio.CallOrAbandon(co, func(ctx context.Context) (int, error) {
				<-ctx.Done()
				return 0, ctx.Err()
			}, nil)
			return err
		})
		want(t, "state", task.State(), aio.Cancelled)
		return nil
	})
	want(t, "elapsed", elapsed, sec)
}

func TestCallOrAbandonReportsWhatNobodyTakes(t *testing.T) {
	abandon := func(result func() (int, error)) ending {
		return try(t, func(co *aio.Co) error {
			_, _ = abandonAfter(co, 2*sec, result, nil)
			return nil
		})
	}
	e := abandon(func() (int, error) { return 0, errA })
	want(t, "Run", e.err, nil)
	wantOneReport(t, e, "interrupted-call", errA.Error())
	wantOneReport(t, abandon(func() (int, error) { return 7, nil }), "nothing took its result", "abandon_test.go")
	wantText(t, abandon(func() (int, error) { panic("boom") }).panic, "boom")
}

func TestCallOrAbandonIsNamedIfItOutlastsTheGracePeriod(t *testing.T) {
	release, late := make(chan struct{}), make(chan int)
	e := tryIn(t.Context(), func(co *aio.Co) error {
		return co.Timeout(0, func() error {
			_, err := aio.CallOrAbandon(co, func(context.Context) (int, error) {
				<-release
				return 7, nil
			}, func(v int, _ error) { late <- v })
			return err
		})
	}, aio.WithGrace(0))
	wantText(t, e.err, "abandoned", "abandon_test.go")
	close(release)
	want(t, "the value that came after Run", <-late, 7)
}

// The work and the timeout end at the same instant, so the Go scheduler decides.
func TestCallOrAbandonGivesEachResultOneOwnerInARace(t *testing.T) {
	const n = 2000
	var owners [n + 1]atomic.Int32
	run(t, func(co *aio.Co) error {
		for i := 1; i <= n; i++ {
			v, _ := abandonAfter(co, sec, func() (int, error) { return i, nil }, func(v int, _ error) { owners[v].Add(1) })
			owners[v].Add(1)
		}
		return nil
	})
	for i := 1; i <= n; i++ {
		want(t, "owners", owners[i].Load(), 1)
	}
}
