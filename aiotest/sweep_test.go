package aiotest_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioio"
	"github.com/aio-go/aio/aiotest"
)

func TestRunUsesVirtualTime(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		const year = 365 * 24 * time.Hour
		start := time.Now()
		co.Sleep(year)
		if got := time.Since(start); got != year {
			t.Errorf("slept for %v", got)
		}
		return nil
	})
}

func TestSweepTriesEveryMomentAndThenEveryMomentOfTheCleanup(t *testing.T) {
	var runs []string
	aiotest.Sweep(t, func(t *testing.T, co *aio.Co) error {
		start := time.Now()
		err := finish(co, aiotest.Target(co, func(co *aio.Co) error {
			//aiovet:ignore it gives the second cancellation a place to land
			defer co.Sleep(time.Second)
			co.Sleep(time.Minute)
			return nil
		}))
		_, name, _ := strings.Cut(t.Name(), "/")
		runs = append(runs, name+" "+time.Since(start).String())
		return err
	})
	want := []string{
		" 1m1s",
		"task1-start 0s",
		"task1-wait1-parked 1s",
		"task1-wait1-parked/task1-wait2-parked 0s",
		"task1-wait1-parked/task1-wait2-woken 1s",
		"task1-wait1-woken 1m1s",
		"task1-wait1-woken/task1-wait2-parked 1m0s",
		"task1-wait1-woken/task1-wait2-woken 1m1s",
		"task1-wait2-parked 1m0s",
		"task1-wait2-woken 1m1s",
	}
	if !slices.Equal(runs, want) {
		t.Errorf("the runs and their lengths were\n%s\nwant\n%s", strings.Join(runs, "\n"), strings.Join(want, "\n"))
	}
}

func TestSweepFaultsFailsEachOperationOfTheTargetAndNoOther(t *testing.T) {
	var runs []string
	aiotest.SweepFaults(t, func(t *testing.T, co *aio.Co) error {
		var done, failed string
		call := func(co *aio.Co, name string) {
			if errors.Is(co.Call(func(context.Context) error { done += name; return nil }), aiotest.ErrInjected) {
				failed += name
			}
		}
		call(co, "m")
		err := finish(co, aiotest.Target(co, func(co *aio.Co) error {
			call(co, "a")
			return nested(1, func(co *aio.Co) error { call(co, "b"); return nil })(co)
		}))
		if _, name, _ := strings.Cut(t.Name(), "/"); !strings.Contains(name, "wait") && !strings.Contains(name, "start") {
			runs = append(runs, fmt.Sprintf("%s did %q, failed %q", name, done, failed))
		}
		return err
	})
	want := []string{
		` did "mab", failed ""`,
		`task1-op1-fails did "mb", failed "a"`,
		`task1-op1-fails/task1.1-op1-fails did "m", failed "ab"`,
		`task1.1-op1-fails did "ma", failed "b"`,
	}
	if !slices.Equal(runs, want) {
		t.Errorf("the runs were\n%s\nwant\n%s", strings.Join(runs, "\n"), strings.Join(want, "\n"))
	}
}

func TestSweepFaultsFailsEachOperationOnAStream(t *testing.T) {
	var runs []string
	aiotest.SweepFaults(t, func(t *testing.T, co *aio.Co) error {
		r, got := aioio.NewReader(strings.NewReader("ab")), ""
		defer r.Close()
		err := finish(co, aiotest.Target(co, func(co *aio.Co) error {
			for range 2 {
				b := []byte{'-'}
				if _, err := r.Read(co, b); ignore(err, aiotest.ErrInjected) != nil {
					return err
				}
				got += string(b)
			}
			return nil
		}))
		if !strings.Contains(t.Name(), "wait") && !strings.Contains(t.Name(), "start") {
			runs = append(runs, got)
		}
		return err
	})
	// A reader's first error is the result of every later read.
	if want := []string{"ab", "--", "--", "a-"}; !slices.Equal(runs, want) {
		t.Errorf("the runs read %q, want %q", runs, want)
	}
}

func TestASeedRepeatsAndSeedsCoverEveryOrder(t *testing.T) {
	orders := func() (all []string) {
		aiotest.Shuffle(t, 60, func(_ *testing.T, co *aio.Co) error {
			order := ""
			defer func() { all = append(all, order) }()
			return targets(co, 3, func(_ *aio.Co, i int) error { order += "abc"[i : i+1]; return nil }).finish(co)
		})
		return all
	}
	first, second := orders(), orders()
	if !slices.Equal(first, second) {
		t.Errorf("the same seeds gave %v and %v", first, second)
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(first))); len(distinct) != 6 {
		t.Errorf("the orders were %v, want all six", distinct)
	}
}

func TestTransfer(t *testing.T) { testTransfer(t) }
