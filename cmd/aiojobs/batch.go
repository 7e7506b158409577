package main

import (
	"bytes"
	"errors"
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
	"github.com/aio-go/aio/cmd/aiojobs/internal/store"
)

// A batch is the jobs of one file.
type batch struct {
	*app
	name, shell          string
	fresh, again, dryRun bool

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

// plan says what would make the batch in the queue consist of b's jobs, and which of
// them would then be left to run.
func (b *batch) plan(co *aio.Co, q *queue.Queue) (change queue.Change, left []job.Job, err error) {
	stored, err := q.List(co, b.name)
	if err != nil {
		return change, nil, err
	}
	finished := q.Lost(b.name) == 0 && !slices.ContainsFunc(stored, func(j job.Job) bool { return !j.Settled() })
	if len(stored) == 0 || b.fresh || b.again && finished {
		return queue.Change{Batch: b.name, Forget: len(stored) > 0, Enqueue: b.jobs}, b.jobs, nil
	}
	if err := b.checkPlace(stored); err != nil {
		return change, nil, err
	}
	change = queue.Change{Batch: b.name, Withdraw: job.Without(stored, b.jobs)}
	if len(change.Withdraw) == len(stored) {
		change.Forget = true // which is quicker
	}
	known := job.ByID(stored)
	for _, j := range b.jobs {
		old := known[j.ID]
		switch {
		case old == nil:
		case old.Shell != j.Shell && old.Last.State != job.Done, !old.Last.State.Final() && b.elsewhere(*old):
			j.Ticket = old.Ticket
		case old.Last.State.Final():
			continue
		default:
			left = append(left, j)
			continue
		}
		change.Enqueue, left = append(change.Enqueue, j), append(left, j)
	}
	return change, left, nil
}

func (b *batch) elsewhere(j job.Job) bool {
	return j.Place.Dir != "" && j.Place.In(b.place.Project) != b.place.Dir
}

// checkPlace refuses to take what was done in one directory as done in another. But a
// directory that a project has moved away from can only be replaced.
func (b *batch) checkPlace(stored []job.Job) error {
	for i, j := range stored {
		if i > 0 && j.Place == stored[i-1].Place || !b.elsewhere(j) {
			continue
		}
		if _, inside := job.Below(j.Place.Project, j.Place.Dir); inside || j.Place.Project == b.place.Project {
			return fmt.Errorf("%s was submitted from %s, where its jobs run; go there to resume it. To run it here, give --batch a name of its own, or --fresh",
				b.name, j.Place.In(b.place.Project))
		}
	}
	return nil
}

// submit returns how many jobs it has put in the queue.
func (b *batch) submit(co *aio.Co, q *queue.Queue) (added int, err error) {
	change, _, err := b.plan(co, q)
	if err != nil {
		return 0, err
	}
	if err := q.Apply(co, change); err != nil {
		return 0, err
	}
	if n := len(change.Withdraw) - count(change.Withdraw).done; n > 0 {
		b.console.Say("withdrew %s no longer in %s", plural(n, "unfinished job"), b.name)
	}
	return len(change.Enqueue), nil
}

// rehearse prints the commands that are left to run.
func (b *batch) rehearse() error {
	exists, err := true, error(nil)
	if b.config.URL == "" {
		if exists, err = store.Exists(b.config.Dir); err != nil {
			return err
		}
	}
	return b.withConsole(func(co *aio.Co) error {
		left := b.jobs
		if exists {
			err := b.open(co, func(co *aio.Co, q *queue.Queue) (err error) {
				_, left, err = b.plan(co, q)
				return err
			})
			if err != nil && !errors.Is(err, queue.ErrNoQueue) {
				return err
			}
		}
		b.showDryRun(left, len(b.jobs))
		return nil
	})
}

func (a *app) showDryRun(left []job.Job, all int) {
	var commands bytes.Buffer
	for _, j := range left {
		fmt.Fprintln(&commands, j.Command)
	}
	a.console.Output(&commands, new(bytes.Buffer))
	a.console.Say("a dry run: %d of %s would run", len(left), plural(all, "job"))
}
