//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (p *project) list(args string) (entries []entry) {
	p.Helper()
	for line := range strings.Lines(p.run("ls --json "+args, 0)) {
		var e entry
		p.must(json.Unmarshal([]byte(line), &e))
		entries = append(entries, e)
	}
	return entries
}

func TestTheExampleRunsOnceAndThenAfresh(t *testing.T) {
	p := newProject(t)
	text, err := os.ReadFile(filepath.Join("..", "..", "examples", "jobs.txt"))
	p.must(err)
	p.write("jobs.txt", string(text))
	if out := p.run("run jobs.txt -j 8", 0, "8 done, 0 failed, 0 left"); strings.Count(out, "sent a reminder\n") != 2 {
		t.Errorf("got %q", out)
	}
	p.equal(p.run("run ./jobs.txt", 0, "nothing is left", "--fresh"), "")
	if out := p.run("run jobs.txt -j 8 --fresh", 0); strings.Count(out, "\n") != 8 {
		t.Errorf("got %q", out)
	}
}

func TestAnEditedFileRunsOnlyItsNewLines(t *testing.T) {
	p := newProject(t)
	p.write("jobs", "echo a", "ehco b", "echo gone", "echo c")
	p.equal(p.run("run jobs -j 1", 1, "3 done, 1 failed"), "a\ngone\nc\n")
	p.write("jobs", "echo a", "ehco b", "echo c", "echo never")
	p.run("submit jobs", 0, "1 job submitted, 3 there already")
	p.write("jobs", "# moved", "echo c", "echo b", "echo a", "echo a")
	p.equal(p.run("run jobs -j 1", 0, "withdrew 2 unfinished jobs", "4 done, 0 failed"), "b\na\n")
	p.equal(p.run("work", 0, "nothing is left"), "")
}

func TestFilesShareAStoreAndNothingElse(t *testing.T) {
	p := newProject(t)
	p.write("a/jobs", "echo same", "false")
	p.write("b/jobs", "echo same")
	p.write("c d.*>", "echo waiting")
	p.run("run a/jobs", 1)
	p.command("aiojobs", "submit", "c d.*>").start().exits(0)
	p.equal(p.run("run b/jobs", 0, "1 done, 0 failed"), "same\n")
	p.equal(p.run("run b/jobs --fresh", 0), "same\n")
	p.equal(p.run("work", 1, "3 done, 1 failed"), "waiting\n")
}

func TestAProjectCanMoveWithItsStore(t *testing.T) {
	p := newProject(t)
	p.write("old/jobs", "echo once")
	p.equal(p.run("run old/jobs --dir old/.aiojobs", 0), "once\n")
	p.must(os.Rename(p.path("old"), p.path("new")))
	p.dir = p.path("new")
	p.equal(p.run("run "+p.path("jobs"), 0, "nothing is left"), "")
}

func TestStandardInputIsKnownByItsCommands(t *testing.T) {
	p := newProject(t)
	pipe := func(args, input string) string {
		c := p.aiojobs(args)
		c.cmd.Stdin = strings.NewReader(input)
		return c.start().exits(0).stdout.String()
	}
	pipe("submit -", "echo first")
	p.equal(pipe("run -", "echo second; cat"), "second\n")
	p.equal(pipe("run /dev/stdin", "\ufeffecho second; cat\r\n\r\n"), "")
	p.equal(pipe("run -", "# no jobs"), "")
	p.equal(p.run("work", 0), "first\n")
}

func TestFailuresAreRetriedKeptAndPutBack(t *testing.T) {
	p := newProject(t)
	p.write("jobs", `echo try $AIOJOBS_FAILURES; test $AIOJOBS_FAILURES = 2`, `echo why >&2; test -e fixed || exit 7`)
	p.equal(p.run("run jobs --retries 2 --backoff 10ms", 1, "again in 20ms", "why\n", "aiojobs retry"), "try 2\n")
	p.run("run jobs", 1, "nothing is left", "1 done, 1 failed")
	failed := p.list("--state failed")
	if len(failed) != 1 || failed[0].Failures != 3 || *failed[0].ExitCode != 7 {
		t.Fatalf("got %+v", failed)
	}
	p.run("logs "+failed[0].ID[:6], 0, "why\n")

	p.write("fixed")
	p.run("retry", 0, "put 1 job back")
	p.run("retry "+failed[0].ID, 2, "in the queue already")
	p.equal(p.run("run jobs", 0, "2 done"), "")
	p.run("retry "+failed[0].ID+" "+failed[0].ID[:8], 0, "put 1 job back")
	p.run("work", 0, "why\n")
}

func TestATimeoutFailsTheJobAndEndsItsProcesses(t *testing.T) {
	p := newProject(t)
	p.write("jobs", `trap 'exit 0' TERM; echo so far; sleep 100 & echo $! >pids; wait`, `kill -9 $$`)
	p.equal(p.run("run jobs --timeout 2s", 1, "timed out after 2s", "signal: killed", "2 failed"), "so far\n")
	p.checkGone("pids")
}

