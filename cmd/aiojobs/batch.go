package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/lint"
	"github.com/aio-go/aio/cmd/aiojobs/internal/machine"
	"github.com/aio-go/aio/cmd/aiojobs/internal/queue"
)

// A batch is the jobs of one file.
type batch struct {
	*app
	name, shell          string
	fresh, again, dryRun bool
	shellGiven           func() bool

	place job.Place
	jobs  []job.Job
}

func newBatch(cmd *cobra.Command, a *app) *batch {
	b, flags := &batch{app: a}, cmd.Flags()
	flags.StringVar(&b.name, "batch", "", "`name` to know these jobs by (default the file's path)")
	flags.StringVar(&b.shell, "shell", machine.DefaultShell, "`shell` to run each line with, such as bash")
	flags.BoolVar(&b.again, "again", false, "resume the batch if it is unfinished, and otherwise start afresh")
	flags.BoolVar(&b.fresh, "fresh", false, "forget the batch's earlier results, and start afresh")
	flags.BoolVar(&b.dryRun, "dry-run", false, "check the file and print the commands that are left to run; change nothing")
	b.shellGiven = func() bool { return flags.Changed("shell") }
	cmd.MarkFlagsMutuallyExclusive("again", "fresh")
	return b
}

// load reads the whole file first, so that a fault in it leaves the queue untouched.
func (b *batch) load(path string, toRun bool) error {
	checker, err := b.prepare(toRun)
	if err != nil {
		return err
	}
	f, source := os.Stdin, "standard input"
	if path != "-" {
		if f, err = os.Open(path); err != nil {
			return err
		}
		defer f.Close()
		source = path
	}
	commands, err := job.Read(f, checker.Check)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	if b.name == "" {
		if b.name, err = pathName(path, b.place.Project); err != nil {
			return err
		}
	}
	if b.name == "" {
		b.name = "stdin-" + job.Digest(strings.Join(commands, "\n"))[:16]
	}
	b.name = strings.ToValidUTF8(b.name, "\ufffd")
	b.jobs = job.List(b.name, commands)
	for i := range b.jobs {
		b.jobs[i].Shell, b.jobs[i].Place = b.shell, b.place
	}
	return nil
}

// prepare settles where and by which shell the jobs are to run.
func (b *batch) prepare(toRun bool) (checker *lint.Checker, err error) {
	local, guarded := b.config.URL == "", ""
	if local {
		dir, err := job.Resolve(b.config.Dir)
		if err != nil {
			return nil, err
		}
		b.place.Project, guarded = filepath.Dir(dir), b.config.Dir
		if b.place.Dir, err = job.Resolve("."); err != nil {
			return nil, err
		}
	}
	if checker, err = lint.New(b.shell, local, guarded); err != nil {
		return nil, err
	}
	if _, err := exec.LookPath(b.shell); err != nil && (local || toRun) {
		return nil, fmt.Errorf("--shell: %w", err)
	}
	if b.shell == machine.DefaultShell {
		b.shell = ""
	} else if filepath.Base(b.shell) != b.shell {
		b.shell, err = filepath.Abs(b.shell)
	}
	return checker, err
}

// pathName names a batch after its file, however that was spelled. In the project the
// name is relative, so that it can move with its store. A pipe has no name.
func pathName(path, project string) (string, error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.Mode().IsRegular() || isDescriptor(path) {
		return "", nil
	}
	path, err := job.Resolve(path)
	if rel, inside := job.Below(project, path); inside {
		return filepath.ToSlash(rel), nil
	}
	return path, err
}

func isDescriptor(path string) bool {
	return path == "/dev/stdin" || strings.HasPrefix(path, "/dev/fd/")
}

// submit returns how many jobs it has put in the queue.
func (b *batch) submit(co *aio.Co, q *queue.Queue) (added int, err error) {
	p, err := b.plan(co, q)
	if err != nil {
		return 0, err
	}
	if err := b.printOwed(co, q, p.owed); err != nil {
		return 0, err
	}
	if err := b.stopTwins(co, q, p.Enqueue); err != nil {
		return 0, err
	}
	unfinished := slices.DeleteFunc(slices.Clone(p.Withdraw), job.Job.Finished)
	if err := q.Apply(co, p.Change, func() error { return b.stop(co, q, unfinished, q.Recall) }); err != nil {
		return 0, err
	}
	if n := len(p.Withdraw) - count(p.Withdraw).done; n > 0 {
		b.console.Say("withdrew %s no longer in %s", plural(n, "unfinished job"), b.name)
	}
	if p.reshells > 0 {
		b.console.Say("put %s back in the queue, for another --shell", plural(p.reshells, "failed job"))
	}
	return len(p.Enqueue) - p.moved, nil
}

// stopTwins stops what a killed worker has left of the commands of added, in this directory
// but in another batch: the file may have been renamed since. Only the host can be sure
// that no live worker has them.
func (b *batch) stopTwins(co *aio.Co, q *queue.Queue, added []job.Job) error {
	if len(added) == 0 || !q.Hosted() {
		return nil
	}
	if busy, err := machine.Busy(co); !busy { // which spares most runs a listing of the whole store
		return err
	}
	stored, err := q.List(co, "")
	if err != nil {
		return err
	}
	commands := make(map[string]bool, len(added))
	for _, j := range added {
		commands[j.Command] = true
	}
	return b.stop(co, q, slices.DeleteFunc(stored, func(j job.Job) bool {
		return j.Batch == b.name || j.Finished() || !commands[j.Command] || b.elsewhere(j)
	}), q.Recall)
}

// printOwed prints what is stored whole of the output of jobs that are about to start afresh.
func (b *batch) printOwed(co *aio.Co, q *queue.Queue, owed []job.Job) error {
	cut, err := unprintable(co, q, owed)
	if err != nil {
		return err
	}
	l := lineup{console: b.console, q: q}
	for _, j := range job.Without(owed, cut) {
		l.add(j)
	}
	l.announce(len(l.turns))
	return l.catchUp(co)
}
