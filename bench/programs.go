package main

import (
	"context"
	"encoding/json"
	"time"

	"github.com/aio-go/aio"
)

// programs is the workloads that are whole programs.
var programs = []workload{
	rpc, overload, libraryCalls.aimingAt(0.75), httpServer,
	broadcast{burst: 1}.named("broadcast"), broadcast{burst: 8}.named("broadcast-bursts"),
}

func (w workload) aimingAt(target float64) workload {
	w.target = target
	return w
}

var order = []byte(`{"id":4711,"customer":"a small document","paid":true}`)

func decodeOrder(context.Context) error {
	var o struct {
		ID       int
		Customer string
		Paid     bool
	}
	return json.Unmarshal(order, &o)
}

const libraryCallers = 32

var libraryCalls = contended("library-calls", libraryCallers, 320_000,
	func(*aio.Co) func(*aio.Co) error {
		return func(co *aio.Co) error {
			return co.Timeout(time.Minute, func() error { return co.Call(decodeOrder) })
		}
	},
	func() func(context.Context) error {
		return func(ctx context.Context) error { return withTimeout(ctx, time.Minute, decodeOrder) }
	})
