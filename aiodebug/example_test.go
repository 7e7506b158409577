package aiodebug_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiodebug"
	"github.com/aio-go/aio/aiosync"
)

func ExampleMonitor() {
	var monitor aiodebug.Monitor // also an http.Handler
	loop := aio.Start(context.Background(), monitor.Option())
	defer loop.Stop() //nolint:errcheck // nothing in it fails

	_, _ = aio.Do(context.Background(), loop, func(co *aio.Co) (struct{}, error) {
		co.Go(func(co *aio.Co) error {
			_, err := aiosync.NewQueue[int](1).Get(co)
			return err
		}).Named("worker")
		return struct{}{}, nil
	})

	var dump strings.Builder
	_ = monitor.Dump(&dump)
	for line := range strings.Lines(dump.String()) {
		if strings.Contains(line, `"worker"`) { // its stack follows
			fmt.Print(line)
		}
	}
	// Output: - "worker" waits for Queue.Get
}

func ExampleWatchdog() {
	reported := make(chan struct{})
	logger := slog.New(slog.NewTextHandler(os.Stdout, &slog.HandlerOptions{
		ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if a.Key != "task" {
				return slog.Attr{} // the time and the stack differ from run to run
			}
			close(reported)
			return a
		},
	}))
	_ = aio.Run(context.Background(), func(*aio.Co) error {
		<-reported //aiovet:ignore blocking every task is the mistake on show
		return nil
	}, aiodebug.Watchdog(10*time.Millisecond), aio.WithLogger(logger))
	// Output: task=main
}

func ExampleTimeline() {
	timeline := aiodebug.NewTimeline(10_000)
	_ = aio.Run(context.Background(), func(co *aio.Co) error {
		return co.Timeout(time.Millisecond, func() error { co.Sleep(time.Hour); return nil })
	}, timeline.Option())

	var out strings.Builder
	var trace struct{ TraceEvents []struct{ Name, Ph string } }
	_ = timeline.WriteJSON(&out) // or WriteHTML
	if err := json.Unmarshal([]byte(out.String()), &trace); err != nil {
		log.Fatal(err)
	}
	for _, e := range trace.TraceEvents {
		if e.Ph == "B" || e.Ph == "i" {
			fmt.Println(e.Name)
		}
	}
	// Output:
	// not started
	// running
	// Sleep
	// timeout
	// running
	// thrown
	// failed
}
