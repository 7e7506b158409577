package aio

import (
	"iter"
	"slices"
)

// cancelAll cancels each of tasks, in order. The outcome is that of calling cancel
// on each, but when the tasks await one another in a chain, that would walk the
// chain once for each of them. Here a request that reaches a task for the second
// time is counted, and the counts are forwarded together at the end.
func cancelAll(tasks iter.Seq[*Co], cause error) {
	var walks [][]*Co
	var repeats map[*Co]int // has every task of every walk
	for co := range tasks {
		if co.worker == nil || co.worker.wait.kind != onTask {
			co.cancel(cause)
			continue
		}
		if repeats == nil {
			repeats = map[*Co]int{}
		}
		var walk []*Co
		for ; co != nil; co = co.ask(cause, 1) {
			if _, seen := repeats[co]; seen {
				repeats[co]++
				break
			}
			repeats[co] = 0
			walk = append(walk, co)
		}
		walks = append(walks, walk)
	}
	// A walk can lead only into an earlier one, so in this order each task has
	// all its repeats before it passes them on.
	for _, walk := range slices.Backward(walks) {
		for _, co := range walk {
			if n := repeats[co]; n > 0 {
				if next := co.ask(cause, n); next != nil {
					repeats[next] += n
				}
			}
		}
	}
}
