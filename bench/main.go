// Command bench times aio beside goroutines with context, asyncio, uvloop and Tokio,
// and prints a Markdown table. docs/performance.md describes the method.
//
//	go run ./bench                 the nine headline workloads
//	go run ./bench -set programs   whole programs, beside goroutines
//	go run ./bench -set wide       every other call, beside goroutines
//	go run ./bench -set scale      time and memory as the size grows
//	go run ./bench -set floor      the least that Go allows, in aio's place
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime/pprof"
	"slices"
	"strconv"
)

var (
	set     = flag.String("set", "headline", "the workloads to run: headline, programs, wide, scale or floor")
	only    = flag.String("run", "", "run only the workloads that match this `regexp`")
	rounds  = flag.Int("rounds", 7, "measurements of each side, of which the best counts")
	python  = flag.String("python", "python3", "the Python `interpreter`, with uvloop if possible; empty to skip it")
	tokio   = flag.Bool("tokio", true, "build and run the Tokio peer, if cargo can do so offline")
	chart   = flag.String("chart", "", "also write the ratios to this SVG `file`")
	side    = flag.String("side", "", "measure one `side`, aio or goroutines, of the arguments WORKLOAD OPS in this process")
	profile = flag.String("cpuprofile", "", "with -side, write a CPU profile to this `file`")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	run := compare
	if *side != "" {
		run = measureHere
	}
	if err := run(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func compare() error {
	pattern, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	all, ok := map[string][]workload{"headline": headline, "programs": programs, "wide": wide, "scale": scale, "floor": floor}[*set]
	if !ok {
		return fmt.Errorf("there is no set %q", *set)
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(w workload) bool { return !pattern.MatchString(w.name) })
	if len(chosen) == 0 || *rounds < 1 {
		return errors.New("-run and -rounds leave nothing to measure")
	}
	if *set == "scale" {
		return printScale(chosen)
	}
	peers := goPeers()
	if *set == "floor" {
		peers[0].column = "bare"
	}
	if *set == "headline" {
		dir, err := os.MkdirTemp("", "aio-bench")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		peers = append(peers, foreignPeers(dir)...)
	}
	return printComparison(chosen, peers)
}

// measureHere prints what every peer prints: the operations done and the
// nanoseconds taken. It adds the allocations, and any memory and latency that it measured.
func measureHere() error {
	all := slices.Concat(headline, programs, wide, scale, floor)
	i := slices.IndexFunc(all, func(w workload) bool { return w.name == flag.Arg(0) })
	ops, err := strconv.Atoi(flag.Arg(1))
	if i < 0 || err != nil {
		return errors.New("-side needs a workload's name and a number of operations")
	}
	if *profile != "" {
		f, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer f.Close()
		if err := pprof.StartCPUProfile(f); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	before := allocations()
	m, err := all[i].measure(*side, ops)
	fmt.Println(m.done, m.elapsed.Nanoseconds(), allocations()-before, m.bytes, m.p99().Nanoseconds())
	return err
}
