package aio_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
)

type uncomparable []string

func (uncomparable) Error() string { return "uncomparable" }

// An awkward error panics in the method that it names, or wraps itself.
type awkward string

func (a awkward) in(method awkward) {
	if a == method {
		panic(method)
	}
}

func (a awkward) Error() string { a.in("Error"); return "awkward" }
func (a awkward) Is(error) bool { a.in("Is"); return false }

func (a awkward) Unwrap() error {
	if a.in("Unwrap"); a == "itself" {
		return a
	}
	return nil
}

func TestNoErrorCanHurtTheLoop(t *testing.T) {
	for _, bad := range []error{(*fs.PathError)(nil), uncomparable{"a"}, awkward("Error"), awkward("Is"), awkward("Unwrap"), awkward("itself")} {
		for name, use := range map[string]func(*aio.Co) error{
			"returned":     sleeps(0, bad),
			"by a child":   func(co *aio.Co) error { return group(co, sleeps(0, bad), failsInCleanup(errA)) },
			"by a cleanup": failsInCleanup(bad),
			"while asked":  func(co *aio.Co) error { return co.Cleanup(time.Hour, func() error { return sleeps(2*sec, bad)(co) }) },
			"by a body": func(co *aio.Co) error {
				return co.Finally(func() error { return bad }, sec, func(outcome error) error { return outcome })
			},
			"by a Call": func(co *aio.Co) error {
				return co.Call(func(context.Context) error { return bad })
			},
			"as a panic": func(co *aio.Co) error {
				return co.Recover(func() error { defer func() { panic(bad) }(); return hang(co) })
			},
		} {
			e := try(t, func(co *aio.Co) error {
				task := co.Go(use)
				co.Sleep(sec)
				task.CancelCause(errB)
				task.CancelCause(bad)
				aio.Wait(co, aio.AllDone, task)
				return nil
			})
			if e.panic != nil || e.err == nil || strings.Count(e.logs, "report=") != 1 {
				t.Errorf("%#v %s: panic %v, error %v, logs %q", bad, name, e.panic, e.err, e.logs)
			}
		}
	}
}

func TestUncomparableOutcomeThatACleanupReturnsCountsOnce(t *testing.T) {
	run(t, func(co *aio.Co) error {
		err := co.Finally(func() error { return uncomparable{"a"} }, sec, func(outcome error) error { return outcome })
		want(t, "error", err.Error(), "uncomparable")
		return nil
	})
}

func TestReplayedCancellationIsARealPanic(t *testing.T) {
	e := try(t, func(co *aio.Co) error {
		load := sync.OnceFunc(func() { co.Sleep(time.Hour) }) //aiovet:ignore this is the fault under test
		wantIs(t, co.Timeout(sec, func() error { load(); return nil }), aio.ErrTimeout)
		load()
		return nil
	})
	wantText(t, e.panic, "after its request had gone", "sync.OnceValue")
}

func TestGroupAroundAYieldKeepsItsFailure(t *testing.T) {
	e := try(t, func(co *aio.Co) error {
		results := func(yield func(error) bool) {
			yield(co.Group(func(g *aio.Group) error {
				g.Go(sleeps(0, errA))
				_ = yield(nil) //aiovet:ignore this is the fault under test
				return nil
			}))
		}
		return co.Recover(func() error {
			for err := range results {
				want(t, "the first", err, nil)
				co.Sleep(time.Hour)
			}
			return nil
		})
	})
	wantIs(t, e.err, errA)
}

// A counted error knows how often it has been looked into.
type counted struct{ looks *int }

func (counted) Error() string   { return "counted" }
func (c counted) Unwrap() error { *c.looks++; return nil }

func TestErrorThatClimbsGroupsIsNotLookedIntoAtEachLevel(t *testing.T) {
	var looks int
	run(t, func(co *aio.Co) error {
		var level func(int) func(*aio.Co) error
		level = func(n int) func(*aio.Co) error {
			if n == 0 {
				return failsInCleanup(counted{&looks})
			}
			return func(co *aio.Co) error { return group(co, level(n-1)) }
		}
		wantText(t, errOf(cancelAfter(co, sec, level(500))), "counted")
		return nil
	})
	want(t, "few looks", looks < 5, true)
}

func TestPanicThroughManyFinallysHasOneStackAndAShallowOne(t *testing.T) {
	run(t, func(co *aio.Co) error {
		const n = 300
		outcomes := map[error]bool{}
		var frames int
		var nest func(int) error
		nest = func(n int) error {
			if n == 0 {
				explode()
			}
			return co.Finally(func() error { return nest(n - 1) }, sec, func(outcome error) error {
				outcomes[outcome], frames = true, runtime.Callers(0, make([]uintptr, 10_000))
				return nil
			})
		}
		err := co.Recover(func() error { return nest(n) })
		want(t, "distinct outcomes", len(outcomes), 1)
		want(t, "Recover has the same", outcomes[err], true)
		want(t, "the last cleanup's stack is shallow", frames < n, true)
		wantText(t, err, "aio_test.explode")
		return nil
	})
}

