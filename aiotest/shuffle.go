package aiotest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/observe"
)

// Shuffle runs scenario as [Run] does, once for each seed from 1 to seeds. The seed
// decides the order in which the tasks that are ready on the same turn run, so
// Shuffle finds code that works only by the luck of that order. It also decides which
// calls of [aio.Co.Pace] yield, as any of them may on a busy loop.
//
// Each run is a subtest, such as "seed-17". Shuffle stops at the first that fails,
// and prints the command that replays it.
func Shuffle(t *testing.T, seeds int, scenario Scenario, opts ...aio.Option) {
	t.Helper()
	if seeds < 1 {
		t.Fatalf("aiotest: Shuffle was given %d seeds, and would test nothing", seeds)
	}
	for seed := 1; seed <= seeds; seed++ {
		passed := t.Run(fmt.Sprintf("seed-%d", seed), func(t *testing.T) {
			defer explain(t, func() string { return fmt.Sprintf("the ready tasks were shuffled with seed %d", seed) })
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			Run(t, scenario, append(slices.Clip(opts), observing(observe.Observer{
				Shuffle: random.Shuffle,
				Preempt: func() bool { return random.IntN(4) == 0 },
			}))...)
		})
		if !passed {
			t.FailNow()
		}
	}
}
