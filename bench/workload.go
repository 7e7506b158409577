package main

import (
	"context"
	"slices"
	"time"

	"github.com/aio-go/aio"
)

// A workload is one job, written for aio and for goroutines.
type workload struct {
	name       string
	ops        int     // operations in one measurement
	target     float64 // the speed aimed for, as a multiple of the goroutines'
	aio        func(co *aio.Co, m *meter) error
	goroutines func(ctx context.Context, m *meter) error
}

// A meter tells a workload how much to do, and is told how much was done.
type meter struct {
	ops, done int
	elapsed   time.Duration // if the workload times only a part of itself
	bytes     int           // resident memory, if the workload measures any
	untimed   time.Duration
	latencies chan time.Duration // nil unless they are wanted
}

// time counts only the time that part takes.
func (m *meter) time(part func()) {
	start := time.Now()
	part()
	m.elapsed += time.Since(start)
}

// batches calls batch, which does size operations, until m.ops are done.
func (m *meter) batches(size int, batch func() error) error {
	for range m.ops / size {
		if err := batch(); err != nil {
			return err
		}
	}
	return nil
}

// measure runs one side of w in this process.
func (w workload) measure(side string, ops int) (meter, error) {
	// Both sides get a ctx that can be cancelled, as in a real program.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	m := meter{ops: ops}
	var err error
	start := time.Now()
	if side == "aio" {
		err = aio.Run(ctx, func(co *aio.Co) error { return w.aio(co, &m) })
	} else {
		err = w.goroutines(ctx, &m)
	}
	if m.elapsed == 0 {
		m.elapsed = time.Since(start) - m.untimed
	}
	return m, err
}

// send and receive are how careful code blocks on a channel.

func send[T any](ctx context.Context, ch chan<- T, v T) error {
	select {
	case ch <- v:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func receive[T any](ctx context.Context, ch <-chan T) (v T, err error) {
	select {
	case v = <-ch:
		return v, nil
	case <-ctx.Done():
		return v, ctx.Err()
	}
}

// now and took enclose an operation whose latency may be wanted. Any goroutine may call them.

func (m *meter) now() (start time.Time) {
	if m.latencies != nil {
		return time.Now()
	}
	return start
}

func (m *meter) took(start time.Time) {
	if m.latencies != nil {
		m.latencies <- time.Since(start)
	}
}

// p99 returns the 99th percentile of the latencies, or zero if none were wanted.
func (m *meter) p99() time.Duration {
	all := make([]time.Duration, len(m.latencies))
	for i := range all {
		all[i] = <-m.latencies
	}
	if slices.Sort(all); len(all) == 0 {
		return 0
	}
	return all[len(all)*99/100]
}
