package aio_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/aio-go/aio"
)

// gives returns a task function that sleeps for d and then returns v and err.
func gives[T any](d time.Duration, v T, err error) func(*aio.Co) (T, error) {
	return func(co *aio.Co) (T, error) {
		co.Sleep(d)
		return v, err
	}
}

// givesAnyway is gives on a goroutine that ignores its ctx.
func givesAnyway[T any](d time.Duration, v T) func(*aio.Co) (T, error) {
	return func(co *aio.Co) (T, error) {
		return aio.Call(co, func(context.Context) (T, error) {
			time.Sleep(d)
			return v, nil
		})
	}
}

// lingers returns a task function that hangs, and takes d to clean up when cancelled.
func lingers(d time.Duration) func(*aio.Co) error {
	return func(co *aio.Co) error {
		return co.Catch(func() error { return hang(co) }, func(error) error { return nap(co, d)() })
	}
}

func wantItems[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

// atEveryTurn runs test with each number of yields up to 7, which is enough to put
// a cancellation on every turn around a wake-up.
func atEveryTurn(t *testing.T, test func(t *testing.T, co *aio.Co, delay func(*aio.Co))) {
	t.Helper()
	for turns := range 8 {
		t.Run(fmt.Sprint("turn", turns), func(t *testing.T) {
			run(t, func(co *aio.Co) error {
				test(t, co, func(co *aio.Co) {
					for range turns {
						co.Yield()
					}
				})
				return nil
			})
		})
	}
}

func TestGatherReturnsResultsInOrder(t *testing.T) {
	elapsed := run(t, func(co *aio.Co) error {
		got, err := aio.Gather(co, gives(3*sec, "a", nil), gives(sec, "b", nil), gives(2*sec, "c", nil))
		wantItems(t, "results", got, "a", "b", "c")
		return err
	})
	want(t, "elapsed", elapsed, 3*sec)
}

func TestGatherOfNothingIsEmpty(t *testing.T) {
	run(t, func(co *aio.Co) error {
		got, err := aio.Gather[int](co)
		wantItems(t, "results", got)
		return err
	})
}

func TestGatherCancelsAndJoinsTheOthersOnFailure(t *testing.T) {
	elapsed := run(t, func(co *aio.Co) error {
		slow := func(co *aio.Co) (int, error) {
			return 3, co.Finally(nap(co, time.Hour), time.Minute, func(error) error { return sleeps(sec, errB)(co) })
		}
		got, err := aio.Gather(co, gives(sec, 1, nil), gives(2*sec, 0, errA), slow)
		wantIs(t, err, errA, errB)
		wantItems(t, "results", got, 1, 0, 0)
		want(t, "Cancelling", co.Cancelling(), 0)
		return nil
	})
	want(t, "elapsed", elapsed, 3*sec)
}

func TestGatherRaisesAPanicAfterJoining(t *testing.T) {
	cleaned := false
	e := try(t, func(co *aio.Co) error {
		_, err := aio.Gather(co,
			func(co *aio.Co) (int, error) {
				defer func() { cleaned = true }()
				return 0, hang(co)
			},
			func(*aio.Co) (int, error) { panic("boom") })
		return err
	})
	wantText(t, e.panic, "boom")
	want(t, "cleaned", cleaned, true)
}

func ownName(co *aio.Co) (string, error)           { return co.Name(), nil }
func ownNameFor(co *aio.Co, _ int) (string, error) { return co.Name(), nil }

func TestCombinatorsNameTasksAfterTheCallersFunction(t *testing.T) {
	run(t, func(co *aio.Co) error {
		gathered, _ := aio.Gather(co, ownName)
		mapped, _ := aio.Map(co, 1, []int{0}, ownNameFor)
		first, _ := aio.First(co, nil, ownName)
		wantText(t, gathered, "ownName")
		wantText(t, mapped, "ownNameFor")
		wantText(t, first, "ownName")
		return nil
	})
}

func TestMapKeepsToItsLimit(t *testing.T) {
	for limit, wantMost := range map[int]int{-1: 6, 0: 6, 1: 1, 2: 2, 6: 6, 100: 6} {
		running, most := 0, 0
		elapsed := run(t, func(co *aio.Co) error {
			got, err := aio.Map(co, limit, []int{1, 2, 3, 4, 5, 6}, func(co *aio.Co, n int) (int, error) {
				running++
				most = max(most, running)
				co.Sleep(sec)
				running--
				return n * n, nil
			})
			wantItems(t, "results", got, 1, 4, 9, 16, 25, 36)
			return err
		})
		want(t, "most at once", most, wantMost)
		want(t, "elapsed", elapsed, 6*sec/time.Duration(wantMost))
	}
}

func TestMapStartsNoMoreAfterAFailure(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var started []error
		_, err := aio.Map(co, 2, []error{nil, errA, errB, errC}, func(co *aio.Co, err error) (int, error) {
			started = append(started, err)
			return gives(sec, 0, err)(co)
		})
		wantIs(t, err, errA)
		wantItems(t, "started", started, nil, errA)
		return nil
	})
}

