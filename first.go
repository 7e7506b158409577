package aio

import (
	"errors"

	"github.com/aio-go/aio/internal/observe"
	"github.com/aio-go/aio/internal/stack"
)

// First runs each of fns in a task of its own, and returns the first result that
// comes without an error, once it has cancelled and joined the others. If every one
// fails it returns all the failures; if one succeeds, they are logged.
//
// Each other value that is returned without an error is passed to release, unless
// that is nil. release must not suspend.
//
// If cancelled, First cancels and joins its tasks, and releases every value. The
// failures so far go with the unwinding.
func First[T any](co *Co, release func(T), fns ...func(*Co) (T, error)) (winner T, err error) {
	co.Checkpoint()
	if len(fns) == 0 {
		return winner, errors.New("aio: First was given no functions")
	}
	if release == nil {
		release = func(T) {}
	}
	var won, returned bool
	defer func() {
		if won && !returned {
			release(winner)
		}
	}()
	err = co.Group(func(g *Group) error {
		g.KeepGoing()
		for _, fn := range fns {
			g.Go(func(co *Co) error {
				v, err := fn(co)
				switch {
				case err != nil:
				case won:
					release(v)
				default:
					winner, won = v, true
					g.Cancel()
				}
				return err
			}).Named(stack.NameOf(fn))
		}
		return nil
	})
	if err != nil {
		err = co.Rethrow(err) // here the failures are not the outcome
	}
	returned = true
	if won && err != nil {
		co.Logger().WarnContext(co.Values(), "aio: an attempt of First failed, and another succeeded",
			"task", co.Name(), "err", err, observe.ReportKey, observe.ReportAttempt)
		return winner, nil
	}
	return winner, err
}
