package aiosim_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosim"
	"github.com/aio-go/aio/aiosync"
)

// counter is a scenario whose server acknowledges a write either after or before it is on disk.
func counter(durable bool) aiosim.Scenario {
	return func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		disk := 0
		sim.Host("bystander", echo)
		sim.Host("db", func(co *aio.Co) error {
			memory := disk
			defer func() { disk = memory }()
			co.Go(func(co *aio.Co) error {
				for ; ; disk = memory {
					co.Sleep(time.Second)
				}
			})
			return serveLines(func(_ *aio.Co, line string) string {
				if n, err := strconv.Atoi(line); err == nil {
					if memory = max(memory, n); durable {
						disk = memory
					}
				}
				return strconv.Itoa(memory)
			})(co)
		})
		sim.Chaos()
		acked := 0
		for n := range 100 {
			if _, err := ask(co, "db", strconv.Itoa(n)); err == nil {
				acked = n
			}
			co.Sleep(100 * time.Millisecond)
			if answer, err := ask(co, "db", "get"); err == nil {
				if got, _ := strconv.Atoi(answer); got < acked && n > 50 {
					t.Fatalf("%d was acknowledged, and then %d was read", acked, got)
				}
			}
		}
		return nil
	}
}

func TestACorrectServerPassesChaos(t *testing.T) { aiosim.Run(t, 100, counter(true)) }

var (
	replayLine = regexp.MustCompile(`replay: (?:(AIO_SEEDS=\d+) )?go test -run '(.*)'`)
	report     = regexp.MustCompile(`(?s)the log.*timeline:`)
)

func TestAFailureIsShrunkToItsCauseAndReplays(t *testing.T) {
	output := failing(t, func() { aiosim.Run(t, 1, counter(false)) }, "AIO_SEEDS=1000")
	t.Log(output)
	if !regexp.MustCompile(`shrunk from \d+ faults of Chaos to 1:\n +[\d.]+s crash db for \d.*s\n +timeline`).MatchString(output) {
		t.Errorf("one crash is not all that is blamed:\n%s", output)
	}
	contains(t, output, "s scenario: failure_test.go:", "was acknowledged", "s db: restart")
	want(t, "failed seeds", strings.Count(output, "/seed-"), 1)
	command := replayLine.FindStringSubmatch(output)
	want(t, "the replay's report", report.FindString(mustFail(t, command[2], command[1])), report.FindString(output))
}

func TestShrinkingKeepsTheFailureTheSame(t *testing.T) {
	output := failing(t, func() {
		aiosim.Run(t, 100, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
			lives := 0
			sim.Host("db", func(co *aio.Co) error {
				if lives++; lives == 4 {
					return errors.New("three restarts")
				}
				return idle(co)
			})
			sim.Chaos()
			if co.Sleep(time.Minute); lives == 2 || lives == 3 {
				return errors.New("another failure")
			}
			return nil
		})
	})
	contains(t, output, "three restarts", "of Chaos to 3:")
}

