// Timeline cancels a worker in the middle of a job, and writes what happened as a
// page for a browser:
//
//	go run ./examples/timeline > timeline.html
//
// With -json it writes a trace for Perfetto or chrome://tracing instead.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiodebug"
)

func main() {
	asJSON := flag.Bool("json", false, "write Chrome trace JSON")
	flag.Parse()

	timeline := aiodebug.NewTimeline(10_000)
	if err := aio.Run(context.Background(), supervise, timeline.Option()); err != nil {
		log.Fatal(err)
	}
	write := timeline.WriteHTML
	if *asJSON {
		write = timeline.WriteJSON
	}
	if err := write(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func supervise(co *aio.Co) error {
	worker := co.Go(work).Named("worker")
	co.Sleep(30 * time.Millisecond)
	worker.CancelCause(errors.New("deploy"))
	if _, err := worker.Await(co); !errors.Is(err, aio.ErrCancelled) {
		return err
	}
	return nil
}

func work(co *aio.Co) error {
	return co.Group(func(g *aio.Group) error {
		g.Go(job).Named("job")
		g.Background(heartbeat).Named("heartbeat")
		return nil
	})
}

// job is cut short, and takes 20 ms to hand its work back.
func job(co *aio.Co) error {
	run := func() error { co.Sleep(time.Minute); return nil }
	handBack := func(error) error { co.Sleep(20 * time.Millisecond); return nil }
	return co.Finally(run, time.Second, handBack)
}

func heartbeat(co *aio.Co) error {
	for {
		co.Sleep(time.Second)
	}
}
