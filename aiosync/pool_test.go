package aiosync_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

var errBoom = errors.New("boom")

// A numbers is a pool of the numbers from 1 up.
type numbers struct {
	*aiosync.Pool[int]
	opened    int
	discarded []int
	before    func(*aio.Co) error // runs at the start of the next open
}

func newNumbers(size int) *numbers {
	n := new(numbers)
	n.Pool = aiosync.NewPool(size, func(co *aio.Co) (int, error) {
		if before := n.before; before != nil {
			n.before = nil
			if err := before(co); err != nil {
				return 0, err
			}
		}
		n.opened++
		return n.opened, nil
	}, func(v int) { n.discarded = append(n.discarded, v) })
	return n
}

// peek returns the value that the next task gets, or 0.
func (n *numbers) peek(co *aio.Co) (got int) {
	_ = n.Use(co, func(v int) error { got = v; return nil })
	return got
}

func (n *numbers) hold(co *aio.Co, d time.Duration) error {
	return n.Use(co, func(int) error { co.Sleep(d); return nil })
}

func TestPoolLendsAValueAgainAfterSuccess(t *testing.T) {
	run(t, func(co *aio.Co) {
		n := newNumbers(3)
		wantItems(t, "values", []int{n.peek(co), n.peek(co)}, 1, 1)
		wantItems(t, "discarded", n.discarded)
	})
}

func TestPoolDiscardsAValueWhoseUseWasCutShort(t *testing.T) {
	sleep := func(co *aio.Co) func() error { return func() error { co.Sleep(time.Hour); return nil } }
	for name, use := range map[string]func(*aio.Co) error{
		"error":       func(*aio.Co) error { return errBoom },
		"panic":       func(*aio.Co) error { panic(errBoom) },
		"unwinding":   func(co *aio.Co) error { return sleep(co)() },
		"intercepted": func(co *aio.Co) error { _ = co.Intercept(sleep(co)); return nil },
		"absorbed": func(co *aio.Co) error {
			return co.Call(func(ctx context.Context) error { <-ctx.Done(); return nil })
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(co *aio.Co) {
				n := newNumbers(1)
				_ = co.Timeout(time.Second, func() error {
					return co.Recover(func() error { return n.Use(co, func(int) error { return use(co) }) })
				})
				wantItems(t, "discarded", n.discarded, 1)
				want(t, "the next value", n.peek(co), 2)
			})
		})
	}
}

func TestPoolLendsNothingToATaskThatIsAlreadyCancelled(t *testing.T) {
	run(t, func(co *aio.Co) {
		n := newNumbers(1)
		var task *aio.Task[struct{}]
		task = co.Go(func(co *aio.Co) error {
			task.Cancel()
			return n.Use(co, func(int) error {
				_ = co.Intercept(func() error { co.Yield(); return nil })
				return nil
			})
		})
		settle(co)
		want(t, "cancelled", task.Cancelled(), true)
		want(t, "opened", n.opened, 0)
	})
}

func TestPoolKeepsAValueThatACancelledTaskUsesInItsCleanup(t *testing.T) {
	run(t, func(co *aio.Co) {
		n := newNumbers(1)
		err := co.Timeout(time.Second, func() error {
			return co.Finally(func() error { co.Sleep(time.Hour); return nil }, time.Minute,
				func(error) error { return n.hold(co, time.Second) })
		})
		want(t, "timed out", errors.Is(err, aio.ErrTimeout), true)
		want(t, "opened", n.opened, 1)
		wantItems(t, "discarded", n.discarded)
	})
}

func TestPoolKeepsTheSlotOfAnOpenThatDoesNotSucceed(t *testing.T) {
	for cause, open := range map[error]func(*aio.Co) error{
		errBoom:               func(*aio.Co) error { return errBoom },
		errors.ErrUnsupported: func(*aio.Co) error { panic(errors.ErrUnsupported) },
		aio.ErrTimeout:        func(co *aio.Co) error { co.Sleep(time.Hour); return nil },
	} {
		run(t, func(co *aio.Co) {
			n := newNumbers(1)
			n.before = open
			err := co.Timeout(time.Second, func() error { return co.Recover(func() error { return n.hold(co, 0) }) })
			want(t, "error is "+cause.Error(), errors.Is(err, cause), true)
			want(t, "the next value", n.peek(co), 1)
			wantItems(t, "discarded", n.discarded)
		})
	}
}

func TestPoolKeepsTheSlotWhenDiscardPanics(t *testing.T) {
	run(t, func(co *aio.Co) {
		p := aiosync.NewPool(1, func(*aio.Co) (int, error) { return 1, nil }, func(int) { panic(errors.ErrUnsupported) })
		err := co.Recover(func() error { return p.Use(co, func(int) error { return errBoom }) })
		want(t, "panicked", errors.Is(err, errors.ErrUnsupported), true)
		want(t, "error", p.Use(co, func(int) error { return nil }), nil)
	})
}

func TestPoolServesInOrderAndCannotBeOvertaken(t *testing.T) {
	run(t, func(co *aio.Co) {
		n := newNumbers(1)
		var order []int
		for i := range 3 {
			start(co, func(co *aio.Co) {
				for range 2 {
					_ = n.Use(co, func(int) error { order = append(order, i); co.Sleep(time.Second); return nil })
				}
			})
		}
		co.Sleep(time.Minute)
		wantItems(t, "order", order, 0, 1, 2, 0, 1, 2)
	})
}

func TestClosingAPoolTurnsWaitersAwayAndDiscardsEachValueOnce(t *testing.T) {
	run(t, func(co *aio.Co) {
		n := newNumbers(1)
		var errs []error
		tasks := line(co, 4, func(co *aio.Co) { err := n.hold(co, time.Minute); errs = append(errs, err) })
		n.Close()
		tasks[1].Cancel()
		settle(co)
		wantStates(t, tasks, aio.Pending, aio.Cancelled, aio.Finished, aio.Finished)
		for _, err := range append(errs, n.hold(co, 0)) {
			want(t, "error is ErrClosed", errors.Is(err, aiosync.ErrClosed), true)
		}
		wantItems(t, "discarded while in use", n.discarded)
		co.Sleep(time.Hour)
		n.Close()
		wantItems(t, "discarded", n.discarded, 1)

		idle := newNumbers(1)
		idle.peek(co)
		idle.Close()
		wantItems(t, "discarded when idle", idle.discarded, 1)
	})
}

func TestNewPoolRefusesBadArguments(t *testing.T) {
	wantPanic(t, "size 0", func() { newNumbers(0) })
	wantPanic(t, "nil open", func() { aiosync.NewPool[int](1, nil, nil) })
}