func TestWhatFailsASeed(t *testing.T) {
	onHost := func(main func(testing.TB, *aio.Co) error) aiosim.Scenario {
		return func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
			sim.Host("db", func(co *aio.Co) error { return main(t, co) })
			co.Sleep(time.Minute)
			return nil
		}
	}
	misuse := func(do func(*aio.Co, *aiosim.Sim, *aiosim.Host)) aiosim.Scenario {
		return func(_ testing.TB, co *aio.Co, sim *aiosim.Sim) error {
			do(co, sim, sim.Host("db", echo))
			co.Sleep(time.Minute)
			return nil
		}
	}
	for _, c := range []struct {
		name     string
		scenario aiosim.Scenario
		parts    []string
	}{
		{"the scenario's error", func(testing.TB, *aio.Co, *aiosim.Sim) error { return errors.New("boom") },
			[]string{"0.000s scenario: the scenario returned an error: boom"}},
		{"a main's error", onHost(func(_ testing.TB, co *aio.Co) error { co.Sleep(time.Second); return errors.New("boom") }),
			[]string{`1.000s db: the main of host "db" returned an error: boom`}},
		{"a cleanup's error at the end", onHost(func(_ testing.TB, co *aio.Co) error {
			return co.Finally(func() error { return idle(co) }, time.Second, func(error) error { return errors.New("boom") })
		}), []string{"60.000s db: the main", "boom"}},
		{"a panic", onHost(func(testing.TB, *aio.Co) error { panic("boom") }), []string{"db: panic: boom", "failure_test.go"}},
		{"an unread failure", onHost(func(_ testing.TB, co *aio.Co) error {
			co.Go(func(*aio.Co) error { return errors.New("boom") })
			return idle(co)
		}), []string{"nothing awaited it", "boom"}},
		{"a swallowed cancellation", onHost(func(_ testing.TB, co *aio.Co) error {
			func() {
				defer func() { _ = recover() }() //aiovet:ignore the bug under test
				_ = idle(co)
			}()
			return idle(co)
		}), []string{"60.000s db: aio:", "swallow"}},
		{"a Call that never returns", onHost(func(_ testing.TB, co *aio.Co) error {
			return co.Call(func(context.Context) error { select {} })
		}), []string{"was abandoned"}},
		{"a goroutine that is left", onHost(func(testing.TB, *aio.Co) error { go func() { select {} }(); return nil }),
			[]string{"a goroutine is still blocked", "aiosim/failure_test.go:"}},
		{"Error, with the logs", onHost(func(t testing.TB, co *aio.Co) error {
			co.Sleep(1500 * time.Millisecond)
			co.Logger().Info("by the loop", "n", 1)
			slog.Info("by default")
			t.Error("boom")
			t.Log("and on")
			return nil
		}), []string{"1.500s db: by the loop n=1", "1.500s db: by default", "1.500s db: failure_test.go:", "boom", "and on"}},
		{"Fatal in a callback", onHost(func(t testing.TB, co *aio.Co) error {
			co.After(time.Second, func() { t.Fatal("boom") })
			return idle(co)
		}), []string{"1.000s db: failure_test.go:", "boom"}},
		{"Fatal in a cleanup", onHost(func(t testing.TB, _ *aio.Co) error { t.Cleanup(func() { t.Fatal("boom") }); return nil }),
			[]string{"60.000s failure_test.go:", "boom"}},
		{"no end", misuse(func(co *aio.Co, sim *aiosim.Sim, db *aiosim.Host) { sim.Chaos(); db.Wait(co) }),
			[]string{"still running after 1h0m0s", "WithTimeLimit", `on host "db":`, `task "main" waits for`, "of Chaos to 0"}},
		{"spinning", onHost(func(_ testing.TB, co *aio.Co) error {
			for {
				co.Yield()
			}
		}), []string{"db: the host keeps running without letting virtual time pass", "failure_test.go"}},
		{"a blocked loop", onHost(func(testing.TB, *aio.Co) error { return <-make(chan error) }), //aiovet:ignore the bug under test
			[]string{"db: a task has blocked its loop", "aio.Recv", "aiosim/failure_test.go:"}},
		{"a Call that uses the loop", onHost(func(_ testing.TB, co *aio.Co) error {
			f := aio.NewFuture[int](co)
			return co.Call(func(context.Context) error { time.Sleep(time.Second); return f.SetResult(1) }) //aiovet:ignore the bug under test
		}), []string{"on a goroutine that is not the loop's; hand the work over with Do"}},
		{"the scenario's co in a host", misuse(func(co *aio.Co, sim *aiosim.Sim, _ *aiosim.Host) {
			sim.Host("h", func(*aio.Co) error { co.Sleep(1); return nil }) //aiovet:ignore the bug under test
		}), []string{"h: aio: Sleep was called with something of another host's\n", "use the co that its main is given"}},
		{"chaos too early", func(_ testing.TB, _ *aio.Co, sim *aiosim.Sim) error { sim.Chaos(); return nil },
			[]string{"scenario: aiosim: Chaos has no host to strike"}},
		{"a name used twice", misuse(func(_ *aio.Co, sim *aiosim.Sim, _ *aiosim.Host) { sim.Host("DB", echo) }),
			[]string{`the host name "DB" is used twice`}},
		{"a name with a port", misuse(func(_ *aio.Co, sim *aiosim.Sim, _ *aiosim.Host) { sim.Host("db:80", echo) }),
			[]string{`"db:80" is not a host name`}},
		{"a nil host", misuse(func(_ *aio.Co, sim *aiosim.Sim, _ *aiosim.Host) { sim.Partition(nil) }),
			[]string{"Partition was given a host that is nil"}},
		{"a crash of oneself", misuse(func(_ *aio.Co, sim *aiosim.Sim, _ *aiosim.Host) {
			var h *aiosim.Host
			h = sim.Host("h", func(*aio.Co) error { h.Crash(); return nil })
		}), []string{`host "h" called Crash on itself`}},
		{"a shared event", misuse(func(co *aio.Co, sim *aiosim.Sim, _ *aiosim.Host) {
			var ready aiosync.Event
			sim.Host("h", func(*aio.Co) error { ready.Set(); return nil })
			ready.Wait(co)
		}), []string{"hosts may share only plain data"}},
		{"a real address in a loop", misuse(func(co *aio.Co, _ *aiosim.Sim, _ *aiosim.Host) {
			for {
				_, _ = ask(co, "192.0.2.1", "hello")
				co.Sleep(time.Minute)
			}
		}), []string{"192.0.2.1 is a real address", "still running"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			output := failing(t, func() { aiosim.Run(t, 3, c.scenario) })
			contains(t, output, append(c.parts, "seed 1 failed", "replay: go test -run")...)
			if strings.Contains(output, "does not repeat") {
				t.Errorf("a leak of chance is named:\n%s", output)
			}
			if regexp.MustCompile(`aiosim: (the host|Chaos)|was called|was given`).MatchString(output) {
				if strings.Contains(output, "[running") || !regexp.MustCompile(`\tat .*failure_test.go:\d+\n`).MatchString(output) {
					t.Errorf("a misuse should have its place, and no stack:\n%s", output)
				}
			}
		})
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	fine := func(testing.TB, *aio.Co, *aiosim.Sim) error { return nil }
	for message, test := range map[string]func(*testing.T){
		"was given 0 seeds":       func(t *testing.T) { aiosim.Run(t, 0, fine) },
		"WithTimeLimit was given": func(t *testing.T) { aiosim.Run(t, 1, fine, aiosim.WithTimeLimit(0)) },
		"WithLatency was given":   func(t *testing.T) { aiosim.Run(t, 1, fine, aiosim.WithLatency(time.Second, 1)) },
		"cannot call t.Parallel":  func(t *testing.T) { t.Parallel(); aiosim.Run(t, 1, fine) },
		"set it to a number":      func(t *testing.T) { t.Setenv("AIO_SEEDS", "many"); aiosim.Run(t, 1, fine) },
	} {
		t.Run(message, func(t *testing.T) { contains(t, failing(t, func() { test(t) }), message) })
	}
}

