//go:build linux

// Echo times an aionet server beside bare epoll, Go's net and uvloop, and prints
// a Markdown table. docs/streams.md has the method.
//
//	go run ./bench/echo -python /path/to/python
package main

import (
	"flag"
	"fmt"
	"log"
	"os/exec"
	"regexp"
	"runtime"
	"time"
)

// A workload is one row of the table.
type workload struct {
	name  string
	conns int
	size  int  // of what a client sends before it waits for the answer
	lines int  // if not zero, that is so many lines, and the server answers the last
	churn bool // each exchange is on a new connection
}

var workloads = []workload{
	{name: "64 connections, 1 KiB", conns: 64, size: 1 << 10},
	{name: "1 connection, 1 KiB", conns: 1, size: 1 << 10},
	{name: "1,000 connections, 1 KiB", conns: 1000, size: 1 << 10},
	{name: "64 connections, 64 B", conns: 64, size: 64},
	{name: "64 connections, 64 KiB", conns: 64, size: 64 << 10},
	{name: "64 connections, 16 lines of 64 B", conns: 64, size: 1 << 10, lines: 16},
	{name: "64 at a time, a new connection for each 64 B", conns: 64, size: 64, churn: true},
}

func main() {
	log.SetFlags(0)
	python := flag.String("python", "python3", "an interpreter with uvloop; skipped if there is none")
	rounds := flag.Int("rounds", 7, "rounds of each workload, of which the best counts")
	length := flag.Duration("time", 350*time.Millisecond, "the length of a round")
	only := flag.String("run", "", "run only the workloads that match this regular expression")
	serve := flag.String("serve", "", "be the server, aio, epoll or net, that the benchmark starts")
	lines := flag.Bool("lines", false, "with -serve, read lines")
	size := flag.Int("size", 1<<10, "with -serve, the size of a message")
	flag.Parse()
	if *serve != "" {
		log.Fatal(runServer(*serve, *size, *lines))
	}
	pattern, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	if *rounds < 1 || *length <= 0 {
		log.Fatal("-rounds and -time must be positive")
	}
	names := []string{"aio", "epoll", "net", "uvloop"}
	if err := exec.Command(*python, "-c", "import uvloop").Run(); err != nil {
		log.Printf("skipping uvloop: %s cannot import it: %v", *python, err)
		names = names[:3]
	}

	runtime.LockOSThread()
	serverCore, clientCore, err := twoCores()
	if err != nil {
		log.Fatal(err)
	}
	b := bench{names, *python, *rounds, *length, serverCore, clientCore}
	fmt.Println("| workload | server | exchanges/s | aio's speed, × | server CPU per exchange, µs | aio's thrift, × | p99, µs |")
	fmt.Println("| --- | --- | --: | --: | --: | --: | --: |")
	for _, w := range workloads {
		if !pattern.MatchString(w.name) {
			continue
		}
		results, err := b.run(w)
		if err != nil {
			log.Fatalf("%s: %v", w.name, err)
		}
		printRows(w.name, names, results)
	}
}

func printRows(workload string, names []string, results []result) {
	aio := results[0]
	for i, r := range results {
		var speed, thrift string
		if i > 0 {
			workload = ""
			speed, thrift = fmt.Sprintf("%.2f", aio.rate/r.rate), fmt.Sprintf("%.2f", r.cpu/aio.cpu)
		}
		fmt.Printf("| %s | %s | %.0f | %s | %.2f | %s | %d |\n",
			workload, names[i], r.rate, speed, r.cpu, thrift, r.p99.Microseconds())
	}
}