func TestIsOnlySeesAFailureBesideACancellationOrATimeout(t *testing.T) {
	cleaningUp := func(cleanup func(*aio.Co) error) func(*aio.Co) error {
		return func(co *aio.Co) error {
			return co.Finally(nap(co, time.Hour), time.Second, func(error) error { return cleanup(co) })
		}
	}
	for name, c := range map[string]struct {
		work func(*aio.Co) error
		only bool
	}{
		"nothing else": {hang, true},
		"an interrupted Call's own words": {func(co *aio.Co) error {
			return co.Call(func(ctx context.Context) error { <-ctx.Done(); return errA })
		}, true},
		"a cleanup failed":          {cleaningUp(sleeps(0, errA)), false},
		"a cleanup ran out of time": {cleaningUp(hang), false},
		"an awaited task's cleanup failed": {func(co *aio.Co) error {
			_, err := co.Go(cleaningUp(sleeps(0, errA))).Await(co)
			return err
		}, false},
	} {
		check := func(err, target error) {
			wantIs(t, err, target)
			want(t, name, aio.IsOnly(err, target), c.only)
			want(t, name+", wrapped", aio.IsOnly(fmt.Errorf("stopping: %w", err), target), c.only)
			want(t, name+", joined", aio.IsOnly(errors.Join(err, errB), target), false)
		}
		check(try(t, func(co *aio.Co) error { return co.Timeout(time.Minute, func() error { return c.work(co) }) }).err, aio.ErrTimeout)
		synctest.Test(t, func(t *testing.T) {
			ctx, stop := context.WithTimeout(t.Context(), time.Minute)
			defer stop()
			check(tryIn(ctx, c.work).err, aio.ErrCancelled)
		})
	}
	want(t, "nil", aio.IsOnly(nil, aio.ErrCancelled), false)
	want(t, "a timeout", aio.IsOnly(aio.ErrTimeout, aio.ErrCancelled), false)
	want(t, "a panic", aio.IsOnly(&aio.PanicError{Value: aio.ErrCancelled}, aio.ErrCancelled), false)
	want(t, "any error", aio.IsOnly(fmt.Errorf("opening: %w", errA), errA), true)
}

type panickingLog struct{}

func (panickingLog) Write([]byte) (int, error) { panic("the log is broken") }

func TestAPanicOfTheLoggerBetweenTasksEndsTheProcess(t *testing.T) {
	const variable = "AIO_TEST_BROKEN_LOG"
	if os.Getenv(variable) != "" {
		_ = aio.Run(t.Context(), func(co *aio.Co) error {
			swallower := co.Go(func(co *aio.Co) error {
				defer func() { _ = recover() }() //aiovet:ignore so that its end is reported
				return hang(co)
			})
			co.Yield()
			return co.CancelAndWait(swallower)
		}, aio.WithLogger(slog.New(slog.NewTextHandler(panickingLog{}, nil))))
		return
	}
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
	cmd.Env = append(os.Environ(), variable+"=1")
	out, err := cmd.CombinedOutput()
	want(t, "failed", err != nil, true)
	wantText(t, string(out), "the log is broken", "panickingLog.Write")
}

func TestACleanupsFailureThatWrapsErrCancelledIsNotLost(t *testing.T) {
	unacknowledged := fmt.Errorf("not acknowledged: %w", aio.ErrCancelled)
	child := func(co *aio.Co) (int, error) {
		return 0, co.Finally(nap(co, time.Hour), time.Second, func(error) error { return unacknowledged })
	}
	gather := func(co *aio.Co) (int, error) { _, err := aio.Gather(co, child); return 0, err }
	for name, work := range map[string]func(*aio.Co) (int, error){
		"alone":  child,
		"Gather": gather,
		"First":  func(co *aio.Co) (int, error) { return aio.First(co, nil, child) },
		"nested": func(co *aio.Co) (int, error) { return aio.First(co, nil, gather) },
	} {
		run(t, func(co *aio.Co) error {
			task := aio.Spawn(co, work)
			co.Sleep(time.Minute)
			want(t, name+" under CancelAndWait", errors.Is(co.CancelAndWait(task), unacknowledged), true)
			_, err := aio.WaitFor(co, time.Minute, aio.Spawn(co, work))
			want(t, name+" under WaitFor", errors.Is(err, unacknowledged), true)
			return nil
		})
		synctest.Test(t, func(t *testing.T) {
			ctx, stop := context.WithTimeout(t.Context(), time.Minute)
			defer stop()
			err := tryIn(ctx, func(co *aio.Co) error { _, err := work(co); return err }).err
			want(t, name+" under Run", errors.Is(err, unacknowledged) && !aio.IsOnly(err, aio.ErrCancelled), true)
		})
	}
}
