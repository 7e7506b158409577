// Percore runs one loop for each core, and gives each a share of the keys. What it
// shards is a rate limiter that spaces out the requests for each key.
package main

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"log"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

// A limiter may be used from any goroutine.
type limiter struct {
	seed   maphash.Seed
	shards []*shard
}

// A shard's lines are touched only on its loop, so the loops share nothing.
type shard struct {
	loop     *aio.Loop
	interval time.Duration
	lines    map[string]*line
}

type line struct {
	turn  aiosync.Mutex
	users int // those who wait, and the one whose interval is running
}

func newLimiter(loops int, interval time.Duration) *limiter {
	l := &limiter{seed: maphash.MakeSeed()}
	for range loops {
		l.shards = append(l.shards, &shard{aio.Start(context.Background()), interval, map[string]*line{}})
	}
	return l
}

// wait blocks until it is the caller's turn for key, or ctx ends.
func (l *limiter) wait(ctx context.Context, key string) error {
	s := l.shards[maphash.String(l.seed, key)%uint64(len(l.shards))]
	_, err := aio.Do(ctx, s.loop, func(co *aio.Co) (struct{}, error) {
		s.wait(co, key)
		return struct{}{}, nil
	})
	return err
}

// wait suspends until an interval has passed since the last caller for key went on.
//
// If cancelled, wait gives up its place in line and uses no turn.
func (s *shard) wait(co *aio.Co, key string) {
	ln := s.lines[key]
	if ln == nil {
		ln = new(line)
		s.lines[key] = ln
	}
	leave := func() {
		if ln.users--; ln.users == 0 {
			delete(s.lines, key)
		}
	}
	ln.users++
	defer leave()
	ln.turn.Lock(co)

	ln.users++
	co.After(s.interval, func() {
		ln.turn.Unlock()
		leave()
	})
}

// stop ends every loop, and with them every wait.
func (l *limiter) stop() (err error) {
	for _, s := range l.shards {
		err = errors.Join(err, s.loop.Stop())
	}
	return err
}

func main() {
	const keys, requests, interval = 1000, 5, 20 * time.Millisecond
	loops := runtime.GOMAXPROCS(0)
	l := newLimiter(loops, interval)

	start := time.Now()
	clients, ctx := errgroup.WithContext(context.Background())
	for i := range keys * requests {
		clients.Go(func() error { return l.wait(ctx, fmt.Sprint("customer-", i%keys)) })
	}
	if err := errors.Join(clients.Wait(), l.stop()); err != nil {
		log.Fatal(err)
	}
	log.Printf("%d loops took %v", loops, time.Since(start).Round(time.Millisecond))
	fmt.Printf("admitted %d requests for each of %d keys, %v apart\n", requests, keys, interval)
}
