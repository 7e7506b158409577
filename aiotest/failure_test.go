package aiotest_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiodebug"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/aiotest"
)

const childEnv = "AIOTEST_CHILD"

// failing runs test, which must fail, in a process of its own, and gives check the
// output. In that process, it only runs test.
func failing(t *testing.T, test func(*testing.T), check func(output string)) {
	t.Helper()
	if os.Getenv(childEnv) != "" {
		test(t)
		return
	}
	check(runChild(t, "^"+strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^")+"$"))
}

// child runs the tests that match pattern in a process of their own.
func child(ctx context.Context, pattern string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, os.Args[0], "-test.v", "-test.timeout=2m", "-test.run="+pattern)
	cmd.Env = append(os.Environ(), childEnv+"=1", "GORACE=atexit_sleep_ms=0")
	return cmd.CombinedOutput()
}

// goTest prints the verdicts of a test and its subtests, without their times.
func goTest(name string) {
	output, err := child(context.Background(), "^"+name+"$")
	for _, verdict := range regexp.MustCompile(`--- \w+: \S+`).FindAll(output, -1) {
		fmt.Printf("%s\n", verdict)
	}
	if err != nil {
		fmt.Println(err)
	}
}

func runChild(t *testing.T, pattern string) string {
	t.Helper()
	output, err := child(t.Context(), pattern)
	if _, failed := errors.AsType[*exec.ExitError](err); !failed {
		t.Fatalf("the test should have failed, but got %v:\n%s", err, output)
	}
	return string(output)
}

func contains(t *testing.T, output string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			t.Errorf("the output lacks %q:\n%s", part, output)
		}
	}
}

var replayLine = regexp.MustCompile(`replay: go test -run '(.*)'`)

// replay runs the first replay command in output, and returns its output and the
// names of the tests that it ran.
func replay(t *testing.T, output string) (again string, ran []string) {
	t.Helper()
	command := replayLine.FindStringSubmatch(output)
	if command == nil {
		t.Fatalf("no replay command in:\n%s", output)
	}
	again = runChild(t, command[1])
	for _, m := range regexp.MustCompile(`=== RUN +(\S+)`).FindAllStringSubmatch(again, -1) {
		if name, ok := strings.CutPrefix(m[1], t.Name()+"/"); ok {
			ran = append(ran, name)
		}
	}
	return again, ran
}

func placeOfBug(t *testing.T, name string) string {
	source, err := os.ReadFile("planted_test.go")
	if err != nil {
		t.Fatal(err)
	}
	line := slices.IndexFunc(strings.Split(string(source), "\n"), func(s string) bool { return strings.Contains(s, "// bug: "+name) })
	return fmt.Sprintf("planted_test.go:%d\n", line+1)
}

func TestSweepNamesAndReplaysPlantedBugs(t *testing.T) { findEach(t, aiotest.Sweep, plantedBugs) }

func TestSweepFaultsNamesAndReplaysPlantedBugs(t *testing.T) {
	findEach(t, aiotest.SweepFaults, plantedFaults)
}

func TestTheStoryTellsOfAFaultAndThenACancellation(t *testing.T) {
	failing(t, func(t *testing.T) { aiotest.SweepFaults(t, order(refundsUnprotected)) }, func(output string) {
		contains(t, output, `task "seller" was given ErrInjected by Call at `, `and task "seller" was cancelled while it was parked in Sleep`)
	})
}

func findEach(t *testing.T, sweep func(*testing.T, aiotest.Scenario, ...aio.Option), bugs []plantedBug) {
	for _, bug := range bugs {
		t.Run(bug.name, func(t *testing.T) {
			failing(t, func(t *testing.T) { sweep(t, bug.scenario) }, func(output string) {
				contains(t, output, bug.symptom, placeOfBug(t, bug.name))
				again, ran := replay(t, output)
				contains(t, again, bug.symptom)
				if len(ran) != strings.Count(bug.moment, "/")+1 || ran[len(ran)-1] != bug.moment {
					t.Errorf("the replay ran %q, want only %q", ran, bug.moment)
				}
			})
		})
	}
}

func TestSweepStopsAtTheFirstFailure(t *testing.T) {
	failing(t, func(t *testing.T) { aiotest.Sweep(t, jobs(interruptibleNack)) }, func(output string) {
		if n := len(replayLine.FindAllString(output, -1)); n != 1 {
			t.Errorf("%d reports of one bug:\n%s", n, output)
		}
	})
}

func TestShuffleNamesAndReplaysASeed(t *testing.T) {
	failing(t, func(t *testing.T) { aiotest.Shuffle(t, 50, startUp(false)) }, func(output string) {
		again, ran := replay(t, output)
		if len(ran) != 1 {
			t.Fatalf("the replay ran %q, want one seed", ran)
		}
		contains(t, output, "connection refused", "--- FAIL: "+t.Name()+"/"+ran[0])
		contains(t, again, "connection refused")
	})
}

func waitForever(co *aio.Co) error {
	new(aiosync.Event).Wait(co)
	return nil
}

func tick(co *aio.Co) error {
	for {
		co.Sleep(time.Second)
	}
}

