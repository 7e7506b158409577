// Package harness is what aiotest and aiosim share: subtests for seeds, the command that
// replays one, and the reports that fail a test.
package harness

import (
	"cmp"
	"os"
	"strconv"
	"testing"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/observe"
)

const (
	seedsVariable = "AIO_SEEDS"
	seedPrefix    = "seed-"
)

// Seeds runs test as a subtest for each seed from 1 to n, or to what the environment
// raises that to. It stops t at the first that fails. pkg and call name the user's call.
func Seeds(t *testing.T, pkg, call string, n int, test func(t *testing.T, seed uint64)) {
	t.Helper()
	if n < 1 {
		t.Fatalf("%s: %s was given %d seeds, and would test nothing", pkg, call, n)
	}
	raised, err := raisedSeeds()
	if err != nil || raised < 0 {
		t.Fatalf("%s: %s is %q; set it to a number of seeds, such as 10000", pkg, seedsVariable, os.Getenv(seedsVariable))
	}
	for seed := 1; seed <= max(n, raised); seed++ {
		if !t.Run(seedPrefix+strconv.Itoa(seed), func(t *testing.T) { test(t, uint64(seed)) }) {
			t.FailNow()
		}
	}
}

func raisedSeeds() (int, error) { return strconv.Atoi(cmp.Or(os.Getenv(seedsVariable), "0")) }

// Observing returns the option that gives a loop o.
func Observing(o observe.Observer) aio.Option { return observe.Option(o).(aio.Option) }
