package yield

import (
	"iter"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

func timed[T any](co *aio.Co, q *aiosync.Queue[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		_ = co.Timeout(time.Second, func() error {
			v, err := q.Get(co)
			yield(v) // want `yield is called inside co.Timeout, .* call yield after it`
			return err
		})
	}
}

func grouped(co *aio.Co) iter.Seq2[int, error] {
	return func(emit func(int, error) bool) {
		body := func(*aio.Group) error {
			return co.WithValues(co.Values(), func() error {
				emit(1, nil) // want `emit is called inside co.Group`
				return nil
			})
		}
		_ = co.Group(body)
	}
}

func refuses(co *aio.Co) iter.Seq[int] {
	return func(yield func(int) bool) {
		_ = co.Catch(func() error { yield(1); return nil }, func(error) error { co.Uncancel(); return nil }) // want `inside co.Catch`
		_ = co.Catch(func() error { yield(2); return nil }, func(err error) error { return err })
	}
}

// The rest is correct.

func afterTheScope[T any](co *aio.Co, q *aiosync.Queue[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		for {
			var v T
			err := co.Timeout(time.Second, func() (err error) { v, err = q.Get(co); return err })
			if err != nil || !yield(v) {
				return
			}
		}
	}
}

func aroundTheLoop(co *aio.Co) error {
	return co.Timeout(time.Second, func() error {
		for range func(yield func() bool) { yield() } {
		}
		return nil
	})
}

func underFinally(co *aio.Co) iter.Seq[int] {
	return func(yield func(int) bool) {
		_ = co.Finally(func() error { yield(1); return nil }, time.Second, func(error) error { return nil })
	}
}

func aPredicate(co *aio.Co, ready func() bool) error {
	return co.Timeout(time.Second, func() error {
		for !ready() {
			co.Yield()
		}
		return nil
	})
}
