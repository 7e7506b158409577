package aiosync_test

import (
	"testing"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

func TestMutexCannotBeTakenFromAWokenWaiter(t *testing.T) {
	run(t, func(co *aio.Co) {
		var m aiosync.Mutex
		m.Lock(co)
		start(co, func(co *aio.Co) { m.Lock(co); m.Unlock() })
		m.Unlock()
		want(t, "TryLock before the waiter has run", m.TryLock(), false)
		settle(co)
		want(t, "TryLock afterwards", m.TryLock(), true)
	})
}

func TestSemaphoreServesANewcomerAfterAWokenWaiter(t *testing.T) {
	for _, cancel := range []bool{false, true} {
		run(t, func(co *aio.Co) {
			s := aiosync.NewSemaphore(0)
			waiter := start(co, s.Acquire)
			s.Release()
			s.Release()
			if cancel {
				waiter.Cancel()
			}
			want(t, "TryAcquire", s.TryAcquire(), false)
			s.Acquire(co)
			want(t, "the waiter went first", waiter.Done(), true)
			want(t, "a permit is left", s.TryAcquire(), cancel)
			want(t, "two are left", s.TryAcquire(), false)
		})
	}
}

func TestSemaphoreAdmitsAsManyAsItHasPermits(t *testing.T) {
	run(t, func(co *aio.Co) {
		wantStates(t, line(co, 3, aiosync.NewSemaphore(2).Acquire), aio.Finished, aio.Finished, aio.Pending)
	})
}

func TestEventWakesEveryWaiterEvenIfClearedAtOnce(t *testing.T) {
	for _, race := range races {
		run(t, func(co *aio.Co) {
			var e aiosync.Event
			tasks := line(co, 3, e.Wait)
			race(e.Set, tasks[1])
			want(t, "IsSet", e.IsSet(), true)
			e.Wait(co)
			e.Clear()
			want(t, "IsSet after Clear", e.IsSet(), false)
			wantStates(t, append(tasks, start(co, e.Wait)), aio.Finished, aio.Cancelled, aio.Finished, aio.Pending)
		})
	}
}

func TestCondBroadcastFreesThoseWhoseConditionHolds(t *testing.T) {
	run(t, func(co *aio.Co) {
		var c aiosync.Cond
		level := 0
		var tasks []*aio.Task[struct{}]
		for _, need := range []int{3, 2, 1, 0} {
			tasks = append(tasks, start(co, func(co *aio.Co) { c.Wait(co, func() bool { return level >= need }) }))
		}
		wantStates(t, tasks, aio.Pending, aio.Pending, aio.Pending, aio.Finished)
		level = 2
		c.Broadcast()
		settle(co)
		wantStates(t, tasks, aio.Pending, aio.Finished, aio.Finished, aio.Finished)
	})
}

func TestBarrierKeepsItsRoundsApart(t *testing.T) {
	run(t, func(co *aio.Co) {
		b := aiosync.NewBarrier(3)
		var arrived [4]int
		var seen [4][3]int
		line(co, 3, func(co *aio.Co) {
			for round := range arrived {
				arrived[round]++
				seen[round][b.Wait(co)]++
				want(t, "arrived", arrived[round], 3)
			}
		})
		for _, indices := range seen {
			want(t, "uses of each index", indices, [3]int{1, 1, 1})
		}
	})
}

func TestBarrierDoesNotCountACancelledWaiter(t *testing.T) {
	run(t, func(co *aio.Co) {
		b := aiosync.NewBarrier(3)
		var indices []int
		wait := func(co *aio.Co) { i := b.Wait(co); indices = append(indices, i) }
		tasks := line(co, 2, wait)
		tasks = append(tasks, co.Go(func(co *aio.Co) error { wait(co); return nil }))
		tasks[0].Cancel() // the third arrives before the first has unwound
		settle(co)
		wantStates(t, tasks, aio.Cancelled, aio.Pending, aio.Pending)
		start(co, wait)
		wantItems(t, "indices", indices, 0, 1, 2)
	})
}

func TestBarrierOpensForTheRestIfAWaiterIsCancelledTooLate(t *testing.T) {
	run(t, func(co *aio.Co) {
		b := aiosync.NewBarrier(3)
		tasks := line(co, 2, func(co *aio.Co) { want(t, "index", b.Wait(co), 1) })
		want(t, "the last one's index", b.Wait(co), 0)
		tasks[0].Cancel()
		settle(co)
		wantStates(t, tasks, aio.Cancelled, aio.Finished)
	})
}

func TestMisuseNamesTheCall(t *testing.T) {
	wantPanic(t, "Mutex.Unlock", new(aiosync.Mutex).Unlock)
	wantPanic(t, "Queue.TaskDone", aiosync.NewQueue[int](1).TaskDone)
	wantPanic(t, "NewSemaphore", func() { aiosync.NewSemaphore(-1) })
	wantPanic(t, "NewBarrier", func() { aiosync.NewBarrier(0) })
	wantPanic(t, "no unbuffered queue", func() { aiosync.NewQueue[int](0) })
	wantPanic(t, "capacity -1", func() { aiosync.NewQueue[int](-1) })
}