func TestFaultsFailTheTest(t *testing.T) {
	boom := errors.New("boom")
	run := func(main func(*aio.Co) error) func(*testing.T) {
		return func(t *testing.T) { aiotest.Run(t, func(_ *testing.T, co *aio.Co) error { return main(co) }) }
	}
	sweep := func(main func(*aio.Co) error) func(*testing.T) {
		return func(t *testing.T) { aiotest.Sweep(t, func(_ *testing.T, co *aio.Co) error { return main(co) }) }
	}
	for _, c := range []struct {
		name string
		test func(*testing.T)
		want []string
	}{
		{"error", run(func(*aio.Co) error { return boom }), []string{"returned an error: boom"}},
		{"panic", run(func(*aio.Co) error { panic(boom) }), []string{"panic: boom", "failure_test.go"}},
		{"deadlock", run(waitForever), []string{"deadlock", `task "main" waits for Event.Wait at`}},
		{"deadlock of an exposed loop", run(func(co *aio.Co) error {
			co.Loop()
			return waitForever(co)
		}), []string{"100 years", `task "main" waits for Event.Wait at`}},
		{"channel that never delivers", run(func(co *aio.Co) error {
			aio.Recv(co, make(chan int))
			return nil
		}), []string{"100 years", `task "main" waits for Recv at`}},
		{"leaked task", run(func(co *aio.Co) error {
			co.Go(tick).Named("ticker")
			return nil
		}), []string{"left tasks running", `task "ticker", started at`, "failure_test.go"}},
		{"unobserved task", run(func(co *aio.Co) error {
			aio.Wait(co, aio.AllDone, co.Go(func(*aio.Co) error { return boom }))
			return nil
		}), []string{"nothing awaited it", "boom"}},
		{"unobserved future", run(func(co *aio.Co) error {
			return aio.NewFuture[int](co).SetError(boom)
		}), []string{"never read", "boom"}},
		{"abandoned call", run(func(co *aio.Co) error {
			_ = co.Cleanup(time.Second, func() error {
				_, err := aio.Call(co, func(context.Context) (int, error) { time.Sleep(time.Minute); return 0, nil })
				return err
			})
			co.Sleep(time.Hour)
			return nil
		}), []string{"ignored its ctx"}},
		{"fatal in a child", func(t *testing.T) {
			aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
				defer t.Log("cleaned up")
				co.Go(func(*aio.Co) error { t.Fatal("boom"); return nil })
				return waitForever(co)
			})
		}, []string{"boom", "cleaned up"}},
		{"stall under a watchdog", func(t *testing.T) {
			//aiovet:ignore the stall is what the test is about
			aiotest.Run(t, func(*testing.T, *aio.Co) error { time.Sleep(time.Second); return nil }, aiodebug.Watchdog(time.Millisecond))
		}, []string{"stalling the loop", "failure_test.go"}},
		{"no seeds", func(t *testing.T) { aiotest.Shuffle(t, 0, startUp(true)) }, []string{"would test nothing"}},
		{"no target", sweep(func(*aio.Co) error { return nil }), []string{"nothing to cancel"}},
		{"no operation", func(t *testing.T) { aiotest.SweepFaults(t, jobs(settlesAlways)) }, []string{"nothing to fail"}},
		{"endless target", sweep(func(co *aio.Co) error {
			return finish(co, aiotest.Target(co, tick))
		}), []string{"more than 2000 points", "before the sweep had cancelled anything"}},
		{"hang behind a ticker", sweep(func(co *aio.Co) error {
			var done aiosync.Event
			aiotest.Target(co, func(*aio.Co) error { done.Set(); return nil })
			ticker := co.Go(tick)
			done.Wait(co)
			return co.CancelAndWait(ticker)
		}), []string{"still running after", "waits for Event.Wait", "task1-start$"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			failing(t, c.test, func(output string) {
				contains(t, output, c.want...)
				if !strings.Contains(output, "\nFAIL\n") {
					t.Errorf("the test binary crashed:\n%s", output)
				}
			})
		})
	}
}

func TestSweepExplainsABlockedGoroutine(t *testing.T) {
	failing(t, func(t *testing.T) {
		aiotest.Sweep(t, func(_ *testing.T, co *aio.Co) error {
			stop := make(chan struct{})
			go func() { <-stop }()
			return finish(co, aiotest.Target(co, func(*aio.Co) error { close(stop); return nil }))
		})
	}, func(output string) { contains(t, output, "blocked goroutines remain", "task1-start$") })
}

// lossyOnlyOutOfOrder loses its job only if it is cancelled, and its tasks have also run in
// another order than they were started in.
func lossyOnlyOutOfOrder(t *testing.T, co *aio.Co) error {
	var order []int
	lost := false
	aio.Wait(co, aio.AllDone, aiotest.Target(co, func(co *aio.Co) error {
		note := func(n int) *aio.Task[struct{}] {
			return co.Go(func(*aio.Co) error { order = append(order, n); return nil })
		}
		aio.Wait(co, aio.AllDone, note(1), note(2))
		lost = order[0] == 2
		co.Sleep(time.Second)
		lost = false
		return nil
	}))
	if co.Sleep(time.Second); lost {
		t.Error("the job was lost")
	}
	return nil
}

func TestOrdersFindWhatNeitherSweepNorShuffleDoes(t *testing.T) {
	aiotest.Sweep(t, lossyOnlyOutOfOrder)
	aiotest.Shuffle(t, 10, lossyOnlyOutOfOrder)
	t.Run("both", func(t *testing.T) {
		failing(t, func(t *testing.T) {
			aiotest.Orders(t, 10, func(t *testing.T, order aio.Option) { aiotest.Sweep(t, lossyOnlyOutOfOrder, order) })
		}, func(output string) {
			contains(t, output, "the job was lost", "/^both$/^seed-", "$/^task1-wait2-parked$'")
			again, _ := replay(t, output)
			contains(t, again, "the job was lost")
			if strings.Contains(output, "--- SKIP") {
				t.Errorf("a run did not come to its point:\n%s", output)
			}
		})
	})
}
