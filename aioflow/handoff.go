package aioflow

import (
	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/internal/stack"
)

// consume runs body beside f, and stops and joins f when body ends.
//
// It never stops an unwinding of body for good, so body may call an iterator's yield:
// Go allows an iterator to recover a panic from the loop if it panics again.
func consume[T any](co *aio.Co, f Flow[T], body func(*handoff[T]) error) error {
	if err := beside(co, f, body); err != nil {
		return co.Rethrow(err)
	}
	return nil
}

// beside is consume, except that failures take the place of a cancellation, as in a Group.
func beside[T any](co *aio.Co, f Flow[T], body func(*handoff[T]) error) error {
	co.Checkpoint()
	h := new(handoff[T])
	return co.Group(func(g *aio.Group) error {
		g.KeepGoing() // the producer's failure waits for the consumer to ask
		g.Background(func(co *aio.Co) error {
			defer h.end()
			return f(co, h.emit)
		}).Named(stack.NameOf(f))
		return body(h)
	})
}

// A handoff passes values, one at a time, from a producer's tasks to one consumer.
type handoff[T any] struct {
	turn     aiosync.Mutex // held by the emitter
	emitter  aio.WaitQueue
	consumer aio.WaitQueue
	value    T
	offered  bool // the consumer has not yet taken value
	ended    bool
}

func (h *handoff[T]) emit(co *aio.Co, v T) {
	h.turn.Lock(co)
	defer h.turn.Unlock()
	if h.ended {
		panic("aioflow: emit was called after its producer had returned; start the tasks that emit in a Group")
	}
	h.value, h.offered = v, true
	defer h.take()
	h.consumer.WakeOne()
	h.emitter.Wait(co, nil)
}

func (h *handoff[T]) take() (v T) {
	v, h.value, h.offered = h.value, v, false
	return v
}

func (h *handoff[T]) end() {
	h.ended = true
	h.consumer.WakeOne()
}

// next lets the last value's emit return, and suspends until there is another value or
// the producer has ended. If cancelled, it has taken nothing.
func (h *handoff[T]) next(co *aio.Co) (v T, ok bool) {
	if !h.offered {
		h.emitter.WakeOne()
	}
	co.Checkpoint()
	// An emitter that is cancelled leaves the line at once, and takes its value back later.
	for !h.offered || h.emitter.Len() == 0 {
		if h.ended {
			return v, false
		}
		h.consumer.Wait(co, nil)
	}
	return h.take(), true
}