func TestALeakOfChanceIsNamed(t *testing.T) {
	runs := 0
	for name, c := range map[string]struct {
		line  func() string
		parts []string
	}{
		"math/rand": {func() string { return fmt.Sprint(rand.Int()) },
			[]string{"two runs agree on", "one has   0.0", "scenario: sends \"", "helpers_test.go:", "ranging over a map"}},
		"a variable": {func() string { runs++; return fmt.Sprint(runs == 1) }, []string{"state that outlives a run"}},
	} {
		t.Run(strings.ReplaceAll(name, "/", " "), func(t *testing.T) {
			contains(t, failing(t, func() {
				aiosim.Run(t, 1, func(_ testing.TB, co *aio.Co, sim *aiosim.Sim) error {
					sim.Host("db", echo)
					_, _ = ask(co, "db", c.line())
					return errors.New("boom")
				})
			}), append(c.parts, "the seed does not repeat", "boom")...)
		})
	}
}

func TestServesLogsAndASkipDoNotFailASeed(t *testing.T) {
	aiosim.Run(t, 2, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		sim.Host("db", serveLines(func(co *aio.Co, line string) string {
			co.Logger().Error("only a log")
			return line
		}))
		if _, err := ask(co, "db", "hello"); err != nil {
			return err
		}
		want(t, "writing a file", co.Call(func(context.Context) error { return os.WriteFile(t.TempDir()+"/file", nil, 0o600) }), nil)
		t.Skip("enough")
		return errors.New("not reached")
	})
}
