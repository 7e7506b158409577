// Supervisor starts services in order, restarts one that fails after a growing pause,
// and stops them in reverse order, so that none outlives what it relies on.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/aio-go/aio"
)

// standIn is a service that takes a moment to start and to stop, and crashes that many times.
func standIn(name string, crashes int) service {
	return service{name, func(co *aio.Co, ready func()) error {
		co.Sleep(10 * time.Millisecond)
		fmt.Println(name, "is up")
		ready()
		return co.Finally(func() error {
			if crashes--; crashes >= 0 {
				co.Sleep(100 * time.Millisecond)
				return errors.New("crashed")
			}
			_, err := aio.NewFuture[struct{}](co).Await(co) // until cancelled
			return err
		}, time.Second, func(error) error {
			co.Sleep(10 * time.Millisecond)
			fmt.Println(name, "is down")
			return nil
		})
	}}
}

// serve runs until ctx ends, which is not an error.
func serve(ctx context.Context) error {
	s := supervisor{
		startWithin: 10 * time.Second, stopWithin: 5 * time.Second,
		pause: 100 * time.Millisecond, maxPause: 10 * time.Second,
		restarts: 5, steady: time.Minute,
		logf: func(format string, args ...any) { fmt.Printf(format+"\n", args...) },
	}
	err := aio.Run(ctx, func(co *aio.Co) error {
		return s.run(co, standIn("database", 0), standIn("cache", 2), standIn("web", 0))
	})
	if aio.IsOnly(err, aio.ErrCancelled) {
		return nil
	}
	return err
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process
	fmt.Println("press Ctrl-C to stop")
	if err := serve(ctx); err != nil {
		log.Fatal(err)
	}
}
