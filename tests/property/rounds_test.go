package property_test

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/internal/driver"
)

var (
	// sourceKinds never run dry, or wake their task again at once.
	sourceKinds = strings.Fields("get recv send stream sleep sleep yield call callback")

	// roundKinds adds the ways in which a retry loop can put off a request.
	roundKinds = slices.Concat(sourceKinds, strings.Fields("gather first supervise finally panic swallow intercept late-call refuser"))
)

// newRound returns a function that does some work, and then each of kinds. It ignores
// every error, as a retry loop does.
func newRound(co *aio.Co, kinds []string) func() {
	q, ch := aiosync.NewQueue[int](1), make(chan int, 1)
	loop := driver.LoopOf(co)
	poller := loop.Poller()
	near, far := aionet.Pipe(co)
	loop.SetPoller(poller) // a pipe needs none of its own

	pause := func() error { co.Sleep(workTime); return nil }
	fails := func(*aio.Co) (int, error) { return 0, errAttempt }
	steps := map[string]func(){
		"get":  func() { _ = q.TryPut(1); _, _ = q.Get(co) },
		"recv": func() { fill(ch); aio.Recv(co, ch) },
		"send": func() { empty(ch); aio.Send(co, ch, 1) },
		"stream": func() {
			_, _ = near.Write(co, []byte("x"))
			_, _ = far.Read(co, make([]byte, 8))
		},
		"sleep": func() { work(); co.Sleep(workTime) },
		"yield": co.Yield,
		"call":  func() { _, _ = aio.Call(co, func(context.Context) (int, error) { return 0, nil }) },
		"callback": func() {
			done := aio.NewFuture[int](co)
			co.After(0, func() { _ = done.SetResult(0) })
			_, _ = done.Await(co)
		},
		"gather": func() { _, _ = aio.Gather(co, fails) },
		"first":  func() { _, _ = aio.First(co, nil, fails, fails) },
		"supervise": func() {
			_ = co.Group(func(g *aio.Group) error {
				g.Background(func(co *aio.Co) error {
					return co.Finally(func() error { co.Sleep(time.Hour); return nil }, time.Second, func(error) error { return errAttempt })
				})
				return pause()
			})
		},
		"finally":   func() { _ = co.Finally(func() error { return nil }, time.Second, func(error) error { return pause() }) },
		"panic":     func() { _ = co.Recover(func() error { defer panic(errAttempt); return pause() }) },
		"intercept": func() { _ = co.Intercept(pause) },
		"swallow": func() {
			defer func() { _ = recover() }() //aiovet:ignore this is the fault under test
			_ = pause()
		},
		"late-call": func() {
			_, _ = aio.Call(co, func(context.Context) (int, error) { time.Sleep(workTime); return 0, nil })
		},
		"refuser": func() {
			_, _ = co.Go(func(co *aio.Co) error {
				return co.Catch(func() error { co.Sleep(workTime); return nil }, func(error) error { co.Uncancel(); return nil })
			}).Await(co)
		},
	}
	return func() {
		work()
		for _, kind := range kinds {
			steps[kind]()
		}
	}
}

func work() { time.Sleep(workTime) } //aiovet:ignore it stands for computing

func fill(ch chan int) {
	select {
	case ch <- 1:
	default:
	}
}

func empty(ch chan int) {
	select {
	case <-ch:
	default:
	}
}
