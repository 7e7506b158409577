//go:build unix

package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// in returns p as seen from a directory inside it, with more flags.
func (p *project) in(dir string, flags ...string) *project {
	p.must(os.MkdirAll(p.path(dir), 0o755))
	return &project{T: p.T, dir: p.path(dir), flags: flags}
}

func (p *project) holds(name, words string) {
	p.Helper()
	p.equal(strings.Join(p.words(name), " "), words)
}

func (p *project) needs(program string) {
	if _, err := exec.LookPath(program); err != nil {
		p.Skip(err)
	}
}

func TestAScriptIsRefusedWholeByLineNumber(t *testing.T) {
	p := newProject(t)
	for line, want := range map[string]string{
		"#!/bin/sh": "a shebang", "cd build": "`cd` changes only", "sleep 1 &": "it ends in &", "for i in 1; do": "not a whole command",
		"gzip ./.aiojobs/format": "./.aiojobs/format belongs to the store",
	} {
		p.write("jobs", "touch ran", "", line)
		p.run("run jobs", 2, "jobs: line 3: "+want)
	}
	if entries, _ := os.ReadDir(p.dir); len(entries) != 1 {
		t.Errorf("the directory now holds %v", entries)
	}
}

func TestAJobRunsWithTheShellItWasSubmittedFor(t *testing.T) {
	p := newProject(t)
	p.needs("bash")
	p.write("jobs", "ls missing &> log", "echo {1..3}")
	p.run("submit jobs --shell bash", 0)
	p.equal(p.run("work", 1, "1 done, 1 failed"), "1 2 3\n")

	p.write("jobs", `test "$0" = bash`)
	p.run("run jobs", 1)
	p.run("run jobs --shell bash", 0, "1 done")
	p.run("run jobs --shell /nowhere/bash", 2, "--shell: ")
	p.run("run jobs --shell python3", 2, "--shell must be")
}

func TestAJobRunsWhereItWasSubmitted(t *testing.T) {
	p := newProject(t)
	a, b := p.in("old/a", "--dir", "../store"), p.in("old/b", "--dir", "../store")
	p.write("old/jobs", `echo "${PWD##*/}" >>made`)
	a.run("submit ../jobs", 0)
	b.run("run ../jobs", 2, "was submitted from", "/old/a")
	b.run("submit ../jobs --batch b", 0)

	p.must(os.Rename(p.path("old"), p.path("new")))
	p.run("work --dir new/store", 0, "2 done")
	p.holds("new/a/made", "a")
	p.holds("new/b/made", "b")

	gone := p.in("gone", "--dir", "../new/store")
	gone.run("submit ../new/jobs --fresh", 0)
	p.must(os.Remove(gone.dir))
	p.run("work --dir new/store", 1, "/gone is gone", "1 done, 1 failed")
}

func TestALineThatIsChangedBackRuns(t *testing.T) {
	p := newProject(t)
	for _, others := range [][]string{nil, {"true"}} {
		for _, mode := range []string{"on", "off", "on", "off"} {
			p.write("jobs", append(others, "echo "+mode)...)
			p.equal(p.run("run jobs", 0), mode+"\n")
		}
	}
}

func TestAgainResumesOrElseStartsAfresh(t *testing.T) {
	p := newProject(t)
	p.write("jobs", "echo a; exit 1", "echo b")
	p.equal(p.run("run jobs --again -j 1 --halt", 1, "halted", "0 done, 1 failed, 1 left"), "a\n")
	p.equal(p.run("run jobs --again -j 1", 1, "resuming"), "b\n")
	p.equal(p.run("run jobs -q", 1, "nothing is left", "--again"), "")
	p.equal(p.run("run jobs --again -j 1", 1), "a\nb\n")
}

func TestADryRunPrintsWhatIsLeftAndChangesNothing(t *testing.T) {
	p := newProject(t)
	p.write("jobs", "echo a >>ran")
	p.equal(p.run("run jobs --dry-run", 0, "1 of 1 job would run"), "echo a >>ran\n")
	p.run("ls", 2, "there is no store")
	p.run("run jobs", 0)
	p.write("jobs", "echo a >>ran", "echo b >>ran")
	p.equal(p.run("submit jobs --dry-run", 0), "echo b >>ran\n")
	p.equal(p.run("run jobs --dry-run --fresh", 0), "echo a >>ran\necho b >>ran\n")
	p.equal(p.run("work --dry-run", 0, "0 of 1 job"), "")
	p.holds("ran", "a")
}

func TestARetrysWaitSurvivesARestart(t *testing.T) {
	p := newProject(t)
	p.write("jobs", "echo a >>ran; false")
	p.aiojobs("run jobs --retries 1 --backoff 1h").start().awaitSaying("again in 1h").stops(143)
	p.write("jobs", "echo a >>ran; false", "echo b >>ran")
	c := p.aiojobs("run jobs -j 1").start().awaitSaying("more for its retry").awaitSaying("echo b")
	p.holds("ran", "a b")
	p.run("cancel "+p.list("--state retrying")[0].ID, 0)
	c.exits(1, "1 done, 1 failed, 0 left")
}

func TestLeavingOutShellChangesNoJob(t *testing.T) {
	p := newProject(t)
	p.needs("bash")
	p.write("jobs", "echo cancelled", "echo failed; false", "echo $0")
	p.run("submit jobs --shell bash", 0)
	p.run("cancel "+p.list("")[0].ID, 0)
	p.equal(p.run("run jobs --shell bash -j 1 --halt", 1), "failed\n")
	p.equal(p.run("run jobs", 1), "bash\n")
	p.equal(p.run("run jobs --shell /bin/sh", 1, "put 1 failed job back"), "failed\n")
}

func TestAFixedLineRunsInItsTurn(t *testing.T) {
	p := newProject(t)
	p.write("jobs", "echo 1; false", "echo 2", "echo 3")
	p.run("run jobs --halt -j 1", 1)
	p.write("jobs", "echo 1", "echo 3", "echo 2")
	p.equal(p.run("run jobs --dry-run", 0), "echo 1\necho 3\necho 2\n")
	p.equal(p.run("run jobs -j 1", 0), "1\n3\n2\n")
}
