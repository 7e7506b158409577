package aio_test

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/aio-go/aio"
)

// sleepers starts a task for each number, which returns it after so many seconds.
func sleepers(co *aio.Co, seconds ...int) (tasks []*aio.Task[int]) {
	for _, n := range seconds {
		tasks = append(tasks, aio.Spawn(co, gives(time.Duration(n)*sec, n, nil)))
	}
	return tasks
}

func TestAsCompletedYieldsEachAsItEnds(t *testing.T) {
	run(t, func(co *aio.Co) error {
		start := time.Now()
		var got []int
		for task := range aio.AsCompleted(co, sleepers(co, 3, 1, 2)...) {
			n, _ := task.Result()
			wantElapsed(t, start, time.Duration(n)*sec)
			got = append(got, n)
		}
		wantItems(t, "order", got, 1, 2, 3)
		return nil
	})
}

func TestAsCompletedKeepsTheOrderBehindASlowLoopBody(t *testing.T) {
	run(t, func(co *aio.Co) error {
		tasks := sleepers(co, 4, 1, 3, 2)
		var got []*aio.Task[int]
		for task := range aio.AsCompleted(co, tasks...) {
			co.Sleep(time.Minute)
			got = append(got, task)
		}
		wantItems(t, "order", got, tasks[1], tasks[3], tasks[2], tasks[0])
		return nil
	})
}

func TestAsCompletedTakesDoneMixedAndRepeatedHandles(t *testing.T) {
	run(t, func(co *aio.Co) error {
		task, future := co.Go(sleeps(sec, nil)), aio.NewFuture[int](co)
		future.Cancel()
		shield := aio.Shield(task)
		got := slices.Collect(aio.AsCompleted[aio.Handle](co, task, shield, future, task))
		wantItems[aio.Handle](t, "order", got, future, task, shield, task)
		wantItems(t, "of none", slices.Collect(aio.AsCompleted[aio.Handle](co)))
		return nil
	})
}

func TestAsCompletedLetsTheLoopBodyEditTheSlice(t *testing.T) {
	run(t, func(co *aio.Co) error {
		tasks := sleepers(co, 1, 2, 3)
		all := slices.Clone(tasks)
		var got []*aio.Task[int]
		for task := range aio.AsCompleted(co, tasks...) {
			tasks = slices.DeleteFunc(tasks, func(x *aio.Task[int]) bool { return x == task })
			got = append(got, task)
		}
		wantItems(t, "order", got, all...)
		return nil
	})
}

func TestAsCompletedLeavesTheRestAfterABreak(t *testing.T) {
	e := try(t, func(co *aio.Co) error {
		first, unseen, pending := co.Go(sleeps(sec, nil)), co.Go(sleeps(sec, errA)), co.Go(sleeps(2*sec, nil))
		for range aio.AsCompleted(co, first, unseen, pending) {
			break
		}
		_, err := pending.Await(co)
		want(t, "the pending task's error", err, nil)
		return nil
	})
	wantIs(t, e.err, errA)
}

func TestAsCompletedConsumesNothingWheneverItIsCancelled(t *testing.T) {
	atEveryTurn(t, func(t *testing.T, co *aio.Co, delay func(*aio.Co)) {
		finishing, pending := aio.Spawn(co, gives(0, 7, nil)), aio.NewFuture[int](co)
		task := co.Go(func(co *aio.Co) error {
			for range aio.AsCompleted[aio.Handle](co, finishing, pending) {
				co.Yield()
			}
			return nil
		})
		delay(co)
		want(t, "failure", co.CancelAndWait(task), nil)
		want(t, "state", task.State(), aio.Cancelled)
		want(t, "the pending future", pending.State(), aio.Pending)
		n, _ := finishing.Await(co)
		want(t, "result", n, 7)
	})
}

func TestWaitReturnsWhenItsConditionIsMet(t *testing.T) {
	for until, ended := range map[aio.Until]int{aio.FirstDone: 1, aio.FirstFailure: 3, aio.AllDone: 4} {
		run(t, func(co *aio.Co) error {
			start := time.Now()
			tasks := []*aio.Task[struct{}]{co.Go(sleeps(4*sec, nil)), co.Go(sleeps(3*sec, errA)), co.Go(hang), co.Go(sleeps(sec, nil))}
			co.After(2*sec, func() { tasks[2].Cancel() })
			done, pending := aio.Wait(co, until, tasks...)
			wantElapsed(t, start, time.Duration(ended)*sec)
			wantItems(t, "done", done, tasks[4-ended:]...)
			wantItems(t, "pending", pending, tasks[:4-ended]...)
			_, err := tasks[1].Await(co)
			wantIs(t, err, errA)
			return nil
		})
	}
}

func TestWaitForAFailureEndsWhenAllSucceed(t *testing.T) {
	run(t, func(co *aio.Co) error {
		tasks := sleepers(co, 2, 1)
		done, _ := aio.Wait(co, aio.FirstFailure, tasks...)
		wantItems(t, "done", done, tasks...)
		return nil
	})
}

func TestWaitDoesNotCountAsReadingAFailure(t *testing.T) {
	e := try(t, func(co *aio.Co) error {
		aio.Wait(co, aio.FirstFailure, co.Go(sleeps(sec, errA)))
		return nil
	})
	wantIs(t, e.err, errA)
}

func TestWaitThatTimesOutLeavesNothingOnItsHandles(t *testing.T) {
	live := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	run(t, func(co *aio.Co) error {
		const waits = 50_000
		future := aio.NewFuture[int](co)
		before := live()
		for range waits {
			wantIs(t, co.Timeout(0, func() error {
				aio.Wait(co, aio.AllDone, future)
				return nil
			}), aio.ErrTimeout)
		}
		if grown := live() - before; grown > 16*waits {
			t.Errorf("the heap grew by %d bytes", grown)
		}
		want(t, "state", future.State(), aio.Pending)
		return nil
	})
}

func TestWatchWakesOnceUnlessStopped(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var woken []string
		watch := func(h aio.Handle, name string) func() { return co.Watch(h, func() { woken = append(woken, name) }) }
		f := aio.NewFuture[int](co)
		watch(f, "kept")
		watch(f, "stopped early")()
		stopLate := watch(f, "stopped late")
		_ = f.SetResult(1)
		stopLate()
		watch(f, "already done")
		want(t, "woken in place", len(woken), 0)
		co.Yield()
		wantItems(t, "woken", woken, "kept", "already done")
		return nil
	})
}

func TestFailedTellsOfAFailureWithoutReadingIt(t *testing.T) {
	e := try(t, func(co *aio.Co) error {
		var failed []bool
		for _, fn := range []func(*aio.Co) error{sleeps(0, nil), hang, sleeps(0, errA), failsInCleanup(errB)} {
			failed = append(failed, cancelAfter(co, sec, fn).Failed())
		}
		wantItems(t, "Failed", failed, false, false, true, true)
		return nil
	})
	wantIs(t, e.err, errA, errB)
}
