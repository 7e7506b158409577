package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/queue"
)

func submitCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "submit FILE",
		Short: "Put the jobs of a file in the queue, without running them",
		Long: `Put the jobs of FILE, or of standard input if FILE is -, in the queue.
Submitting a file again adds its new lines, and withdraws the unfinished jobs
whose lines have gone.`,
		Example: "  aiojobs submit jobs.txt --nats nats://broker:4222",
		Args:    takes(1),
	}
	b := newBatch(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := b.load(args[0], a.config); err != nil {
			return err
		}
		a.config.Create = true
		return a.withQueue(func(co *aio.Co, q *queue.Queue) error {
			added, err := b.submit(co, a, q)
			if err == nil {
				a.console.Say("%s: %s submitted, %d there already", b.name, plural(added, "job"), len(b.jobs)-added)
			}
			return err
		})
	}
	return cmd
}

// A batch is the jobs of one file.
type batch struct {
	name  string
	fresh bool
	jobs  []job.Job
}

func newBatch(cmd *cobra.Command) *batch {
	b := new(batch)
	cmd.Flags().StringVar(&b.name, "batch", "", "`name` to know these jobs by (default the file's path)")
	cmd.Flags().BoolVar(&b.fresh, "fresh", false, "forget the batch's earlier results, and start afresh")
	return b
}

// load reads the whole file first, so that a fault in it leaves the queue untouched.
func (b *batch) load(path string, config queue.Config) (err error) {
	f, source := os.Stdin, "standard input"
	if path != "-" {
		if f, err = os.Open(path); err != nil {
			return err
		}
		defer f.Close()
		source = path
	}
	commands, err := job.Read(f)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	if b.name == "" {
		if b.name, err = pathName(path, config); err != nil {
			return err
		}
	}
	if b.name == "" {
		b.name = "stdin-" + job.Digest(strings.Join(commands, "\n"))[:16]
	}
	b.name = strings.ToValidUTF8(b.name, "\ufffd")
	b.jobs = job.List(b.name, commands)
	return nil
}

// pathName names a batch after its file, however that was spelled. Below the store's
// parent the name is relative, so that a project can move with its store. A pipe has
// no name.
func pathName(path string, config queue.Config) (string, error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.Mode().IsRegular() || isDescriptor(path) {
		return "", nil
	}
	path, err := resolve(path)
	if err != nil || config.URL != "" {
		return path, err
	}
	dir, err := resolve(config.Dir)
	if rel, err := filepath.Rel(filepath.Dir(dir), path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel), nil
	}
	return path, err
}

func isDescriptor(path string) bool {
	return path == "/dev/stdin" || strings.HasPrefix(path, "/dev/fd/")
}

// resolve makes path absolute, and follows the links in as much of it as exists.
func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target, nil
	} else if filepath.Dir(path) == path {
		return "", err
	}
	dir, err := resolve(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path)), err
}

func (b *batch) submit(co *aio.Co, a *app, q *queue.Queue) (added int, err error) {
	if b.fresh {
		if err := q.Forget(co, b.name); err != nil {
			return 0, err
		}
	}
	changes, err := q.Submit(co, b.name, b.jobs)
	if changes.Withdrawn > 0 {
		a.console.Say("withdrew %s no longer in %s", plural(changes.Withdrawn, "unfinished job"), b.name)
	}
	return changes.Added, err
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
