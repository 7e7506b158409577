package aiodebug_test

import (
	"context"
	"flag"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiodebug"
)

var tools = []struct {
	name    string
	options func() []aio.Option
}{
	{"off", func() []aio.Option { return nil }},
	{"WithDebug", func() []aio.Option { return []aio.Option{aio.WithDebug()} }},
	{"Watchdog", func() []aio.Option { return []aio.Option{aiodebug.Watchdog(time.Minute)} }},
	{"Monitor", func() []aio.Option { return []aio.Option{new(aiodebug.Monitor).Option()} }},
	{"Timeline", func() []aio.Option { return []aio.Option{aiodebug.NewTimeline(100_000).Option()} }},
}

var workloads = []struct {
	name string
	run  func(co *aio.Co, n int)
}{
	{"switch", func(co *aio.Co, n int) {
		yield := func(co *aio.Co) error {
			for range n / 2 {
				co.Yield()
			}
			return nil
		}
		aio.Wait(co, aio.AllDone, co.Go(yield), co.Go(yield))
	}},
	{"spawn and await", func(co *aio.Co, n int) {
		for range n {
			_, _ = co.Go(func(*aio.Co) error { return nil }).Await(co)
		}
	}},
	{"spawn and cancel", func(co *aio.Co, n int) {
		for range n {
			task := co.Go(idle)
			co.Yield()
			_ = co.CancelAndWait(task)
		}
	}},
}

func measure(run func(*aio.Co, int), n int, options []aio.Option) time.Duration {
	start := time.Now()
	if err := aio.Run(context.Background(), func(co *aio.Co) error { run(co, n); return nil }, options...); err != nil {
		panic(err)
	}
	return time.Since(start)
}

func BenchmarkCost(b *testing.B) {
	for _, w := range workloads {
		for _, tool := range tools {
			b.Run(w.name+"/"+tool.name, func(b *testing.B) {
				b.ReportAllocs()
				measure(w.run, b.N, tool.options())
			})
		}
	}
}

var table = flag.Bool("table", false, "print the cost of each tool as Markdown, and run no test")

func TestMain(m *testing.M) {
	if flag.Parse(); !*table {
		m.Run()
		return
	}
	const rounds, n = 9, 100_000
	header, rule := "| ns for one |", "| --- |"
	for _, tool := range tools {
		header, rule = header+" "+tool.name+" |", rule+" ---: |"
	}
	fmt.Printf("%s\n%s\n", header, rule)
	for _, w := range workloads {
		fmt.Printf("| %s |", w.name)
		for _, tool := range tools {
			best := time.Duration(math.MaxInt64)
			for range rounds {
				best = min(best, measure(w.run, n, tool.options()))
			}
			fmt.Printf(" %d |", best.Nanoseconds()/n)
		}
		fmt.Println()
	}
}
