package aio_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
)

func TestRecvAndSendDoNotSuspendWhenTheChannelIsReady(t *testing.T) {
	run(t, func(co *aio.Co) error {
		stop := co.After(0, func() { t.Error("the task suspended") })
		defer stop()
		ch := make(chan int, 1)
		aio.Send(co, ch, 7)
		close(ch)
		for _, wantV := range []int{7, 0} {
			v, ok := aio.Recv(co, ch)
			want(t, "value", v, wantV)
			want(t, "ok", ok, wantV != 0)
		}
		return nil
	})
}

func TestRecvAndSendLetOtherTasksRun(t *testing.T) {
	run(t, func(co *aio.Co) error {
		ch := make(chan int)
		co.Go(func(co *aio.Co) error {
			for i := range 3 {
				aio.Send(co, ch, i)
				co.Sleep(sec)
			}
			close(ch)
			return nil
		})
		var got []int
		for v, ok := aio.Recv(co, ch); ok; v, ok = aio.Recv(co, ch) {
			got = append(got, v)
		}
		wantItems(t, "received", got, 0, 1, 2)
		return nil
	})
}

func TestRecvAndSendCancelledHaveDoneNothing(t *testing.T) {
	for name, op := range map[string]func(*aio.Co, chan int){
		"Recv": func(co *aio.Co, ch chan int) { aio.Recv(co, ch) },
		"Send": func(co *aio.Co, ch chan int) { aio.Send(co, ch, 1) },
	} {
		run(t, func(co *aio.Co) error {
			for _, ch := range []chan int{make(chan int), nil} {
				body := func() error { op(co, ch); return nil }
				want(t, name+" in a Timeout", co.Timeout(sec, body), aio.ErrTimeout)
				want(t, name+" in a Cleanup", co.Cleanup(sec, body), aio.ErrTimeout)
				select {
				case <-ch:
					t.Errorf("%s left a sender", name)
				case ch <- 1:
					t.Errorf("%s left a receiver", name)
				default:
				}
			}
			return nil
		})
	}
}

func TestRecvByTheOnlyTaskStallsNothing(t *testing.T) {
	withLoop(t, func(t *testing.T, l *aio.Loop) {
		start, never := time.Now(), make(chan int)
		ctx, cancel := context.WithTimeout(t.Context(), 3*sec)
		defer cancel()
		go func() {
			time.Sleep(sec)
			want(t, "the other Do's error", doPlain(ctx, l, sleeps(sec, nil)), nil)
			wantElapsed(t, start, 2*sec)
		}()
		wantIs(t, doPlain(ctx, l, func(co *aio.Co) error { aio.Recv(co, never); return nil }), aio.ErrCancelled)
		wantElapsed(t, start, 3*sec)
	})
}

func TestRecvFromASteadySenderCanBeCancelled(t *testing.T) {
	elapsed := run(t, func(co *aio.Co) error {
		ticker := time.NewTicker(300 * ms)
		defer ticker.Stop()
		wantIs(t, co.Timeout(sec, func() error {
			for {
				aio.Recv(co, ticker.C)
			}
		}), aio.ErrTimeout)

		var task *aio.Task[struct{}]
		task = co.Go(func(co *aio.Co) error {
			task.Cancel()
			aio.Recv(co, ticker.C)
			return errA
		})
		_, err := task.Await(co)
		want(t, "the error of a task that is owed a cancellation", err, aio.ErrCancelled)
		return nil
	})
	want(t, "elapsed", elapsed, sec)
}

func TestRecvReturnsAValueThatArrivesAsItIsCancelled(t *testing.T) {
	run(t, func(co *aio.Co) error {
		ch, got := make(chan int), 0
		task := co.Go(func(co *aio.Co) error {
			got, _ = aio.Recv(co, ch)
			aio.Recv(co, ch)
			return errA
		})
		co.Yield()
		ch <- 7 //aiovet:ignore the loop must not run between the send and the cancellation
		want(t, "failure", co.CancelAndWait(task), nil)
		want(t, "value", got, 7)
		want(t, "state", task.State(), aio.Cancelled)
		return nil
	})
}

func TestSendReturnsIfItsValueIsTakenAsItIsCancelled(t *testing.T) {
	run(t, func(co *aio.Co) error {
		ch, sent := make(chan int), false
		task := co.Go(func(co *aio.Co) error {
			aio.Send(co, ch, 7)
			sent = true
			return hang(co)
		})
		co.Yield()
		want(t, "value", <-ch, 7) //aiovet:ignore the loop must not run between the receive and the cancellation
		want(t, "failure", co.CancelAndWait(task), nil)
		want(t, "sent", sent, true)
		return nil
	})
}

func TestSendPanicsInTheTaskIfTheChannelIsClosed(t *testing.T) {
	run(t, func(co *aio.Co) error {
		ch := make(chan int)
		close(ch)
		wantText(t, co.Recover(func() error { aio.Send(co, ch, 1); return nil }), "send on closed channel")
		return nil
	})
}

// Each bound ends at the instant at which the other side acts, so that the Go
// scheduler decides every race.
func TestRecvAndSendLoseAndRepeatNothingInRaces(t *testing.T) {
	const n = 1000
	for name, bounded := range map[string]func(*aio.Co, time.Duration, func() error) error{
		"Timeout": (*aio.Co).Timeout, "Cleanup": (*aio.Co).Cleanup,
	} {
		synctest.Test(t, func(t *testing.T) {
			in, out := make(chan int), make(chan int)
			go func() {
				for i := range n {
					time.Sleep(ms)
					in <- i
					time.Sleep(ms)
					want(t, name+": echo", <-out, i)
				}
			}()
			e := tryIn(context.Background(), func(co *aio.Co) error {
				persist := func(op func()) {
					for errors.Is(bounded(co, ms, func() error { op(); return nil }), aio.ErrTimeout) {
						co.Yield()
					}
				}
				return co.Timeout(time.Minute, func() error {
					for range n {
						var v int
						persist(func() { v, _ = aio.Recv(co, in) })
						persist(func() { aio.Send(co, out, v) })
					}
					return nil
				})
			})
			want(t, name+": ending", e, ending{elapsed: 2 * n * ms})
		})
	}
}
