package aio_test

import (
	"context"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/aio-go/aio"
)

func TestCallThatSucceedsAsItIsCancelledHandsOverItsResult(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var closed string
		task := cancelAfter(co, sec, func(co *aio.Co) error {
			resource, err := aio.Call(co, func(ctx context.Context) (string, error) {
				<-ctx.Done()
				time.Sleep(sec)
				return "socket", nil
			})
			if err != nil {
				return err
			}
			defer func() { closed = resource }()
			return hang(co)
		})
		want(t, "closed", closed, "socket")
		want(t, "error", errOf(task), aio.ErrCancelled)
		return nil
	})
}

func TestCallThrowsAnOwedRequestBeforeItStarts(t *testing.T) {
	run(t, func(co *aio.Co) error {
		task := selfCancelled(co, func(co *aio.Co) error {
			return co.Call(func(context.Context) error { return errA })
		})
		want(t, "error", errOf(task), aio.ErrCancelled)
		return nil
	})
}

func TestCallsEchoOfItsCtxIsNoFailure(t *testing.T) {
	for _, echo := range []func(context.Context) error{context.Context.Err, context.Cause} {
		run(t, func(co *aio.Co) error {
			waits := func(co *aio.Co) error {
				return co.Call(func(ctx context.Context) error {
					<-ctx.Done()
					return fmt.Errorf("query: %w", echo(ctx))
				})
			}
			want(t, "under a Timeout", co.Timeout(sec, func() error { return waits(co) }), aio.ErrTimeout)
			want(t, "beside a failure", fmt.Sprint(group(co, waits, sleeps(sec, errA))), errA.Error())
			return nil
		})
	}
}

func TestCallsCtxHasTheNearestLiveDeadline(t *testing.T) {
	run(t, func(co *aio.Co) error {
		timeLeft := func() time.Duration {
			left, _ := aio.Call(co, func(ctx context.Context) (time.Duration, error) {
				want(t, "ctx.Err", ctx.Err(), nil)
				if deadline, ok := ctx.Deadline(); ok {
					return time.Until(deadline), nil
				}
				return -1, nil
			})
			return left
		}
		want(t, "outside any scope", timeLeft(), -1)
		return co.Timeout(time.Minute, func() error {
			want(t, "error", co.Timeout(sec, func() error {
				defer func() { want(t, "after the inner timeout fired", timeLeft(), 59*sec) }() //aiovet:ignore a deferred suspension is what is tested
				want(t, "Cleanup", co.Cleanup(time.Hour, func() error {
					want(t, "in a Cleanup", timeLeft(), time.Hour)
					return nil
				}), nil)
				want(t, "in two timeouts", timeLeft(), sec)
				return co.Call(func(ctx context.Context) error {
					<-ctx.Done()
					want(t, "ctx.Err", ctx.Err(), context.DeadlineExceeded)
					return ctx.Err()
				})
			}), aio.ErrTimeout)
			return nil
		})
	})
}

func TestPanicOrGoexitInCallReachesTheCaller(t *testing.T) {
	run(t, func(co *aio.Co) error {
		wantText(t, co.Recover(func() error {
			return co.Call(func(context.Context) error { explode(); return nil })
		}), "boom", "aio_test.explode")
		return nil
	})
	want(t, "Run returned", runsToItsEnd(t, func(co *aio.Co) error {
		return co.Call(func(context.Context) error { runtime.Goexit(); return nil })
	}), false)
}

func TestAbandonedCallIsNamedAndItsLateErrorIsLogged(t *testing.T) {
	e := try(t, func(co *aio.Co) error {
		wantIs(t, co.Cleanup(sec, func() error {
			return co.Call(func(context.Context) error { time.Sleep(3 * sec); return errA })
		}), aio.ErrTimeout)
		return nil
	})
	want(t, "elapsed", e.elapsed, 3*sec)
	wantText(t, e.logs, "was abandoned", "call_test.go:", errA.Error())
	want(t, "Run", e.err, nil)
}
