package main

import (
	"iter"
	"runtime"
	"time"

	"github.com/aio-go/aio"
)

// floor repeats headline workloads with bare coroutines in aio's place: no task,
// queue, request or allocation, and every coroutine made beforehand. It shows how
// much of the cost is Go's.
var floor = []workload{
	bare(fanOut("fan-out-100k", 0, 100_000, 1_000_000), 100_000, 0, false),
	bare(cancelMany("cancel-1k", 0, 1000, 300_000, 0), 1000, 0, true),
	bare(cancelMany("cancel-100k", 0, 100_000, 1_000_000, 0), 100_000, 0, true),
	bare(cancelMany("cancel-1k-50-frames", 0, 1000, 50_000, 50), 1000, 50, true),
}

// bare replaces the aio side of w. Each of size coroutines parks, and is then woken
// or, if cancel is set, unwound. As in w, only the unwinding is timed in that case.
func bare(w workload, size, depth int, cancel bool) workload {
	w.name = "bare-" + w.name
	w.aio = func(_ *aio.Co, m *meter) error {
		resumes := make([]func() (struct{}, bool), size)
		for i := range resumes {
			resumes[i], _ = iter.Pull(func(yield func(struct{}) bool) {
				park := func() error {
					defer func() { m.done++ }()
					if yield(struct{}{}); cancel {
						panic(errPlanned)
					}
					return nil
				}
				for yield(struct{}{}) {
					survive(depth, park)
				}
			})
		}
		sweep := func() {
			for _, resume := range resumes {
				resume()
			}
		}
		sweep()
		runtime.GC()
		return m.batches(size, func() error {
			start := time.Now()
			if sweep(); cancel {
				start = time.Now()
			}
			sweep()
			m.elapsed += time.Since(start)
			return nil
		})
	}
	return w
}

func survive(depth int, fn func() error) {
	defer func() { _ = recover() }() //aiovet:ignore these coroutines are not tasks
	_ = descend(depth, fn)
}
