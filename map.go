package aio

import (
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
	name := stack.NameOf(fn)
	return collect(co, limit, len(items), func(int) string { return name },
		func(co *Co, i int) (Out, error) { return fn(co, items[i]) })
}

// Gather runs each of fns in a task of its own, and returns their results in order.
// Failure and cancellation are as for [Map].
func Gather[T any](co *Co, fns ...func(*Co) (T, error)) ([]T, error) {
	return collect(co, 0, len(fns), func(i int) string { return stack.NameOf(fns[i]) },
		func(co *Co, i int) (T, error) { return fns[i](co) })
}

// collect runs n calls of fn. name gives the name of each task.
func collect[T any](co *Co, limit, n int, name func(int) string, fn func(*Co, int) (T, error)) ([]T, error) {
	co.Pace()
	results := make([]T, n)
	err := co.Group(func(g *Group) error {
		g.SetLimit(limit)
		for i := range n {
			g.Submit(co, func(co *Co) (err error) {
				results[i], err = fn(co, i)
				return err
			}).Named(name(i))
		}
		return nil
	})
	return results, err
}
