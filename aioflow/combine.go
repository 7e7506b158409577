package aioflow

import (
	"fmt"
	"slices"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/internal/stack"
)

// Merge returns a flow that runs all of flows at once, and has their values in the order
// in which they come. It ends when they all have. The first failure cancels the others.
//
// If cancelled, the flow stops and joins all of flows.
func Merge[T any](flows ...Flow[T]) Flow[T] {
	flows = slices.Clone(flows)
	return func(co *aio.Co, emit func(*aio.Co, T)) error {
		return co.Group(func(g *aio.Group) error {
			for _, f := range flows {
				g.Go(func(co *aio.Co) error { return f(co, emit) }).Named(stack.NameOf(f))
			}
			return nil
		})
	}
}

// Batch returns a flow of f's values in slices, which the consumer may keep. A batch is
// emitted when it has size values, when wait has passed since its first, or when f ends,
// even with a failure. None is empty. A wait of zero or less is no limit. Batch panics
// if size is less than one.
//
// If cancelled, the flow stops and joins f, and drops the batch that it was filling.
func Batch[T any](f Flow[T], size int, wait time.Duration) Flow[[]T] {
	if size < 1 {
		panic(fmt.Sprintf("aioflow: Batch was called with size %d; pass one or more", size))
	}
	return func(co *aio.Co, emit func(*aio.Co, []T)) error {
		return consume(co, f, func(h *handoff[T]) error {
			for {
				first, ok := h.next(co)
				if !ok {
					return nil
				}
				batch := []T{first}
				fill := func() error {
					for len(batch) < size {
						v, ok := h.next(co)
						if !ok {
							break
						}
						batch = append(batch, v)
					}
					return nil
				}
				if wait > 0 {
					_ = co.Timeout(wait, fill) // running out of time only ends the batch
				} else {
					_ = fill()
				}
				emit(co, batch)
			}
		})
	}
}

// Map returns a flow of what fn returns for each of f's values, in f's order. Each call
// of fn has a task of its own. At most limit values are in the flow at a time, from the
// call of fn until the consumer is done with the result, so a slow call or a slow consumer
// holds f back. Map panics if limit is less than one.
//
// A failure of fn cancels the other calls and f at once. A failure of f comes after the
// results for its values.
//
// If cancelled, the flow stops and joins f and the calls, and drops the results that it
// has not emitted. fn should add one that must be released to an [aio.Defers].
func Map[In, Out any](f Flow[In], limit int, fn func(*aio.Co, In) (Out, error)) Flow[Out] {
	if limit < 1 {
		panic(fmt.Sprintf("aioflow: Map was called with limit %d; pass one or more", limit))
	}
	name := stack.NameOf(fn)
	return func(co *aio.Co, emit func(*aio.Co, Out)) error {
		room, calls := aiosync.NewSemaphore(limit), aiosync.NewQueue[*aio.Task[Out]](limit)
		return consume(co, f, func(h *handoff[In]) error {
			return co.Group(func(g *aio.Group) error {
				g.Go(func(co *aio.Co) error {
					defer calls.Close()
					for {
						room.Acquire(co)
						v, ok := h.next(co)
						if !ok {
							return nil
						}
						call := aio.Spawn(g, func(co *aio.Co) (Out, error) { return fn(co, v) })
						_ = calls.TryPut(call.Named(name)) // room keeps it from filling
					}
				})
				for call := range calls.All(co) {
					aio.Wait(co, aio.AllDone, call) // Await would stop this call before the others
					v, err := call.Result()
					if err != nil {
						break // the group has the failure
					}
					emit(co, v)
					room.Release()
				}
				return nil
			})
		})
	}
}
