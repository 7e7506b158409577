package aio_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
)

// withLoop runs test on virtual time beside a loop that must stop cleanly.
func withLoop(t *testing.T, test func(t *testing.T, l *aio.Loop), opts ...aio.Option) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var logs logBuffer
		l := aio.Start(context.Background(), append(opts, logs.option())...)
		defer func() {
			want(t, "Stop's error", l.Stop(), nil)
			want(t, "logs", logs.String(), "")
		}()
		test(t, l)
	})
}

// doPlain is Do for a function with no result.
func doPlain(ctx context.Context, l *aio.Loop, fn func(*aio.Co) error) error {
	_, err := aio.Do(ctx, l, func(co *aio.Co) (struct{}, error) { return struct{}{}, fn(co) })
	return err
}

func mustNotRun(*aio.Co) error { panic("the task ran") }

func TestDoReturnsTheTasksResultAndError(t *testing.T) {
	withLoop(t, func(t *testing.T, l *aio.Loop) {
		for _, failure := range []error{errA, nil} {
			v, err := aio.Do(t.Context(), l, gives(sec, 7, failure))
			want(t, "value", v, 7)
			want(t, "error", err, failure)
		}
	})
}

func TestDoFromManyGoroutinesNeedsNoLock(t *testing.T) {
	withLoop(t, func(t *testing.T, l *aio.Loop) {
		count := 0
		var wg sync.WaitGroup
		for range 20 {
			wg.Go(func() {
				for range 100 {
					want(t, "error", doPlain(t.Context(), l, func(co *aio.Co) error {
						count++
						co.Yield()
						count++
						return nil
					}), nil)
				}
			})
		}
		wg.Wait()
		want(t, "count", count, 4000)
	})
}

func TestDoCancelledReturnsAfterTheCleanup(t *testing.T) {
	withLoop(t, func(t *testing.T, l *aio.Loop) {
		start := time.Now()
		ctx, cancel := context.WithTimeoutCause(t.Context(), sec, errA)
		defer cancel()
		err := doPlain(ctx, l, func(co *aio.Co) error {
			return co.Finally(nap(co, time.Hour), time.Minute, func(error) error { return sleeps(2*sec, errB)(co) })
		})
		wantIs(t, err, aio.ErrCancelled, context.DeadlineExceeded, errA, errB)
		wantElapsed(t, start, 3*sec)
	})
}

func TestDoKeepsAResultThatBeatsTheCancellation(t *testing.T) {
	withLoop(t, func(t *testing.T, l *aio.Loop) {
		ctx, cancel := context.WithTimeout(t.Context(), sec)
		defer cancel()
		v, err := aio.Do(ctx, l, givesAnyway(2*sec, 7))
		want(t, "value", v, 7)
		want(t, "error", err, nil)
	})
}

func TestDoWithAnEndedContextRunsNothing(t *testing.T) {
	withLoop(t, func(t *testing.T, l *aio.Loop) {
		ctx, cancel := context.WithCancelCause(t.Context())
		cancel(errA)
		wantIs(t, doPlain(ctx, l, mustNotRun), aio.ErrCancelled, errA)
	})
}

func TestDoRaisesAPanicInItsCallerAlone(t *testing.T) {
	withLoop(t, func(t *testing.T, l *aio.Loop) {
		defer func() {
			p, _ := recover().(*aio.PanicError)
			wantText(t, p, "the task ran", "mustNotRun")
			want(t, "the next Do's error", doPlain(t.Context(), l, sleeps(sec, nil)), nil)
		}()
		_ = doPlain(t.Context(), l, mustNotRun)
	})
}

func TestDoLeavesTasksThatItStartedToTheLoop(t *testing.T) {
	withLoop(t, func(t *testing.T, l *aio.Loop) {
		ctx, cancel := context.WithCancel(t.Context())
		task, _ := aio.Do(ctx, l, func(co *aio.Co) (*aio.Task[int], error) { return aio.Spawn(co, gives(sec, 7, nil)), nil })
		cancel()
		v, _ := aio.Do(t.Context(), l, task.Await)
		want(t, "value", v, 7)
	})
}

func TestDoInsideCallPassesACancellationBothWays(t *testing.T) {
	elapsed := run(t, func(co *aio.Co) error {
		l := co.Loop()
		err := co.Timeout(sec, func() error {
			_, err := aio.Call(co, func(ctx context.Context) (int, error) {
				return 0, doPlain(ctx, l, lingers(sec))
			})
			return err
		})
		want(t, "error", err, aio.ErrTimeout)
		return nil
	})
	want(t, "elapsed", elapsed, 2*sec)
}