func TestOutputIsPrintedWholeAndStoredUpToALimit(t *testing.T) {
	p := newProject(t)
	p.write("jobs", "seq 1 300000; seq 1 100000 >&2")
	var want strings.Builder
	for i := range 300000 {
		fmt.Fprintln(&want, i+1)
	}
	dropped := want.Len() - 128<<10
	p.equal(p.run("run jobs", 0, "1\n2\n3\n"), want.String())
	p.equal(p.run("logs", 0, fmt.Sprint("the first ", dropped, " bytes"), "99999\n100000\n"), want.String()[dropped:])
}

func TestCommandsAndOutputStayText(t *testing.T) {
	p := newProject(t)
	command := "printf '\\033[2J\\377'; printf 'half' >&2 # \x1b[31m\t%s <b>"
	p.write("jobs", command)
	run := p.aiojobs("run jobs").start().exits(0, "half\ndone ")
	p.equal(run.stdout.String(), "\x1b[2J\xff")
	p.equal(p.run("logs --raw", 0), "\x1b[2J\xff")
	p.equal(p.run("logs", 0), `\x1b[2J\xff`+"\n")
	p.equal(p.list("")[0].Command, command)
	var logged struct{ Stdout, Stderr string }
	p.must(json.Unmarshal([]byte(p.run("logs --json", 0)), &logged))
	p.equal(logged.Stdout+logged.Stderr, "\x1b[2J\ufffdhalf")
	for _, text := range []string{run.stderr.String(), p.run("ls", 0)} {
		if !strings.Contains(text, `# \x1b[31m\t%s <b>`) {
			t.Errorf("got %q", text)
		}
	}
}

func TestBadInputIsExplainedAndChangesNothing(t *testing.T) {
	p := newProject(t)
	p.write("jobs", "touch ran")
	p.write("long", "touch ran", strings.Repeat("x", 70000))
	p.write("mine/notes")
	p.write("future/format", "aiojobs store 3")
	// This port stays ours, and nobody answers on it.
	mute, err := net.Listen("tcp", "127.0.0.1:0")
	p.must(err)
	defer mute.Close()
	for args, want := range map[string]string{
		"run missing":           "missing: no such file",
		"run mine":              "is a directory",
		"run long":              "long: line 2: the line is longer than 64 KiB",
		"run":                   "usage: aiojobs run FILE",
		"run jobs --wrokers 2":  "unknown flag: --wrokers",
		"run jobs --workers 0":  "--workers must be",
		"run jobs --timeout 5":  "missing unit",
		"run jobs --retries -1": "cannot be negative",
		"run jobs --creds x":    "--creds needs a URL",
		"run jobs --nats=":      "--nats needs a URL",
		"run jobs --dir mine":   "not an aiojobs store",
		"run jobs --dir future": `has format "3"`,
		"run jobs --dir jobs":   "not a directory",
		"ls":                    "there is no store in .aiojobs",
		"ls --state lost":       "--state must be",
		"rnu jobs":              "unknown command",
		"run jobs --nats nats://me:secret@" + mute.Addr().String(): "cannot connect to the broker at nats://127",
	} {
		if said := p.aiojobs(args).start().exits(2, want).stderr.String(); strings.Contains(said, "secret") {
			t.Errorf("a password was printed: %s", said)
		}
	}
	names, _ := filepath.Glob(p.path("*"))
	inside, _ := filepath.Glob(p.path("*/*"))
	if len(names) != 4 || len(inside) != 2 {
		t.Errorf("the directory now holds %q and %q", names, inside)
	}
}

func TestTheStoreIsPrivateAndHasOneUser(t *testing.T) {
	p := newProject(t)
	p.write("jobs", "echo up >started; until test -e go; do sleep 0.02; done")
	p.must(os.Mkdir(p.path(".aiojobs"), 0o755))
	first := p.aiojobs("run jobs").start()
	p.awaitWords("started", 1)
	p.run("run jobs", 2, "in use by another aiojobs")
	p.write("go")
	first.exits(0)

	info, err := os.Stat(p.path(".aiojobs"))
	p.must(err)
	p.equal(info.Mode().String(), "drwx------")
	p.equal(strings.Join(p.words(".aiojobs/format"), " "), "aiojobs store 2")
	p.run("logs ffffffffffff", 2, "no job's ID")
	p.run("retry --batch other", 2, `no batch "other"`)
}

func TestHelpAndVersion(t *testing.T) {
	p := newProject(t)
	for args, want := range map[string]string{"--version": "aiojobs version ", "--help": "Examples:", "work --help": "can publish to the queue"} {
		if out := p.run(args, 0); !strings.Contains(out, want) {
			t.Errorf("%s: got %q", args, out)
		}
	}
}
