package aiosim_test

import (
	"errors"
	"fmt"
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
	var output string
	for seed := range 20 {
		log, err := child(t, fmt.Sprintf("%s/^seed-%d$", only(t), seed+1), verbose)
		want(t, "error", err, nil)
		output += log
	}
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

func TestALogIsPrintedOnlyForASeedThatFailsOrIsReplayed(t *testing.T) {
	if inChild() {
		aiosim.Run(t, 12, func(t testing.TB, _ *aio.Co, _ *aiosim.Sim) error {
			if t.Log("a line"); strings.HasSuffix(t.Name(), "seed-12") {
				return errors.New("boom")
			}
			return nil
		})
		return
	}
	want(t, "logs of all the seeds", strings.Count(mustFail(t, only(t), verbose), "a line"), 1)
	for _, seed := range []string{"^seed-2$", "seed-2"} {
		output, err := child(t, only(t)+"/"+seed, verbose)
		want(t, "error", err, nil)
		want(t, "logs of "+seed, strings.Count(output, "a line"), 1)
	}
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

// timeline returns the page of a scenario that fails.
func timeline(t *testing.T, scenario aiosim.Scenario) string {
	dir := t.TempDir()
	output := failing(t, func() { aiosim.Run(t, 1, scenario) }, "TMPDIR="+dir, "TMP="+dir)
	page, err := os.ReadFile(regexp.MustCompile(`timeline: (.*)`).FindStringSubmatch(output)[1])
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestTheTimelineHasTheWholeFailureAndTheTimesThatItNames(t *testing.T) {
	long := strings.Repeat("x", 5000)
	page := timeline(t, func(t testing.TB, co *aio.Co, _ *aiosim.Sim) error {
		for range 3 {
			co.Sleep(time.Second)
			t.Log("tick")
		}
		return errors.New("bad history\n\t2s: a stale read\n\t1h: after the end\n\t0 writes\n" + long)
	})
	contains(t, page, long, `"times":[0,1000000000,2000000000,`, `{"kind":"clue","from":2,"to":2,"label":"2s: a stale read"}`)
	want(t, "clues", strings.Count(page, `"kind":"clue"`), 1)
}

func TestTheTimelineHasHostsMessagesAndFaultsAsText(t *testing.T) {
	const markup = "</script><img src=x>"
	page := timeline(t, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		db := sim.Host("db", echo)
		_, _ = ask(co, "db", "hi")
		t.Log(markup)
		sim.Partition(db)
		_, err := ask(co, "db", "again")
		return err
	})
	contains(t, page, `"name":"scenario"`, `"name":"db"`, `"label":"\"hi\\n\"","by":1`, `"label":"partition db from the rest"`,
		`"label":"connect","detail":"still on its way at the end","by":0,"lost":true`, `"kind":"failure"`, `img src=x`)
	want(t, "markup in the page", strings.Contains(page, markup), false)
}