func TestDoOnAStoppedLoopFailsAtOnce(t *testing.T) {
	var l *aio.Loop
	run(t, func(co *aio.Co) error { l = co.Loop(); return nil })
	want(t, "error", doPlain(t.Context(), l, mustNotRun), aio.ErrStopped)
}

func TestStopCancelsAndJoinsWhatDoStartedAndRefusesMore(t *testing.T) {
	withLoop(t, func(t *testing.T, l *aio.Loop) {
		start := time.Now()
		var wg sync.WaitGroup
		wg.Go(func() {
			wantIs(t, doPlain(t.Context(), l, lingers(2*sec)), aio.ErrCancelled)
		})
		wg.Go(func() {
			time.Sleep(2 * sec)
			want(t, "Do during the shutdown", doPlain(t.Context(), l, mustNotRun), aio.ErrStopped)
			wantElapsed(t, start, 2*sec)
		})
		time.Sleep(sec)
		want(t, "Stop's error", l.Stop(), nil)
		wantElapsed(t, start, 3*sec)
		wg.Wait()
	})
}

func TestStopReturnsFailuresThatNothingAwaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := aio.Start(t.Context(), new(logBuffer).option())
		_ = doPlain(t.Context(), l, func(co *aio.Co) error {
			co.Go(sleeps(sec, errA))
			return nap(co, 2*sec)()
		})
		wantIs(t, l.Stop(), errA)
		wantIs(t, l.Stop(), errA)
	})
}

func TestStartedLoopEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), sec)
		defer cancel()
		l := aio.Start(ctx)
		wantIs(t, doPlain(t.Context(), l, hang), aio.ErrCancelled)
		want(t, "Stop's error", l.Stop(), nil)
	})
}

func TestStopOfARunningLoopCancelsMain(t *testing.T) {
	e := try(t, func(co *aio.Co) error {
		l := co.Loop()
		go func() { wantIs(t, l.Stop(), aio.ErrCancelled) }()
		return hang(co)
	})
	wantIs(t, e.err, aio.ErrCancelled, aio.ErrStopped)
}

func TestDoAndStopOnTheirOwnLoopAreCaughtInDebugMode(t *testing.T) {
	for call, misuse := range map[string]func(*aio.Co) error{
		"Do":   func(co *aio.Co) error { return doPlain(t.Context(), co.Loop(), mustNotRun) }, //aiovet:ignore this is the misuse under test
		"Stop": func(co *aio.Co) error { return co.Loop().Stop() },                            //aiovet:ignore this is the misuse under test
	} {
		wantText(t, try(t, misuse, aio.WithDebug()).panic, call, "wait for itself")
	}
}

func TestDoRacingWithStopAndCancelAccountsForEveryTask(t *testing.T) {
	for range 200 {
		withLoop(t, func(t *testing.T, l *aio.Loop) {
			var wg sync.WaitGroup
			for i := range 8 {
				ctx, cancel := context.WithCancel(t.Context())
				wg.Go(func() {
					var began, ended atomic.Bool
					v, err := aio.Do(ctx, l, func(co *aio.Co) (int, error) {
						began.Store(true)
						defer ended.Store(true)
						return gives(0, 7, nil)(co)
					})
					refused := errors.Is(err, aio.ErrStopped) && !began.Load()
					if ok := v == 7 && err == nil || refused || errors.Is(err, aio.ErrCancelled); !ok || began.Load() != ended.Load() {
						t.Errorf("Do = %v, %v; began %v, ended %v", v, err, began.Load(), ended.Load())
					}
				})
				wg.Go(cancel)
				if i == 4 {
					wg.Go(func() { _ = l.Stop() })
				}
			}
			wg.Wait()
		})
	}
}

func TestPostStartsTasksInOrderUntilTheLoopStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var logs logBuffer
		l := aio.Start(t.Context(), logs.option())
		var order []int
		for i := range 5 {
			want(t, "Post", l.Post(func(co *aio.Co) error { order = append(order, i); return hang(co) }), nil)
		}
		want(t, "Post", l.Post(func(*aio.Co) error { return errA }), nil)
		want(t, "Do", l.Do(t.Context(), sleeps(sec, errB)), errB)
		wantIs(t, l.Stop(), errA)
		wantItems(t, "order", order, 0, 1, 2, 3, 4)
		want(t, "Post after Stop", l.Post(hang), aio.ErrStopped)
	})
}
