package aiosim_test

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosim"
)

func TestChaosCausesEveryFaultAndEachSeedItsOwnSubset(t *testing.T) {
	if inChild() {
		aiosim.Run(t, 20, func(_ testing.TB, co *aio.Co, sim *aiosim.Sim) error {
			sim.Host("spared", func(co *aio.Co) error {
				for ; ; co.Sleep(100 * time.Millisecond) {
					_, _ = ask(co, "a", "hello")
				}
			})
			sim.Chaos(sim.Host("a", serveLines(func(co *aio.Co, line string) string { co.Sleep(time.Second); return line })), sim.Host("b", echo))
			co.Sleep(time.Minute)
			return nil
		})
		return
	}
	output, err := child(t, only(t), verbose)
	want(t, "error", err, nil)
	for _, fault := range []string{"partition", "cut the way", "reset", "stall", "degrade", "pause", "stop", "crash"} {
		seeds := 0
		for log := range strings.SplitSeq(output, "=== RUN") {
			if strings.Contains(log, "s "+fault+" ") {
				seeds++
			}
		}
		if seeds == 0 || seeds == 20 {
			t.Errorf("%q happens in %d of 20 seeds", fault, seeds)
		}
	}
	want(t, "faults of the spared host", regexp.MustCompile(`(pause|stop|crash|of) spared`).FindString(output), "")
}

func TestTheEnvironmentRaisesTheSeedsAndNeverLowersThem(t *testing.T) {
	for variable, wanted := range map[string]int{"": 3, "2": 3, "7": 7} {
		t.Setenv("AIO_SEEDS", variable)
		runs := 0
		aiosim.Run(t, 3, func(testing.TB, *aio.Co, *aiosim.Sim) error { runs++; return nil })
		want(t, "runs with AIO_SEEDS="+variable, runs, wanted)
	}
}

func FuzzACorrectServer(f *testing.F) { aiosim.Fuzz(f, counter(true)) }

// FuzzTheFirstFault fails if its input has chosen to crash the host within 2 ms.
func FuzzTheFirstFault(f *testing.F) {
	if inChild() {
		onlyCrashes, atOnce := []byte{255, 255, 255, 255, 255, 255, 255, 0}, []byte{0, 0, 0}
		f.Add(uint64(1), append(onlyCrashes, atOnce...))
	}
	aiosim.Fuzz(f, func(_ testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		var last time.Time
		sim.Chaos(sim.Host("db", func(co *aio.Co) error {
			for ; ; co.Sleep(time.Millisecond) {
				last = time.Now()
			}
		}))
		if co.Sleep(3 * time.Millisecond); time.Since(last) > time.Millisecond {
			return errors.New("the host has stopped")
		}
		return nil
	})
}

func TestAFuzzersInputMakesTheChoicesOfChaos(t *testing.T) {
	contains(t, mustFail(t, "^FuzzTheFirstFault$"), "0.001s crash db", "the host has stopped", `replay: go test -run '^FuzzTheFirstFault$/^seed#0$'`)
}

func TestTheTimelineHasHostsMessagesAndFaultsAsText(t *testing.T) {
	const markup = "</script><img src=x>"
	dir := t.TempDir()
	output := failing(t, func() {
		aiosim.Run(t, 1, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
			db := sim.Host("db", echo)
			_, _ = ask(co, "db", "hi")
			t.Log(markup)
			sim.Partition(db)
			_, err := ask(co, "db", "again")
			return err
		})
	}, "TMPDIR="+dir, "TMP="+dir)
	page, err := os.ReadFile(regexp.MustCompile(`timeline: (.*)`).FindStringSubmatch(output)[1])
	if err != nil {
		t.Fatal(err)
	}
	contains(t, string(page), `"name":"scenario"`, `"name":"db"`, `"label":"\"hi\\n\"","by":1`, `"label":"partition db from the rest"`,
		`"label":"connect","detail":"still on its way at the end","by":0,"lost":true`, `"kind":"failure"`, `img src=x`)
	want(t, "markup in the page", strings.Contains(string(page), markup), false)
}
