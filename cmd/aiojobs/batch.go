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

// A plan is what would make a batch in the queue consist of a file's jobs.
type plan struct {
	queue.Change
	kept     []job.Job // as they are stored
	owed     []job.Job // whose output is to be printed before they are forgotten
	moved    int       // jobs that are enqueued again only to take their line's turn
	reshells int       // failed jobs that are enqueued again for another shell
}

func (b *batch) plan(co *aio.Co, q *queue.Queue) (p plan, err error) {
	stored, err := q.List(co, b.name)
	if err != nil {
		return p, err
	}
	p.Batch, p.Withdraw = b.name, job.Without(stored, b.jobs)
	whole := q.Lost(b.name) == 0 && (!q.InDoubt() || len(job.Without(b.jobs, stored)) == 0)
	if len(stored) == 0 || b.fresh || b.again && whole && count(stored).left == 0 {
		p.Forget, p.Enqueue = len(stored) > 0, b.jobs
		if b.again {
			p.owed = slices.DeleteFunc(stored, job.Job.Settled)
		}
		return p, nil
	}
	if err := b.checkPlace(stored); err != nil {
		return p, err
	}
	p.Forget = len(p.Withdraw) == len(stored) // which is quicker
	known := job.ByID(stored)
	var latest uint64 // of the tickets of the unfinished jobs that are kept
	for _, j := range b.jobs {
		old := known[j.ID]
		if old == nil {
			p.Enqueue = append(p.Enqueue, j)
			continue
		}
		if j.Ticket = old.Ticket; !b.shellGiven() {
			j.Shell = old.Shell
		}
		switch last := old.Last; {
		case last.State == job.Failed && last.Reason != job.Cancelled && old.Shell != j.Shell:
			p.reshells++
		case last.State.Final():
			p.kept = append(p.kept, *old)
			continue
		case old.Shell != j.Shell || b.elsewhere(*old):
		// A new ticket would forget failures, and repeat a job that a worker has begun.
		case q.Hosted() && last.Failures == 0 && (len(p.Enqueue) > 0 || old.Ticket < latest):
			p.moved++
		default:
			p.kept, latest = append(p.kept, *old), max(latest, old.Ticket)
			continue
		}
		p.Enqueue = append(p.Enqueue, j)
	}
	return p, nil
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
	p, err := b.plan(co, q)
	if err != nil {
		return 0, err
	}
	if err := b.printOwed(co, q, p.owed); err != nil {
		return 0, err
	}
	unfinished := slices.DeleteFunc(slices.Clone(p.Withdraw), func(j job.Job) bool { return j.Last.State.Final() })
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

// printOwed prints what is stored whole of the output of jobs that are about to start afresh.
func (b *batch) printOwed(co *aio.Co, q *queue.Queue, owed []job.Job) error {
	cut, err := unprintable(co, q, owed)
	if err != nil {
		return err
	}
	l := lineup{console: b.console, q: q, byID: make(map[string]*turn)}
	for _, j := range job.Without(owed, cut) {
		l.add(j)
	}
	l.announce(len(l.turns))
	return l.catchUp(co)
}
