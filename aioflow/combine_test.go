package aioflow_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioflow"
	"github.com/aio-go/aio/aiotest"
)

func TestMergeHasValuesAsTheyCome(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		slow, quick := &source{values: []int{5, 10}, pause: 5 * time.Second}, &source{values: []int{3, 6, 9}, pause: 3 * time.Second}
		got, err := collect(co, aioflow.Merge(slow.flow(), quick.flow(), aioflow.Merge[int]()))
		wantItems(t, got, 3, 5, 6, 9, 10)
		return err
	})
}

func TestMergeLetsBusyFlowsTakeTurns(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		got, err := collect(co, aioflow.Merge((&source{values: []int{1, 3, 5}}).flow(), (&source{values: []int{2, 4, 6}}).flow()))
		wantItems(t, got, upTo(6)...)
		return err
	})
}

func TestAFailureInMergeStopsTheOtherFlows(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		other := &source{values: upTo(1), pause: time.Hour, cleanupErr: errCleanup}
		got, err := collect(co, aioflow.Merge(other.flow(), (&source{values: []int{7}, err: errSource}).flow()))
		wantItems(t, got, 7)
		wantErrors(t, err, errSource, errCleanup)
		want(t, "open", other.open, false)
		return nil
	})
}

func TestSweepOfAMergeOfSeveral(t *testing.T) {
	scenario := func(t *testing.T, co *aio.Co) error {
		a, b := &source{values: []int{1, 2}}, &source{values: []int{3}}
		var got []int
		task := aiotest.Target(co, func(co *aio.Co) error {
			return aioflow.Merge(a.flow(), b.flow()).Each(co, func(v int) error { co.Sleep(time.Second); got = append(got, v); return nil })
		})
		aio.Wait(co, aio.AllDone, task)
		want(t, "open", a.open || b.open, false)
		for _, v := range slices.Concat(a.values[:a.accepted], b.values[:b.accepted]) {
			want(t, fmt.Sprint("the consumer was done with ", v), slices.Contains(got, v), true)
		}
		return co.CancelAndWait(task)
	}
	aiotest.Sweep(t, scenario)
	aiotest.Shuffle(t, 10, scenario)
}

func TestBatchEndsBySizeTimeOrTheEndOfItsSource(t *testing.T) {
	for _, c := range []struct {
		size int
		wait time.Duration
		want string
	}{
		{2, time.Hour, "[1 2]@4s [3 4]@8s [5]@10s"},
		{9, 3 * time.Second, "[1 2]@5s [3 4]@9s [5]@10s"},
		{9, time.Second, "[1]@3s [2]@5s [3]@7s [4]@9s [5]@10s"},
		{9, 0, "[1 2 3 4 5]@10s"},
		{1, time.Hour, "[1]@2s [2]@4s [3]@6s [4]@8s [5]@10s"},
	} {
		aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
			s, start := &source{values: upTo(5), pause: 2 * time.Second, err: errSource}, time.Now()
			var got []string
			err := aioflow.Batch(s.flow(), c.size, c.wait).Each(co, func(batch []int) error {
				got = append(got, fmt.Sprint(batch, "@", time.Since(start).Round(time.Second)))
				return nil
			})
			want(t, "batches", strings.Join(got, " "), c.want)
			wantErrors(t, err, errSource)
			return nil
		})
	}
}

func TestBatchLosesNoValueThatComesAsItsTimeEnds(t *testing.T) {
	aiotest.Shuffle(t, 20, func(t *testing.T, co *aio.Co) error {
		got, err := collect(co, aioflow.Batch((&source{values: upTo(20), pause: time.Second}).flow(), 5, 2*time.Second))
		wantItems(t, slices.Concat(got...), upTo(20)...)
		return err
	})
}

func TestMapKeepsOrderAndHoldsNoMoreThanItsLimit(t *testing.T) {
	aiotest.Shuffle(t, 10, func(t *testing.T, co *aio.Co) error {
		const limit = 3
		s := &source{values: upTo(10), err: errSource}
		var got []int
		var held, most int
		err := aioflow.Map(s.flow(), limit, func(co *aio.Co, v int) (int, error) {
			held++
			most = max(most, held)
			co.Sleep(time.Hour / time.Duration(v)) // each is quicker than the one before
			return v, nil
		}).Each(co, func(v int) error {
			co.Sleep(time.Minute)
			if got = append(got, v); s.offered >= len(got)+limit {
				t.Errorf("the source is at %d, and the consumer at %d", s.offered, v)
			}
			held--
			return nil
		})
		wantItems(t, got, upTo(10)...)
		want(t, "most values held", most, limit)
		wantErrors(t, err, errSource)
		return nil
	})
}

func TestAFailureInMapStopsTheRestAtOnceAndComesOutOnce(t *testing.T) {
	for bad := 1; bad <= 3; bad++ {
		aiotest.Shuffle(t, 10, func(t *testing.T, co *aio.Co) error {
			s, start := &source{values: upTo(10)}, time.Now()
			got, err := collect(co, aioflow.Map(s.flow(), 3, func(co *aio.Co, v int) (int, error) {
				if v == bad {
					return 0, errEnough
				}
				co.Sleep(time.Hour)
				return v, nil
			}))
			wantItems(t, got)
			want(t, "error", fmt.Sprint(err), errEnough.Error())
			want(t, "time", time.Since(start), time.Millisecond)
			want(t, "open", s.open, false)
			return nil
		})
	}
}
