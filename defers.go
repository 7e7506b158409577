package aio

import (
	"math"
	"slices"
	"time"

	"github.com/aio-go/aio/internal/failure"
)

// Defers is the cleanups of a [Co.Defers].
type Defers struct {
	co       *Co // nil once they have run
	each     time.Duration
	cleanups []func(co *Co, outcome error) error
}

// unbounded is the bound of a Finally whose parts have bounds of their own.
const unbounded = math.MaxInt64

// Defers is [Co.Finally] for any number of cleanups, which body adds as it goes. They
// run newest first, in this task, each protected and with each as its own bound. All of
// them run, whatever the others do.
//
// As with Finallys inside one another, a cleanup's outcome is body's, joined with the
// failures of the cleanups that have run before it.
func (co *Co) Defers(each time.Duration, body func(*Defers) error) error {
	d := &Defers{co: co, each: each}
	defer func() { d.co = nil }()
	return co.Finally(func() error { return body(d) }, unbounded, d.runAll)
}

// Add adds a cleanup, and never suspends. Any task of the loop may call it until
// [Co.Defers] returns, so that a child can have its result released.
func (d *Defers) Add(cleanup func(co *Co, outcome error) error) {
	if d.co == nil {
		panic("aio: Defers.Add was called on a Defers that is not open; add cleanups before Co.Defers returns")
	}
	d.cleanups = append(d.cleanups, cleanup)
}

// runAll also runs those that are added meanwhile.
func (d *Defers) runAll(outcome error) error {
	if len(d.cleanups) == 0 {
		return nil
	}
	return d.inTurn(outcome, func() error { return d.run(len(d.cleanups), outcome) }, d.runAll)
}

// run runs the newest n. It halves them, so that the stack stays shallow.
func (d *Defers) run(n int, outcome error) error {
	if n > 1 {
		return d.inTurn(outcome, func() error { return d.run(n/2, outcome) },
			func(outcome error) error { return d.run(n-n/2, outcome) })
	}
	last := len(d.cleanups) - 1
	cleanup := d.cleanups[last]
	d.cleanups = slices.Delete(d.cleanups, last, last+1)
	return d.co.Cleanup(d.each, func() error {
		if err := cleanup(d.co, outcome); !failure.Repeats(err, outcome) {
			return err
		}
		return nil
	})
}

func (d *Defers) inTurn(outcome error, first func() error, then func(outcome error) error) error {
	return d.co.Finally(first, unbounded, func(failed error) error { return then(failure.Join(outcome, failed)) })
}
