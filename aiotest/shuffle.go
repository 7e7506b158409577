package aiotest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/harness"
	"github.com/aio-go/aio/internal/observe"
)

// Shuffle runs scenario as [Run] does, once for each seed from 1 to seeds. The seed
// decides the order in which the tasks that are ready on the same turn run, so
// Shuffle finds code that works only by the luck of that order. It also decides which
// calls of [aio.Co.Pace] yield, as any of them may on a busy loop.
//
// Each run is a subtest, such as "seed-17". Shuffle stops at the first that fails,
// and prints the command that replays it. The environment variable AIO_SEEDS raises
// the number of seeds.
func Shuffle(t *testing.T, seeds int, scenario Scenario, opts ...aio.Option) {
	t.Helper()
	harness.Seeds(t, "aiotest", "Shuffle", seeds, func(t *testing.T, seed uint64) {
		defer harness.Explain(t, func() string { return fmt.Sprintf("the ready tasks were shuffled with seed %d", seed) })
		Run(t, scenario, append(slices.Clip(opts), shuffled(seed))...)
	})
}

// Orders is how [Shuffle] combines with [Sweep] and [SweepFaults]. It calls test, in a
// subtest, for each seed that Shuffle would try. Every loop that is given order starts
// afresh from that seed, so a sweep comes to the same points each time:
//
//	aiotest.Orders(t, 20, func(t *testing.T, order aio.Option) {
//		aiotest.Sweep(t, scenario, order)
//	})
func Orders(t *testing.T, seeds int, test func(t *testing.T, order aio.Option)) {
	t.Helper()
	harness.Seeds(t, "aiotest", "Orders", seeds, func(t *testing.T, seed uint64) { test(t, shuffled(seed)) })
}

func shuffled(seed uint64) aio.Option {
	return harness.Observing(observe.Observer{Attach: func(_ observe.Loop, o *observe.Observer) {
		random := rand.New(rand.NewPCG(seed, 0))
		o.Shuffle, o.Preempt = random.Shuffle, func() bool { return random.IntN(4) == 0 }
	}})
}
