// Singleflight is a cache that loads each key once, however many tasks ask for it
// and whichever of them give up.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/aio-go/aio"
)

// A cache keeps the task that loads each key, which is also the future of its value.
type cache[K comparable, V any] struct {
	load    func(*aio.Co, K) (V, error)
	flights map[K]*aio.Task[V]
}

func newCache[K comparable, V any](load func(*aio.Co, K) (V, error)) *cache[K, V] {
	return &cache[K, V]{load, map[K]*aio.Task[V]{}}
}

// get returns the value for key. It suspends only while that is being loaded.
//
// If cancelled, get leaves the load running for the others.
func (c *cache[K, V]) get(co *aio.Co, key K) (V, error) {
	// Nothing suspends between the look-up and the store, so no lock is needed.
	flight, ok := c.flights[key]
	if !ok {
		// The load belongs to the loop, not to the caller who happened to come first.
		flight = aio.Spawn(co, func(co *aio.Co) (V, error) { return c.load(co, key) })
		c.flights[key] = flight
		flight.OnDone(func() {
			if _, err := flight.Result(); err != nil {
				log.Printf("loading %#v: %v", key, err) // every caller may have left
				delete(c.flights, key)
			}
		})
	}
	// Without Shield, one caller's cancellation would be forwarded to the load.
	return aio.Shield(flight).Await(co)
}

// demo has three callers ask for one user. The first gives up, and the others share its load.
func demo(co *aio.Co, logf func(format string, args ...any)) error {
	users := newCache(func(co *aio.Co, id int) (string, error) {
		logf("loading user %d", id)
		co.Sleep(200 * time.Millisecond)
		return fmt.Sprint("user-", id), nil
	})
	return co.Group(func(g *aio.Group) error {
		for _, patience := range []time.Duration{50 * time.Millisecond, time.Second, 2 * time.Second} {
			g.Go(func(co *aio.Co) error {
				var name string
				err := co.Timeout(patience, func() (err error) {
					name, err = users.get(co, 7)
					return err
				})
				logf("with %v to spare: %q, %v", patience, name, err)
				return nil
			})
		}
		return nil
	})
}

func main() {
	log.SetFlags(0)
	if err := aio.Run(context.Background(), func(co *aio.Co) error { return demo(co, log.Printf) }); err != nil {
		log.Fatal(err)
	}
}
