package aiosync_test

import (
	"cmp"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"weak"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

func TestQueueTryCallsSayWhyTheyCannot(t *testing.T) {
	q := aiosync.NewQueue[int](1)
	_, err := q.TryGet()
	want(t, "TryGet", err, aiosync.ErrEmpty)
	want(t, "TryPut", q.TryPut(1), nil)
	want(t, "TryPut when full", q.TryPut(2), aiosync.ErrFull)
	q.Close()
	q.Close()
	want(t, "TryPut when closed", q.TryPut(2), aiosync.ErrClosed)
	wantItems(t, "items", q.Drain(), 1)
	_, err = q.TryGet()
	want(t, "TryGet when closed", err, aiosync.ErrClosed)
}

func TestQueueCloseGivesTheRemainingItemsAndThenAnError(t *testing.T) {
	for _, race := range races {
		run(t, func(co *aio.Co) {
			q := aiosync.NewQueue[int](aiosync.Unbounded)
			var items []int
			var errs []error
			getters := line(co, 3, func(co *aio.Co) {
				v, err := q.Get(co)
				items, errs = append(items, v), append(errs, err)
			})
			race(func() { _ = q.TryPut(7); q.Close() }, getters[0])
			settle(co)
			wantItems(t, "items", items, 7, 0)
			wantItems(t, "errors", errs, nil, aiosync.ErrClosed)
		})
	}
}

func TestQueueCloseRefusesWaitingPutters(t *testing.T) {
	run(t, func(co *aio.Co) {
		q := aiosync.NewQueue[int](1)
		_ = q.TryPut(1)
		putters := line(co, 2, func(co *aio.Co) { want(t, "Put", q.Put(co, 2), aiosync.ErrClosed) })
		q.Close()
		settle(co)
		wantStates(t, putters, aio.Finished, aio.Finished)
		wantItems(t, "items", q.Drain(), 1)
	})
}

func TestQueueGetterWaitsAgainIfItsItemIsTaken(t *testing.T) {
	run(t, func(co *aio.Co) {
		q := aiosync.NewQueue[int](1)
		getter := aio.Spawn(co, q.Get)
		settle(co)
		_ = q.TryPut(1)
		wantItems(t, "taken", q.Drain(), 1)
		settle(co)
		_ = q.TryPut(2)
		v, _ := getter.Await(co)
		want(t, "item", v, 2)
	})
}

func TestQueueDrainMakesRoomForEveryPutterThatFits(t *testing.T) {
	run(t, func(co *aio.Co) {
		q, next := aiosync.NewQueue[int](2), 0
		line(co, 5, func(co *aio.Co) { next++; _ = q.Put(co, next) })
		for _, batch := range [][]int{{1, 2}, {3, 4}, {5}, {}} {
			wantItems(t, "batch", q.Drain(), batch...)
			settle(co)
		}
	})
}

func TestQueueJoinWaitsForEveryItem(t *testing.T) {
	run(t, func(co *aio.Co) {
		q := aiosync.NewQueue[int](aiosync.Unbounded)
		q.Join(co)
		for i := range 3 {
			_ = q.Put(co, i)
		}
		joiners := line(co, 2, q.Join)
		_, _ = q.Get(co)
		q.Drain()
		q.Close()
		joiners[0].Cancel()
		settle(co)
		wantStates(t, joiners, aio.Cancelled, aio.Pending)
		q.TaskDone()
		settle(co)
		wantStates(t, joiners, aio.Cancelled, aio.Finished)
	})
}

func TestQueueMatchesASliceAsItGrowsAndShrinks(t *testing.T) {
	type item struct{ priority, serial int }
	byPriority := func(a, b item) int { return cmp.Compare(a.priority, b.priority) }
	for priorities, q := range map[int]*aiosync.Queue[item]{
		1:  aiosync.NewQueue[item](aiosync.Unbounded),
		20: aiosync.NewPriorityQueue(aiosync.Unbounded, byPriority),
	} {
		rng := rand.New(rand.NewPCG(1, 2))
		var model []item
		for step := range 40_000 {
			if growing := step/10_000%2 == 0; (rng.IntN(4) > 0) == growing || len(model) == 0 {
				v := item{rng.IntN(priorities), step}
				at, _ := slices.BinarySearchFunc(model, item{priority: v.priority + 1}, byPriority)
				model = slices.Insert(model, at, v)
				want(t, "TryPut", q.TryPut(v), nil)
			} else if got, _ := q.TryGet(); got == model[0] {
				model = model[1:]
			} else {
				t.Fatalf("step %d: got %v, want %v", step, got, model[0])
			}
			want(t, "Len", q.Len(), len(model))
		}
		wantItems(t, "the rest", q.Drain(), model...)
	}
}

func TestQueueLetsGoOfAnItemThatItHasGiven(t *testing.T) {
	type item = *[64]byte
	for _, q := range []*aiosync.Queue[item]{
		aiosync.NewQueue[item](1),
		aiosync.NewPriorityQueue(1, func(_, _ item) int { return 0 }),
	} {
		_ = q.TryPut(new([64]byte))
		given := weak.Make(q.Drain()[0])
		runtime.GC()
		want(t, "the item was collected", given.Value() == nil, true)
		runtime.KeepAlive(q)
	}
}

func TestQueueWaitsAllocateNothing(t *testing.T) {
	run(t, func(co *aio.Co) {
		q := aiosync.NewQueue[int](1)
		start(co, func(co *aio.Co) {
			for {
				_, _ = q.Get(co)
			}
		})
		want(t, "allocations", testing.AllocsPerRun(1000, func() { _ = q.Put(co, 1) }), 0)
	})
}
