package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// alone is a script that notes whether an earlier run of it is still alive.
const alone = `for pid in $(cat pids 2>/dev/null); do grep -qs '^State:.[^Z]' /proc/$pid/status && echo $pid >>overlaps; done
echo $$ >>pids
until test -e go || ! test -e alone; do sleep 0.02; done`

var escapes = []string{"sh alone", "timeout 1000 sh alone", "setsid sh alone", "env -i setsid sh alone", "setsid sh alone 3<&-"}

func (p *project) startEscaping(command string) *process {
	p.write("alone", alone)
	p.write("jobs", command+"; true")
	defer p.awaitWords("pids", 1)
	return p.aiojobs("run jobs --grace 0s").start()
}

func TestNoJobRunsBesideWhatAKilledWorkerLeft(t *testing.T) {
	for i, command := range escapes {
		t.Run(command, func(t *testing.T) {
			p := newProject(t)
			p.startEscaping(command).kill()
			second := p.aiojobs("run jobs " + []string{"", "--fresh"}[i%2]).start()
			p.awaitWords("pids", 2)
			p.write("go")
			second.exits(0)
			p.holds("overlaps", "")
		})
	}
}

func TestAStopReachesProcessesThatLeftTheGroup(t *testing.T) {
	for _, command := range escapes[1:4] {
		t.Run(command, func(t *testing.T) {
			p := newProject(t)
			p.startEscaping(command).stops(143)
			p.checkGone("pids")
		})
	}
}

func TestNoJobRunsBesideADaemonOfItsEarlierAttempt(t *testing.T) {
	p := newProject(t)
	p.write("alone", "trap '' TERM", alone)
	p.write("jobs", `n=$(cat pids | wc -l); setsid sh alone >/dev/null 2>&1 & until test $(cat pids | wc -l) -gt $n; do sleep 0.02; done; test $n -gt 0`)
	p.run("run jobs --retries 1 --backoff 1ms", 0)
	p.run("run jobs --fresh", 0)
	p.write("go")
	p.equal(fmt.Sprint(len(p.words("pids"))), "3")
	p.holds("overlaps", "")
}

func TestFreshWaitsForTheRunningCopy(t *testing.T) {
	p := newProject(t)
	p.useServer("1h")
	p.write("alone", alone)
	p.write("jobs", "sh alone", "echo x >>after")
	first := p.aiojobs("run jobs -j 2").start()
	p.awaitWords("pids", 1)
	p.awaitWords("after", 1)
	second := p.aiojobs("run jobs -j 1 --fresh").start()
	p.awaitWords("after", 2) // so the first line has been offered, and passed over
	p.write("go")
	first.exits(0)
	second.exits(0, "2 done")
	p.equal(fmt.Sprint(len(p.words("pids"))), "2")
	p.holds("overlaps", "")
}

func TestJobsGetTheDescriptorsThatAiojobsWasGiven(t *testing.T) {
	p := newProject(t)
	p.write("jobs", "echo three >&3")
	log, err := os.Create(p.path("log"))
	p.must(err)
	defer log.Close()
	c := p.aiojobs("run jobs")
	c.cmd.ExtraFiles = []*os.File{log}
	c.start().exits(0)
	p.holds("log", "three")
}

func (p *project) pids() (pids []int) {
	for _, word := range p.words("pids") {
		pid, err := strconv.Atoi(word)
		p.must(err)
		pids = append(pids, pid)
	}
	return pids
}

func TestAJobKilledByTheSameShutdownIsHandedBack(t *testing.T) {
	p := newProject(t)
	p.write("jobs", waitsForGo, "trap 'exit 143' TERM; "+waitsForGo, "trap 'exit 1' TERM; "+waitsForGo)
	c := p.aiojobs("run jobs -j 3 --grace 1h").start()
	p.awaitWords("pids", 3)
	c.signal(syscall.SIGTERM).awaitSaying("stopping")
	for _, pid := range p.pids() {
		p.must(syscall.Kill(-pid, syscall.SIGTERM))
	}
	c.exits(143, "0 done, 0 failed, 3 left")

	// The jobs may be signalled first; but a signal to a job alone is its failure.
	p.write("jobs", `trap "kill $PPID; exit 143" TERM; kill $$; sleep 9`)
	p.run("run jobs", 143, "0 failed, 1 left")
	p.write("jobs", "kill $$")
	p.run("run jobs", 1, "signal: terminated")
}

