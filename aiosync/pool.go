package aiosync

import (
	"fmt"
	"slices"

	"github.com/aio-go/aio"
)

// A Pool lends values, such as connections, to one task at a time. A value whose
// use was cut short is never lent again, so no task finds another's half-done work.
type Pool[T any] struct {
	open    func(*aio.Co) (T, error)
	discard func(T)
	slots   *Semaphore // one for each value that is being opened or used
	idle    []T        // the newest is last
	closed  bool
}

// NewPool returns a pool that has at most size values at a time. It panics if size is
// less than one, or if open is nil.
//
// open makes a value when none is idle, in the task that needs it. The value outlives
// that task, so it must not depend on the ctx of an [aio.Call]. discard, which may be
// nil, is called once for each value that the pool is done with, and must not suspend.
func NewPool[T any](size int, open func(*aio.Co) (T, error), discard func(T)) *Pool[T] {
	if size < 1 {
		panic(fmt.Sprintf("aiosync: NewPool was called with size %d; pass one or more", size))
	}
	if open == nil {
		panic("aiosync: NewPool was called with a nil open; pass the function that makes a value")
	}
	if discard == nil {
		discard = func(T) {}
	}
	return &Pool[T]{open: open, discard: discard, slots: NewSemaphore(size)}
}

// Use calls fn with a value, and returns the error of fn or of open. It suspends while
// every value is in use, and serves tasks in the order in which they came. On a closed
// pool it returns an error that is [ErrClosed].
//
// The value goes back only if fn returns nil. After an error or a panic it is
// discarded, and a later Use opens another. To keep it after a harmless error, pass
// that error out in a variable.
//
// If cancelled while it waits, Use has taken nothing, and the next waiter gets its turn.
// If cancelled later, it discards the value, even if fn returns nil all the same.
func (p *Pool[T]) Use(co *aio.Co, fn func(T) error) error {
	// With no request waiting, any that can reach fn adds to the count.
	_ = co.Rethrow(nil)
	standing := co.Cancelling()

	p.slots.Acquire(co)
	defer p.slots.Release()
	v, err := p.take(co)
	if err != nil {
		return err
	}
	whole := false
	defer func() {
		if whole && !p.closed {
			p.idle = append(p.idle, v)
		} else {
			p.discard(v)
		}
	}()
	err = fn(v)
	whole = err == nil && co.Cancelling() <= standing
	return err
}

func (p *Pool[T]) take(co *aio.Co) (v T, err error) {
	switch {
	case p.closed:
		return v, poolClosed{}
	case len(p.idle) > 0:
		return p.pop(), nil
	}
	return p.open(co)
}

func (p *Pool[T]) pop() T {
	last := len(p.idle) - 1
	v := p.idle[last]
	p.idle = slices.Delete(p.idle, last, last+1)
	return v
}

// Close discards the idle values, and turns away every task that waits in Use or calls
// it later. A value that is in use is discarded when its fn ends. Close never suspends,
// and closing again does nothing.
func (p *Pool[T]) Close() {
	if !p.closed {
		p.closed = true
		p.slots.Release() // a spare slot, which the waiters hand down the line as they leave
	}
	for len(p.idle) > 0 {
		p.discard(p.pop())
	}
}

type poolClosed struct{}

func (poolClosed) Error() string { return "aiosync: the pool is closed" }
func (poolClosed) Unwrap() error { return ErrClosed }
