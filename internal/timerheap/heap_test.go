package timerheap_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/aio-go/aio/internal/timerheap"
)

func TestHeapAgreesWithASortedList(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var heap timerheap.Heap[int64]
	var model []*timerheap.Timer[int64] // in the order added; each Value is its due time
	for step := range 20_000 {
		switch draw := rng.IntN(10); {
		case draw < 5 || len(model) == 0:
			timer := &timerheap.Timer[int64]{Value: rng.Int64N(50)}
			heap.Add(timer, timer.Value)
			model = append(model, timer)
		case draw < 9:
			i := rng.IntN(len(model))
			if heap.When(model[i]) != model[i].Value || !heap.Remove(model[i]) || heap.Remove(model[i]) {
				t.Fatalf("step %d: a timer was not in the heap exactly once", step)
			}
			model = slices.Delete(model, i, i+1)
		default:
			first := slices.MinFunc(model, func(a, b *timerheap.Timer[int64]) int { return cmp.Compare(a.Value, b.Value) })
			if heap.PopDue(first.Value-1) != nil || heap.PopDue(first.Value) != first {
				t.Fatalf("step %d: the wrong timer was due", step)
			}
			model = slices.DeleteFunc(model, func(timer *timerheap.Timer[int64]) bool { return timer == first })
		}
	}
}
