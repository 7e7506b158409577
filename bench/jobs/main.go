// Jobs times aiojobs beside xargs and GNU parallel on short shell commands, and prints
// a Markdown table. From the module's root:
//
//	go run ./bench/jobs
//
// Every job prints its number, and each run's output is checked. A time covers the
// whole command: for aiojobs that includes making a new store, and syncing each job
// and each result to disk.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	workers = flag.Int("workers", runtime.GOMAXPROCS(0), "jobs at once")
	sizes   = flag.String("jobs", "1000,10000", "numbers of jobs")
	parent  = flag.String("dir", ".", "where to put the scratch directory; a tmpfs would flatter aiojobs")
)

// A runner reads jobs from standard input, in an empty directory.
type runner struct {
	name string
	args []string
}

func main() {
	flag.Parse()
	if err := compare(); err != nil {
		log.Fatal(err)
	}
}

func compare() error {
	scratch, err := os.MkdirTemp(*parent, ".bench-jobs-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	aiojobs, err := filepath.Abs(filepath.Join(scratch, "aiojobs"))
	if err != nil {
		return err
	}
	if out, err := exec.Command("go", "build", "-o", aiojobs, "github.com/aio-go/aio/cmd/aiojobs").CombinedOutput(); err != nil {
		return fmt.Errorf("building aiojobs: %w: %s", err, out)
	}
	n := strconv.Itoa(*workers)
	runners := []runner{
		{"aiojobs", []string{aiojobs, "run", "-", "--workers", n}},
		{"GNU parallel", []string{"parallel", "--joblog", "joblog", "--jobs", n}},
		{"xargs", []string{"xargs", "-P", n, "-d", `\n`, "-n", "1", "/bin/sh", "-c"}},
	}

	fmt.Printf("Jobs per second, %s at once:\n\n", n)
	fmt.Println("| jobs | best of | aiojobs | `parallel --joblog` | `xargs -P` | × parallel | × xargs |")
	fmt.Println("| ---: | ---: | ---: | ---: | ---: | ---: | ---: |")
	for size := range strings.SplitSeq(*sizes, ",") {
		jobs, err := strconv.Atoi(size)
		if err != nil || jobs < 1 {
			return fmt.Errorf("-jobs: %q is not a number of jobs", size)
		}
		rounds := min(max(3000/jobs, 1), 5)
		best := make([]float64, len(runners))
		for range rounds {
			for i, r := range runners {
				took, err := r.time(scratch, jobs)
				if err != nil {
					return fmt.Errorf("%s: %w", r.name, err)
				}
				best[i] = max(best[i], float64(jobs)/took.Seconds())
			}
		}
		fmt.Printf("| %d | %d | %.0f | %.0f | %.0f | %.1f | %.2f |\n", jobs, rounds, best[0], best[1], best[2], best[0]/best[1], best[0]/best[2])
	}
	return nil
}

func (r runner) time(scratch string, jobs int) (time.Duration, error) {
	dir, err := os.MkdirTemp(scratch, "")
	if err != nil {
		return 0, err
	}
	var input, stdout, stderr bytes.Buffer
	want := make([]string, jobs)
	for i := range want {
		want[i] = strconv.Itoa(i)
		fmt.Fprintln(&input, "echo", i)
	}
	cmd := exec.Command(r.args[0], r.args[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, &input, &stdout, &stderr
	cmd.Env = append(os.Environ(), "PARALLEL_SHELL=/bin/sh") // the others' shell, and faster than bash

	began := time.Now()
	if err := cmd.Run(); err != nil {
		return 0, fmt.Errorf("%w: %s", err, &stderr)
	}
	took := time.Since(began)

	got := strings.Fields(stdout.String())
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		return 0, fmt.Errorf("did not run each of %d jobs once: %d lines came out", jobs, len(got))
	}
	return took, nil
}
