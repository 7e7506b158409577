package main

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"unsafe"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/coro"
	"github.com/aio-go/aio/internal/stack"
)

// floor repeats workloads with only what Go makes aio pay for in aio's place: no queue,
// timeout, request or check. So its ratios are about the most that aio could reach.
var floor = []workload{
	bare(named("library-calls"), bareCalls),
	bare(named("http"), bareHTTP),
	bare(named("broadcast"), bareBroadcast),
	bare(named("spawn"), bareSpawn),
	bare(named("fan-out-1k"), bareCrowd{size: 1000}.run),
	bare(named("fan-out-100k"), bareCrowd{size: 100_000}.run),
	bare(named("cancel-one"), bareCrowd{size: 1, cancel: true}.run),
	bare(named("cancel-1k"), bareCrowd{size: 1000, cancel: true}.run),
	bare(named("cancel-100k"), bareCrowd{size: 100_000, cancel: true}.run),
}

func named(name string) workload {
	all := slices.Concat(programs, headline)
	return all[slices.IndexFunc(all, func(w workload) bool { return w.name == name })]
}

// bare replaces the aio side of w.
func bare(w workload, run func(context.Context, *meter) error) workload {
	w.name = "bare-" + w.name
	w.aio = func(co *aio.Co, m *meter) error {
		return co.Call(func(ctx context.Context) error { return run(ctx, m) })
	}
	return w
}

// bareCalls starts a goroutine for each call, from one that takes their results.
func bareCalls(ctx context.Context, m *meter) (err error) {
	results := make(chan error, libraryCallers)
	call := func() {
		stack.Grow()
		results <- decodeOrder(ctx)
	}
	for started := 0; m.done < m.ops && err == nil; m.done++ {
		for ; started < min(m.ops, m.done+libraryCallers); started++ {
			go call()
		}
		err = <-results
	}
	return err
}

// bareHTTP has each request cross to a goroutine that owns the state, and back.
func bareHTTP(ctx context.Context, m *meter) error {
	return withOwner(httpConnections, func(requests chan<- func()) error {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			reply := make(chan int, 1)
			requests <- func() { m.done++; reply <- m.done }
			_, _ = w.Write(strconv.AppendInt(nil, int64(<-reply), 10))
		}))
		defer server.Close()
		return makeRequests(ctx, m, server.URL)
	})
}

// bareBroadcast writes to each listener in turn, and to none of the deaf.
func bareBroadcast(_ context.Context, m *meter) error {
	a, err := broadcast{burst: 1}.newAudience()
	if err != nil {
		return err
	}
	message := make([]byte, messageSize)
	m.time(func() {
		err = m.batches(listeners, func() error {
			for i, conn := range a.conns {
				if isDeaf(i) {
					continue
				}
				if _, err := conn.Write(message); err != nil {
					return err
				}
			}
			<-a.caughtUp
			return nil
		})
	})
	return errors.Join(err, a.leave(m, listeners))
}

// bareSpawn makes a handle for each function, and calls that.
func bareSpawn(_ context.Context, m *meter) error {
	type handle struct {
		fn func()
		_  [unsafe.Sizeof(aio.Task[struct{}]{})/8 - 1]*int
	}
	handles, child := make([]*handle, 100), func() { m.done++ }
	return m.batches(len(handles), func() error {
		for i := range handles {
			handles[i] = &handle{fn: child}
		}
		for _, h := range handles {
			h.fn()
		}
		return nil
	})
}

// A bareCrowd is coroutines that each park, and are then woken or unwound. Each passes
// control to the next. They are made for the first batch, and end with the last.
type bareCrowd struct {
	size   int
	cancel bool
}

func (b bareCrowd) run(_ context.Context, m *meter) error {
	var set coro.Set
	members := make([]coro.Coro, b.size)
	for i := range members {
		self, next := &members[i], &set.Root
		if i+1 < b.size {
			next = &members[i+1]
		}
		self.Start(func(yield coro.Yield) {
			self.Bind(yield)
			park := func() {
				defer func() { m.done++ }()
				if set.Switch(self, next); b.cancel {
					panic(errPlanned)
				}
			}
			for survive(park); m.done <= m.ops-b.size; survive(park) {
				set.Switch(self, next)
			}
			set.Aim(next)
		})
	}
	return m.batches(b.size, func() error {
		set.Switch(&set.Root, &members[0])
		if !b.cancel || b.size == 1 {
			set.Switch(&set.Root, &members[0])
			return nil
		}
		m.time(func() { set.Switch(&set.Root, &members[0]) }) // as in cancelMany
		return nil
	})
}

func survive(fn func()) {
	defer func() { _ = recover() }() //aiovet:ignore these coroutines are not tasks
	fn()
}
