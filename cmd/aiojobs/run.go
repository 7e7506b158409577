package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/queue"
)

func runCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Submit the jobs of a file, and run those that are unfinished",
		Long: `Run the shell commands in FILE, or in standard input if FILE is -, one a line.
Each runs by itself, in a shell of its own. Blank lines and lines that start with #
are skipped. Running a file again finishes what is left, and repeats nothing; from
cron, give --again.

` + signalHelp,
		Example: `  aiojobs run jobs.txt
  aiojobs run jobs.txt --workers 8 --timeout 5m --retries 2
  seq 100 | sed 's/^/.\/render /' | aiojobs run -`,
		Args: takes(1),
	}
	b, w := newBatch(cmd, a), newWorkers(cmd, a)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := b.load(args[0], true); err != nil {
			return err
		} else if b.dryRun {
			return b.rehearse()
		}
		a.config.Create, a.config.Work = true, true
		return a.withQueue(func(co *aio.Co, q *queue.Queue) error {
			if _, err := b.submit(co, q); err != nil {
				return err
			}
			return w.finish(co, q, b.name, func() ([]job.Job, error) { return b.list(co, q) })
		})
	}
	return cmd
}

// list returns the file's jobs as they stand, in the order of its lines.
func (b *batch) list(co *aio.Co, q *queue.Queue) ([]job.Job, error) {
	stored, err := q.List(co, b.name)
	if err != nil {
		return nil, err
	}
	known, jobs := job.ByID(stored), make([]job.Job, 0, len(b.jobs))
	for _, j := range b.jobs {
		if j := known[j.ID]; j != nil {
			jobs = append(jobs, *j)
		}
	}
	if gone := len(b.jobs) - len(jobs); gone > 0 {
		// On the embedded store, that can only be the work of a submit.
		if q.Shared() {
			return nil, fmt.Errorf("%s of %s left the queue meanwhile, withdrawn or removed with it; run the file again", plural(gone, "job"), b.name)
		}
		b.console.Say("a submit has withdrawn %s of %s meanwhile", plural(gone, "job"), b.name)
	}
	return jobs, nil
}