func TestCtrlZStopsTheJobsToo(t *testing.T) {
	p := newProject(t)
	p.write("alone", "echo $$ >>pids; exec sleep 100")
	p.write("jobs", "sh alone", "setsid sh alone; true")
	c := p.aiojobs("run jobs -j 2 --grace 0s").start()
	p.awaitWords("pids", 2)
	stopped := func(want int) func() bool {
		return func() bool {
			n := 0
			for _, pid := range append(p.pids(), c.cmd.Process.Pid) {
				if status, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/status")); strings.Contains(string(status), "State:\tT") {
					n++
				}
			}
			return n == want
		}
	}
	c.signal(syscall.SIGTSTP).eventually("all to stop", stopped(3))
	c.signal(syscall.SIGCONT).eventually("all to go on", stopped(0))
	c.stops(143)
	p.checkGone("pids")
}

func TestNoJobRunsBesideWhatAKilledWorkerLeftAfterAMoveOrAnEdit(t *testing.T) {
	for _, change := range []string{"move", "edit", "edit --fresh"} {
		t.Run(change, func(t *testing.T) {
			top := newProject(t)
			p := top.in("old")
			p.startEscaping("sh alone").kill()
			flags, edit := strings.CutPrefix(change, "edit")
			if edit {
				p.write("jobs", "sh alone edited")
			} else {
				p.must(os.Rename(p.dir, top.path("new")))
				p, flags = top.in("new"), ""
			}
			second := p.aiojobs("run jobs" + flags).start()
			p.awaitWords("pids", 2)
			p.write("go")
			second.exits(0)
			p.holds("overlaps", "")
		})
	}
}

func TestARenamedFileStopsWhatAKilledWorkerLeftOfItsCommands(t *testing.T) {
	for _, command := range []string{"run", "submit"} {
		t.Run(command, func(t *testing.T) {
			p := newProject(t)
			p.startEscaping("setsid sh alone").kill()
			p.write("other", "true")
			p.run(command+" other", 0)
			p.in("elsewhere", "--dir", "../.aiojobs").run("submit ../jobs --batch elsewhere", 0)
			if len(p.alive("pids")) == 0 {
				t.Fatal("another command, or the same in another directory, stopped it")
			}

			p.must(os.Rename(p.path("jobs"), p.path("renamed")))
			second := p.aiojobs(command + " renamed").start()
			if command == "run" {
				p.awaitWords("pids", 2)
				p.holds("overlaps", "")
				p.write("go")
			}
			second.exits(0)
			p.checkGone("pids")
		})
	}
}

func TestCancelStopsWhatAKilledWorkerLeft(t *testing.T) {
	onEachQueue(t, func(p *project) {
		p.startEscaping("setsid sh alone").kill()
		p.run("cancel "+p.list("")[0].ID, 0)
		p.checkGone("pids")
	})
}

func TestCancelStopsAnAttemptFromBeforeFresh(t *testing.T) {
	onEachQueue(t, func(p *project) {
		run := p.startEscaping("sh alone")
		p.run("submit jobs --fresh", 0)
		p.run("cancel "+p.awaitRunning(1)[0].ID, 0)
		p.checkGone("pids")
		run.exits(1, "1 failed")
	})
}

func TestAnEditedLineIsStoppedBeforeItsReplacementRuns(t *testing.T) {
	p := newProject(t)
	p.write("alone", alone)
	p.write("jobs", "sh alone")
	run := p.aiojobs("run jobs -j 2 --halt").start()
	p.awaitWords("pids", 1)
	p.write("jobs", "sh alone edited")
	p.run("submit jobs", 0, "withdrew 1")
	p.awaitWords("pids", 2)
	p.write("go")
	run.exits(0, "[withdrawn]", "1 done, 0 failed")
	p.holds("overlaps", "")
}
