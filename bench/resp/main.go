// Resp times examples/resp with redis-benchmark, beside redcon and Redis, and prints
// a Markdown table. Run it in a checkout. Without redis-server, Redis is skipped.
//
//	go run ./bench/resp
package main

import (
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A workload has redis-benchmark's defaults: 50 connections, one key, 3 bytes.
type workload struct {
	command            string
	pipeline, requests int
}

var workloads = []workload{{"SET", 1, 40_000}, {"GET", 1, 40_000}, {"SET", 16, 400_000}, {"GET", 16, 400_000}}

var (
	rounds = flag.Int("rounds", 7, "rounds, of which the best counts")
	limit  = flag.Duration("limit", 80*time.Second, "begin no round that would end later than this")
	serve  = flag.String("redcon", "", "be the redcon server, on this `address`")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *serve != "" {
		log.Fatal(serveRedcon(*serve))
	}
	if err := compare(); err != nil {
		log.Fatal("resp: ", err)
	}
}

// A result has the best of each figure.
type result struct {
	rate float64 // requests a second
	cpu  float64 // the server's microseconds for each, user and system
}

type cell struct {
	workload
	server string
}

func compare() error {
	start := time.Now()
	if *rounds < 1 {
		return errors.New("-rounds must be positive")
	}
	if _, err := exec.LookPath("redis-benchmark"); err != nil {
		return fmt.Errorf("%w; Debian has it in redis-tools", err)
	}
	dir, err := os.MkdirTemp("", "aio-resp")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	servers, err := findServers(dir)
	if err != nil {
		return err
	}
	best, done := map[cell]result{}, 0
	for last := time.Duration(0); done == 0 || done < *rounds && time.Since(start)+last < *limit; done++ {
		began := time.Now()
		for _, w := range workloads {
			for _, s := range servers {
				r, err := measure(s, w)
				if err != nil {
					return fmt.Errorf("%s on %s: %w", w.command, s.name, err)
				}
				if old, ok := best[cell{w, s.name}]; ok {
					r = result{max(r.rate, old.rate), min(r.cpu, old.cpu)}
				}
				best[cell{w, s.name}] = r
			}
		}
		last = time.Since(began)
	}
	printTable(servers, best)
	fmt.Printf("\nThe best of %d rounds.\n", done)
	return nil
}

// measure runs w on a new process of s.
func measure(s server, w workload) (result, error) {
	process, port, err := s.start()
	if err != nil {
		return result{}, err
	}
	var rate float64
	if _, err = benchmark(port, workload{"SET", 1, 100}); err == nil { // so that GET finds its key
		rate, err = benchmark(port, w)
	}
	cpu := stop(process)
	return result{rate, cpu.Seconds() * 1e6 / float64(w.requests)}, err
}

// benchmark returns the requests a second. redis-benchmark counts the replies, and
// fails on one that is an error.
func benchmark(port string, w workload) (float64, error) {
	cmd := exec.Command("redis-benchmark", "-h", host, "-p", port, "--csv",
		"-t", w.command, "-P", strconv.Itoa(w.pipeline), "-n", strconv.Itoa(w.requests))
	var complaints strings.Builder
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		return 0, fmt.Errorf("redis-benchmark: %w: %s", err, &complaints)
	}
	for line := range strings.Lines(string(out)) {
		if row, _ := csv.NewReader(strings.NewReader(line)).Read(); len(row) > 1 && row[0] == w.command {
			return strconv.ParseFloat(row[1], 64)
		}
	}
	return 0, fmt.Errorf("redis-benchmark printed no rate: %q", out)
}

func printTable(servers []server, best map[cell]result) {
	servers = slices.CompactFunc(slices.Clone(servers), func(a, b server) bool { return a.name == b.name })
	fmt.Println("| workload | server | requests/s | aio's speed, × | target | server CPU per request, µs | aio's thrift, × |")
	fmt.Println("| --- | --- | --: | --: | --: | --: | --: |")
	for _, w := range workloads {
		own := best[cell{w, servers[0].name}]
		fmt.Printf("| `%s -P %d` | %s | %.0f | | | %.2f | |\n", w.command, w.pipeline, servers[0].name, own.rate, own.cpu)
		for _, s := range servers[1:] {
			r := best[cell{w, s.name}]
			fmt.Printf("| | %s | %.0f | **%.2f** | %v | %.2f | %.2f |\n", s.name, r.rate, own.rate/r.rate, s.target, r.cpu, r.cpu/own.cpu)
		}
	}
}
