//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
)

func onEachQueue(t *testing.T, test func(p *project)) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		p := newProject(t)
		p.flags = []string{"--dir", strings.Repeat("deep/", 30) + "store"} // past what a socket's path may be
		test(p)
	})
	t.Run("shared", func(t *testing.T) {
		p := newProject(t)
		p.useServer("1h")
		test(p)
	})
}

func (p *project) awaitRunning(n int) (running []entry) {
	p.eventually("running jobs", func() bool {
		running = p.list("--state running")
		return len(running) == n
	})
	return running
}

func TestASecondTerminalSeesAndFollowsARunningJob(t *testing.T) {
	onEachQueue(t, func(p *project) {
		p.write("jobs", `seq 100000; printf 'so far\033\303' ; echo note >&2; `+strings.TrimSuffix(waitsForGo, "echo ended")+`printf '\251'`, "echo second")
		run := p.aiojobs("run jobs -j 1").start()
		p.awaitWords("pids", 1)
		id := p.awaitRunning(1)[0].ID
		p.equal(p.list("--state pending")[0].Command, "echo second")

		soFar := sequence(100000) + "so far\x1b\xc3"
		p.eventually("the output so far", func() bool { return p.run("logs --raw "+id, 0) == soFar })
		p.eventually("its standard error", func() bool {
			var logged struct{ State, Stdout, Stderr string }
			p.must(json.Unmarshal([]byte(p.run("logs --json "+id, 0)), &logged))
			return logged.State == "running" && logged.Stderr == "note\n" && len(logged.Stdout) == 128<<10+2
		})

		follow := p.aiojobs("logs --follow").start()
		p.eventually("the followed output", func() bool { return strings.Contains(follow.stdout.String(), "so far") })
		p.write("go")
		run.exits(0)
		p.equal(strings.TrimPrefix(follow.exits(0).stdout.String(), sequence(100000)), `so far\x1bé`+"\nsecond\n")
	})
}

func TestASecondTerminalAddsAndCancelsJobs(t *testing.T) {
	onEachQueue(t, func(p *project) {
		p.write("jobs", "echo begun; "+waitsForGo, "echo never")
		p.write("more", "echo added")
		run := p.aiojobs("run jobs -j 1 --retries 3").start()
		p.awaitWords("pids", 1)
		first := p.list("")
		p.run("submit more", 0)
		p.run("cancel "+first[1].ID, 0, "cancelled")
		p.run("cancel "+first[0].ID, 0, "cancelled")
		p.checkGone("pids")
		p.equal(run.exits(1, "2 failed, 0 left").stdout.String(), "begun\nadded\n")

		jobs := p.list("")
		p.equal(fmt.Sprint(jobs[0].State, jobs[0].Reason, jobs[1].State, jobs[1].Reason), "failedcancelledfailedcancelled")
		p.equal(p.run("logs "+jobs[0].ID, 0), "begun\n")
		p.run("cancel "+jobs[2].ID, 2, "is done already")
		p.write("go")
		p.run("retry", 0, "put 2 jobs back")
		p.run("run jobs", 0, "2 done")
	})
}

func TestAKilledWorkersJobIsNotShownRunning(t *testing.T) {
	p := newProject(t)
	p.write("jobs", waitsForGo)
	run := p.aiojobs("run jobs").start()
	p.awaitWords("pids", 1)
	info, err := os.Stat(p.path(".aiojobs/socket"))
	p.must(err)
	p.equal(info.Mode().String(), (fs.ModeSocket | 0o600).String())

	follow := p.aiojobs("logs -f").start().awaitSaying("(running)")
	run.kill()
	follow.exits(1, "nothing is going to run it")
	p.equal(string(p.list("")[0].State), "pending")
	p.write("go")
}

func TestCommandsAtOnceShareAStoreWhoeverLeavesFirst(t *testing.T) {
	p := newProject(t)
	p.writeCounting(600)
	p.run("submit /dev/null", 0)
	var all []*process
	for _, args := range []string{"ls", "submit jobs", "submit jobs", "ls", "submit jobs --batch other", "logs", "run /dev/null"} {
		all = append(all, p.aiojobs(args).start())
	}
	for _, c := range all {
		if strings.Contains(c.exits(0).stderr.String(), "damaged") {
			t.Error("a sound store was called damaged")
		}
	}
	p.equal(fmt.Sprint(len(p.list(""))), "1200")
}
