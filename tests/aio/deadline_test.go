package aio_test

import (
	"context"
	"testing"
	"time"

	"github.com/aio-go/aio"
)

func TestTimeoutAtFiresAtItsDeadline(t *testing.T) {
	for _, d := range []time.Duration{-time.Hour, 0, sec} {
		elapsed := run(t, func(co *aio.Co) error {
			want(t, "error", co.TimeoutAt(time.Now().Add(d), func(*aio.Deadline) error { return hang(co) }), aio.ErrTimeout)
			want(t, "Cancelling", co.Cancelling(), 0)
			return nil
		})
		want(t, "elapsed", elapsed, max(d, 0))
	}
}

func TestDeadlineMovesEitherWay(t *testing.T) {
	const never = time.Hour
	choices := []time.Duration{-sec, 0, sec, 2 * sec, never}
	at := func(d time.Duration) time.Time {
		if d == never {
			return time.Time{}
		}
		return time.Now().Add(d)
	}
	for _, from := range choices {
		for _, to := range choices {
			elapsed := run(t, func(co *aio.Co) error {
				err := co.TimeoutAt(at(from), func(d *aio.Deadline) error {
					want(t, "Move", d.Move(at(to)), true)
					return nap(co, never)()
				})
				want(t, "timed out", err != nil, to != never)
				return nil
			})
			want(t, "elapsed", elapsed, max(to, 0))
		}
	}
}

func TestDeadlineInTheFarFutureDoesNotOverflow(t *testing.T) {
	run(t, func(co *aio.Co) error {
		co.Sleep(sec)
		return co.TimeoutAt(time.Now().AddDate(1000, 0, 0), func(*aio.Deadline) error { return nap(co, time.Hour)() })
	})
}

func TestDeadlineCannotMoveOnceItHasFiredOrEnded(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var kept *aio.Deadline
		wantIs(t, co.TimeoutAt(time.Now().Add(sec), func(d *aio.Deadline) error {
			kept = d
			defer func() { want(t, "Move while unwinding", d.Move(time.Time{}), false) }()
			return hang(co)
		}), aio.ErrTimeout)
		return co.Timeout(time.Hour, func() error {
			want(t, "Move after the end", kept.Move(time.Now()), false)
			return nap(co, sec)()
		})
	})
}

func TestDeadlineMoveTellsTheTruthOnEveryTurn(t *testing.T) {
	atEveryTurn(t, func(t *testing.T, co *aio.Co, delay func(*aio.Co)) {
		var deadline *aio.Deadline
		mover := aio.Spawn(co, func(co *aio.Co) (bool, error) {
			delay(co)
			return deadline.Move(time.Time{}), nil
		})
		err := co.TimeoutAt(time.Now(), func(d *aio.Deadline) error {
			deadline = d
			return nap(co, sec)()
		})
		moved, _ := mover.Await(co)
		want(t, "the body finished", err == nil, moved)
	})
}

func TestCallOutlivesADeadlineThatHasMoved(t *testing.T) {
	elapsed := run(t, func(co *aio.Co) error {
		start := time.Now()
		want(t, "error", co.TimeoutAt(start.Add(2*sec), func(d *aio.Deadline) error {
			co.After(sec, func() { d.Move(start.Add(5 * sec)) })
			_, err := aio.Call(co, func(ctx context.Context) (int, error) {
				_, shown := ctx.Deadline()
				want(t, "ctx shows a deadline", shown, false)
				<-ctx.Done()
				return 0, ctx.Err()
			})
			return err
		}), aio.ErrTimeout)
		return nil
	})
	want(t, "elapsed", elapsed, 5*sec)
}

func TestCancelAndWaitReturnsOnlyAFailure(t *testing.T) {
	for _, failure := range []error{nil, errA} {
		elapsed := run(t, func(co *aio.Co) error {
			task := co.Go(func(co *aio.Co) error {
				return co.Finally(nap(co, time.Hour), time.Minute, func(error) error { return sleeps(sec, failure)(co) })
			})
			ended := co.Go(sleeps(0, failure))
			co.Sleep(sec)
			for _, h := range []aio.Handle{task, ended} {
				want(t, "failure", co.CancelAndWait(h), failure)
			}
			want(t, "a future's failure", co.CancelAndWait(aio.NewFuture[int](co)), nil)
			return nil
		})
		want(t, "elapsed", elapsed, 2*sec)
	}
}

func TestCancelAndWaitNeverSwallowsTheCallersCancellation(t *testing.T) {
	for name, child := range map[string]func(*aio.Co) error{
		"unwinds":  lingers(time.Minute),
		"finishes": func(co *aio.Co) error { return co.Cleanup(time.Hour, nap(co, time.Minute)) },
	} {
		run(t, func(co *aio.Co) error {
			task := co.Go(child)
			parent := cancelAfter(co, sec, func(co *aio.Co) error {
				_ = co.CancelAndWait(task)
				return nil
			})
			want(t, "the parent of a child that "+name, parent.State(), aio.Cancelled)
			want(t, "the child is done", task.Done(), true)
			return nil
		})
	}
}

func TestCancelAndWaitCancelledLosesNoFailure(t *testing.T) {
	for _, body := range []time.Duration{0, time.Hour} { // the child fails, or is cancelled and fails
		e := try(t, func(co *aio.Co) error {
			task := co.Go(func(co *aio.Co) error {
				return co.Finally(nap(co, body), time.Hour, func(error) error { return sleeps(time.Minute, errA)(co) })
			})
			co.Sleep(sec)
			return co.Timeout(sec, func() error { return co.CancelAndWait(task) })
		})
		wantIs(t, e.err, aio.ErrTimeout, errA)
	}
}

func TestExpiredTellsATimeoutsOwnErrorFromItsBodys(t *testing.T) {
	run(t, func(co *aio.Co) error {
		for inner, expired := range map[time.Duration]bool{ms: false, time.Hour: true} {
			var kept *aio.Deadline
			wantIs(t, co.TimeoutAt(time.Now().Add(sec), func(d *aio.Deadline) error {
				kept = d
				return co.Timeout(inner, func() error { return hang(co) })
			}), aio.ErrTimeout)
			want(t, "Expired", kept.Expired(), expired)
		}
		return nil
	})
}
