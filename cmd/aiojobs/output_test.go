//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
)

func sequence(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintln(&b, i+1)
	}
	return b.String()
}

func TestOutputThatCannotBeWrittenComesWithTheNextRun(t *testing.T) {
	for lines, runs := range map[int]string{10: "x", 200000: "x x"} {
		t.Run(fmt.Sprint(lines), func(t *testing.T) {
			p := newProject(t)
			full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
			if err != nil {
				t.Skip(err)
			}
			defer full.Close()
			p.write("jobs", fmt.Sprint("echo x >>ran; seq ", lines))
			c := p.aiojobs("run jobs")
			c.cmd.Stdout = full
			c.start().exits(2, "no space left", "no output is lost")
			p.run("run jobs --dry-run", 0, fmt.Sprint(len(runs)/2, " of 1 job"))
			p.equal(p.run("run jobs", 0), sequence(lines))
			p.equal(p.run("run jobs", 0), "")
			p.holds("ran", runs)

			// Owed output does not cost --again its run.
			c = p.aiojobs("run jobs --again")
			c.cmd.Stdout = full
			c.start().exits(2)
			p.run("run jobs --again --dry-run", 0, "1 of 1 job")
			p.equal(p.run("run jobs --again", 0), strings.Repeat(sequence(lines), 2-len(runs)/2))
			p.holds("ran", runs+" x x")
		})
	}
}

func TestKeepOrderPrintsInTheOrderOfTheLines(t *testing.T) {
	p := newProject(t)
	p.write("jobs", "until test -e last; do sleep 0.02; done; echo first; test $AIOJOBS_FAILURES = 1", "seq 200000", "true", "echo failed; false", "echo last | tee last")
	p.equal(p.run("run jobs -k -j 2 --retries 1 --backoff 10ms", 1), "first\n"+sequence(200000)+"failed\nlast\n")
	p.equal(p.run("run jobs -k", 1), "")
}

func TestKeepOrderLosesNothingToAKill(t *testing.T) {
	p := newProject(t)
	p.write("jobs", "echo a", waitsForGo, "echo b | tee -a ran", "echo c | tee -a ran")
	c := p.aiojobs("run jobs --keep-order -j 2").start().awaitSaying("echo c").awaitSaying("echo a")
	c.kill()
	p.write("go")
	p.equal(c.stdout.String()+p.run("run jobs --keep-order", 0), "a\nended\nb\nc\n")
	p.holds("ran", "b c")
}

func TestHaltLetsRunningJobsFinishAndStartsNoMore(t *testing.T) {
	p := newProject(t)
	p.write("jobs", waitsForGo, "until test -s pids; do sleep 0.02; done; false", "echo later")
	c := p.aiojobs("run jobs --halt -j 2").start().awaitSaying("failed ")
	p.write("go")
	p.equal(c.exits(1, "halted", "1 done, 1 failed, 1 left").stdout.String(), "ended\n")
}

func TestAStalledReaderOfLogsHoldsUpNoRun(t *testing.T) {
	p := newProject(t)
	p.write("jobs", "seq 20000", "echo last")
	p.run("run jobs -j 1", 0)
	r, w, err := os.Pipe()
	p.must(err)
	defer r.Close()
	logs := p.aiojobs("logs")
	logs.cmd.Stdout = w
	logs.start().awaitSaying("seq 20000")
	p.must(w.Close())
	p.write("more", "true")
	p.run("run more", 0)
	text, err := io.ReadAll(r)
	p.must(err)
	logs.exits(0)
	p.equal(string(text), sequence(20000)+"last\n")
}
