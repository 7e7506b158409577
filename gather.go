package aio

import (
	"errors"
	"log/slog"

	"github.com/aio-go/aio/internal/hook"
	"github.com/aio-go/aio/internal/stack"
)

// Map calls fn on each item, each in a task of its own and at most limit at a time,
// and returns the results in the order of items. A limit of zero or less is none.
//
// It is a [Co.Group]: the first failure cancels the other tasks and starts no more,
// and every task has ended when Map returns. With an error, the slice holds what
// the calls that did return gave.
//
// If cancelled, Map cancels and joins its tasks, and drops their results. Results
// that must be released should be stored by fn itself.
func Map[In, Out any](co *Co, limit int, items []In, fn func(*Co, In) (Out, error)) ([]Out, error) {
	name := stack.Entry(fn)
	return collect(co, limit, len(items), func(int) uintptr { return name },
		func(co *Co, i int) (Out, error) { return fn(co, items[i]) })
}

// Gather runs each of fns in a task of its own, and returns their results in order.
// Failure and cancellation are as for [Map].
func Gather[T any](co *Co, fns ...func(*Co) (T, error)) ([]T, error) {
	return collect(co, 0, len(fns), func(i int) uintptr { return stack.Entry(fns[i]) },
		func(co *Co, i int) (T, error) { return fns[i](co) })
}

// collect runs n calls of fn. namesake gives the function that each is named after.
func collect[T any](co *Co, limit, n int, namesake func(int) uintptr, fn func(*Co, int) (T, error)) ([]T, error) {
	co.Checkpoint()
	results := make([]T, n)
	err := co.Group(func(g *Group) error {
		g.SetLimit(limit)
		for i := range n {
			g.Submit(co, func(co *Co) (err error) {
				results[i], err = fn(co, i)
				return err
			}).co.entry = namesake(i)
		}
		return nil
	})
	return results, err
}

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
			}).co.entry = stack.Entry(fn)
		}
		return nil
	})
	if err != nil && co.asked() {
		// The group let failures take the cancellation's place, but here they are not the outcome.
		co.carry(err)
		co.throw()
	}
	returned = true
	if won && err != nil {
		co.loop.report(slog.LevelWarn, hook.ReportAttempt, "aio: an attempt of First failed, and another succeeded", "task", co.Name(), "err", err)
		return winner, nil
	}
	return winner, err
}
