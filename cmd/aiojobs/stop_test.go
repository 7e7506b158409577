//go:build unix

package main

import (
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	// stopBound is the documented time from the cancelling of the jobs to the exit.
	// A stop that waits for what it should not takes far longer than even this slack.
	stopBound = 10 * time.Second
	slack     = 10 * time.Second

	waitsForGo = "echo $$ >>pids; until test -e go; do sleep 0.02; done; echo ended"
)

// stops sends SIGTERM, and checks that the process exits within the bound.
func (c *process) stops(status int, says ...string) {
	c.Helper()
	began := time.Now()
	c.signal(syscall.SIGTERM).exits(status, says...)
	if took := time.Since(began); took > stopBound+slack {
		c.Errorf("stopping took %v", took)
	}
}

// writeCounting writes n jobs that each add their number to the file "ran".
func (p *project) writeCounting(n int) {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf("echo %d >>ran", i)
	}
	p.write("jobs", lines...)
}

// checkCounted checks that each of n jobs ran, with at most so many repeats in all.
func (p *project) checkCounted(n, repeats int) {
	p.Helper()
	ran, distinct := p.words("ran"), map[string]bool{}
	for _, number := range ran {
		distinct[number] = true
	}
	p.Logf("%d runs of %d jobs", len(ran), len(distinct))
	if len(distinct) != n || len(ran) > n+repeats {
		p.Errorf("want %d jobs, and at most %d repeats", n, repeats)
	}
}

func TestTheFirstSignalLetsRunningJobsFinish(t *testing.T) {
	p := newProject(t)
	p.write("jobs", waitsForGo, "echo second")
	c := p.aiojobs("run jobs -j 1 --grace 1h").start()
	p.awaitWords("pids", 1)
	c.signal(syscall.SIGINT).awaitSaying("stopping")
	p.write("go")
	p.equal(c.exits(130, "1 done, 0 failed, 1 left").stdout.String(), "ended\n")
	p.equal(p.run("run jobs", 0, "resuming"), "second\n")
}

func TestStoppedJobsAreHandedBackAndLeaveNoProcess(t *testing.T) {
	for name, stop := range map[string]func(p *project, start func(string) *process){
		"the grace ends": func(_ *project, start func(string) *process) { start("50ms").stops(143, "handed back") },
		"a second signal": func(_ *project, start func(string) *process) {
			start("1h").signal(syscall.SIGTERM).awaitSaying("stopping").stops(143, "handed back")
		},
		"the terminal closes": func(p *project, start func(string) *process) {
			if signal.Ignored(syscall.SIGHUP) {
				p.Skip("under nohup")
			}
			start("1h").signal(syscall.SIGHUP).exits(129)
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			child := "test -e go || { sleep 100 & echo $$ $! >>pids; wait; }"
			p.write("jobs", child, "trap '' TERM; "+child, "trap 'exit 0' TERM; "+child)
			stop(p, func(grace string) *process {
				c := p.aiojobs("run jobs -j 3 --grace " + grace).start()
				p.awaitWords("pids", 6)
				return c
			})
			p.checkGone("pids")
			for _, e := range p.list("") {
				p.equal(fmt.Sprint(e.State, " ", e.Failures), "pending 0")
			}
			p.write("go")
			p.run("run jobs", 0, "3 done")
		})
	}
}

func TestAReaderThatStallsOrLeavesCannotPreventACleanStop(t *testing.T) {
	for _, leaves := range []bool{false, true} {
		t.Run(fmt.Sprint("leaves=", leaves), func(t *testing.T) {
			p := newProject(t)
			p.write("jobs", waitsForGo, "until test -s pids; do sleep 0.02; done; seq 100000")
			r, w, err := os.Pipe()
			p.must(err)
			defer r.Close()
			c := p.aiojobs("run jobs -j 2 --grace 0s")
			c.cmd.Stdout = w
			c.start()
			w.Close()
			_, err = r.Read(make([]byte, 1))
			p.must(err)
			if leaves {
				r.Close()
				c.exits(141)
			} else {
				c.stops(143)
			}
			p.checkGone("pids")
			p.write("go")
			out := p.run("run jobs", 0, "neither printed nor stored whole")
			if !strings.Contains(out, "ended\n") || strings.Count(out, "\n") != 100001 {
				t.Errorf("got %d lines", strings.Count(out, "\n"))
			}
		})
	}
}

func TestAThousandJobsRunOnceThroughCleanStops(t *testing.T) {
	p := newProject(t)
	p.writeCounting(1000)
	for range 8 {
		next := len(p.words("ran")) + 50
		c := p.aiojobs("run jobs -j 4 --grace 1m").start()
		p.awaitWords("ran", next)
		c.stops(143)
	}
	p.run("run jobs -j 4", 0, "1000 done")
	p.checkCounted(1000, 0)
}

func TestAThousandJobsSurviveKills(t *testing.T) {
	const kills, workers = 8, 4
	p := newProject(t)
	p.writeCounting(1000)
	for range kills {
		next := len(p.words("ran")) + 50
		c := p.aiojobs(fmt.Sprint("run jobs -j ", workers)).start()
		p.awaitWords("ran", next)
		c.kill()
	}
	p.run("run jobs", 0, "1000 done")
	p.checkCounted(1000, kills*workers)
}

func TestAKilledSubmissionIsCompleted(t *testing.T) {
	const n = 10000
	p := newProject(t)
	p.writeCounting(n)
	for _, size := range []int64{1, 300_000, 900_000} {
		c := p.aiojobs("submit jobs").start()
		p.eventually("the store to grow", func() bool {
			blocks, _ := filepath.Glob(p.path(".aiojobs/jetstream/*/streams/*/msgs/*.blk"))
			info, err := os.Stat(strings.Join(blocks, ""))
			return err == nil && info.Size() >= size
		})
		c.kill()
	}
	p.run("submit jobs", 0)
	entries := p.list("")
	for i, e := range entries {
		p.equal(e.Command, fmt.Sprintf("echo %d >>ran", i))
	}
	p.equal(fmt.Sprint(len(entries)), fmt.Sprint(n))
}

// A limit on the size of files fails writes as a full disk does, and needs no mount.
func TestAStoreThatCannotGrowIsExplainedAndLosesNoJob(t *testing.T) {
	p := newProject(t)
	p.writeCounting(300)
	limited := func(args string, blocks int) {
		c := p.aiojobs(args)
		c.cmd.Args = append([]string{"sh", "-c", fmt.Sprintf(`ulimit -f %d; exec "$0" "$@"`, blocks)}, c.cmd.Args...)
		c.cmd.Path = "/bin/sh"
		c.start().exits(2, "file too large")
	}
	limited("submit jobs", 8)
	p.run("submit jobs", 0)
	blocks, _ := filepath.Glob(p.path(".aiojobs/jetstream/*/streams/*/msgs/*.blk"))
	info, err := os.Stat(blocks[0])
	p.must(err)
	limited("run jobs -j 2", int(info.Size()/512)+8)
	p.run("run jobs", 0, "300 done")
	p.checkCounted(300, 2)
}
