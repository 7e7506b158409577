package aio_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/aio-go/aio"
)

func TestDefersRunNewestFirstEachWithItsOwnBound(t *testing.T) {
	var order []int
	elapsed := run(t, func(co *aio.Co) error {
		task := cancelAfter(co, sec, func(co *aio.Co) error {
			return co.Defers(2*sec, func(d *aio.Defers) error {
				for i := range 40 {
					d.Add(func(co *aio.Co, outcome error) error {
						wantIs(t, outcome, aio.ErrCancelled)
						if order = append(order, i); i == 20 {
							return hang(co)
						}
						co.Sleep(sec)
						return outcome
					})
				}
				return hang(co)
			})
		})
		want(t, "failure", co.CancelAndWait(task), aio.ErrTimeout)
		return nil
	})
	want(t, "cleanups", len(order), 40)
	slices.Reverse(order)
	want(t, "newest first", slices.IsSorted(order), true)
	want(t, "elapsed", elapsed, 42*sec)
}

func TestDefersShowEachCleanupTheFailuresBeforeIt(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var outcomes []string
		err := co.Defers(sec, func(d *aio.Defers) error {
			for _, result := range []error{nil, errB, nil, errA, nil} {
				d.Add(func(_ *aio.Co, outcome error) error {
					outcomes = append(outcomes, fmt.Sprint(outcome))
					return cmp.Or(result, outcome)
				})
			}
			return nil
		})
		wantItems(t, "outcomes", outcomes, "<nil>", "<nil>", "failure A", "failure A", "failure A\nfailure B")
		want(t, "error", err.Error(), "failure A\nfailure B")
		return nil
	})
}

func TestDefersAllRunWhateverTheOthersDo(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var ran int
		count := func(*aio.Co, error) error { ran++; return nil }
		err := co.Recover(func() error {
			return co.Defers(sec, func(d *aio.Defers) error {
				d.Add(count)
				d.Add(func(*aio.Co, error) error { d.Add(count); panic("boom") })
				d.Add(func(*aio.Co, error) error { return errB })
				return errA
			})
		})
		wantText(t, err, "boom")
		wantIs(t, err, errA, errB)
		want(t, "the others", ran, 2)
		return nil
	})
}

func TestDefersReleaseWhatAMapHasOpened(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var open int
		var kept *aio.Defers
		wantIs(t, co.Defers(sec, func(d *aio.Defers) error {
			kept = d
			_, err := aio.Map(co, 8, make([]int, crowd), func(*aio.Co, int) (int, error) {
				d.Add(func(*aio.Co, error) error { open--; return nil })
				if open++; open == crowd {
					return 0, errA
				}
				return 0, nil
			})
			return err
		}), errA)
		want(t, "left open", open, 0)
		wantText(t, co.Recover(func() error { kept.Add(nil); return nil }), "Defers.Add", "not open")
		return nil
	})
}