func TestMapCancelledJoinsItsTasks(t *testing.T) {
	run(t, func(co *aio.Co) error {
		started, ended := 0, 0
		task := cancelAfter(co, sec, func(co *aio.Co) error {
			defer func() { want(t, "ended before Map unwound", ended, 2) }()
			_, err := aio.Map(co, 2, make([]int, 5), func(co *aio.Co, _ int) (int, error) {
				started++
				defer func() { ended++ }()
				return 0, lingers(sec)(co)
			})
			return err
		})
		want(t, "started", started, 2)
		want(t, "state", task.State(), aio.Cancelled)
		return nil
	})
}

func TestCombinatorsInACleanupOutlastTheShutdown(t *testing.T) {
	gatherErr, firstErr := errA, errA
	try(t, func(co *aio.Co) error {
		co.Go(func(co *aio.Co) error {
			return co.Cleanup(time.Hour, func() error {
				_, gatherErr = aio.Gather(co, gives(time.Minute, 1, nil))
				_, firstErr = aio.First(co, nil, gives(time.Minute, 1, nil))
				return nil
			})
		})
		co.Sleep(sec)
		return nil
	})
	want(t, "Gather", gatherErr, nil)
	want(t, "First", firstErr, nil)
}

func TestFirstCancelsAndJoinsTheLosers(t *testing.T) {
	elapsed := run(t, func(co *aio.Co) error {
		loser := func(co *aio.Co) (string, error) {
			return "slow", lingers(sec)(co)
		}
		got, err := aio.First(co, func(v string) { t.Errorf("released %q", v) }, loser, gives(sec, "fast", nil))
		want(t, "winner", got, "fast")
		want(t, "Cancelling", co.Cancelling(), 0)
		return err
	})
	want(t, "elapsed", elapsed, 2*sec)
}

func TestFirstReleasesALoserThatSucceedsToo(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var released []string
		got, err := aio.First(co, func(v string) { released = append(released, v) },
			givesAnyway(2*sec, "late"), givesAnyway(sec, "early"))
		want(t, "winner", got, "early")
		wantItems(t, "released", released, "late")
		return err
	})
}

func TestFirstLogsAFailureThatASuccessHides(t *testing.T) {
	e := try(t, func(co *aio.Co) error {
		got, err := aio.First(co, nil, gives(sec, 1, errA), gives(2*sec, 2, nil))
		want(t, "winner", got, 2)
		return err
	})
	want(t, "error", e.err, nil)
	wantText(t, e.logs, errA.Error())
}

func TestFirstReturnsEveryFailure(t *testing.T) {
	run(t, func(co *aio.Co) error {
		got, err := aio.First(co, func(int) { t.Error("released a failure's value") }, gives(sec, 1, errA), gives(2*sec, 2, errB))
		want(t, "value", got, 0)
		wantIs(t, err, errA, errB)
		_, err = aio.First[int](co, nil)
		wantText(t, err, "no functions")
		return nil
	})
}

func TestFirstCancelledAfterAFailureStillUnwinds(t *testing.T) {
	run(t, func(co *aio.Co) error {
		err := co.Timeout(2*sec, func() error {
			_, err := aio.First(co, nil, gives(sec, 1, errA), gives(time.Hour, 2, nil))
			t.Errorf("First returned %v", err)
			return nil
		})
		wantIs(t, err, aio.ErrTimeout, errA)
		return nil
	})
}

func TestFirstReleasesTheWinnerWhenALoserPanics(t *testing.T) {
	var released []int
	e := try(t, func(co *aio.Co) error {
		_, err := aio.First(co, func(v int) { released = append(released, v) }, gives(sec, 1, nil),
			func(co *aio.Co) (int, error) {
				return 0, co.Catch(nap(co, time.Hour), func(error) error { panic("boom") })
			})
		return err
	})
	wantText(t, e.panic, "boom")
	wantItems(t, "released", released, 1)
}

func TestFirstGivesEveryValueOneOwnerWheneverItIsCancelled(t *testing.T) {
	atEveryTurn(t, func(t *testing.T, co *aio.Co, delay func(*aio.Co)) {
		open := 0
		attempt := func(co *aio.Co) (int, error) {
			return 1, co.Cleanup(sec, func() error {
				co.Yield()
				open++
				return nil
			})
		}
		task := co.Go(func(co *aio.Co) error {
			v, err := aio.First(co, func(v int) { open -= v }, attempt, attempt)
			defer func() { open -= v }()
			return errors.Join(err, hang(co))
		})
		delay(co)
		want(t, "failure", co.CancelAndWait(task), nil)
		want(t, "state", task.State(), aio.Cancelled)
		want(t, "values left open", open, 0)
	})
}

func TestFirstCancelledKeepsAFailureThatLooksLikeTheCause(t *testing.T) {
	run(t, func(co *aio.Co) error {
		task := co.Go(func(co *aio.Co) error {
			_, err := aio.First(co, nil, gives(0, 0, errA), gives(time.Hour, 0, nil))
			return err
		})
		co.Sleep(sec)
		task.CancelCause(errA)
		aio.Wait(co, aio.AllDone, task)
		wantIs(t, co.CancelAndWait(task), errA)
		return nil
	})
}

func TestFirstCancelledTakesNoAttemptsCancellationForAFailure(t *testing.T) {
	run(t, func(co *aio.Co) error {
		want(t, "error", co.Timeout(sec, func() error {
			_, err := aio.First(co, nil, gives(0, 0, fmt.Errorf("replica: %w", aio.ErrCancelled)), gives(time.Hour, 0, nil))
			return err
		}), aio.ErrTimeout)
		return nil
	})
}
