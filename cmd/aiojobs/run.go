package main

import (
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
Blank lines and lines that start with # are skipped. Running a file again
finishes what is left, and repeats nothing.

` + signalHelp,
		Example: `  aiojobs run jobs.txt
  aiojobs run jobs.txt --workers 8 --timeout 5m --retries 2
  seq 100 | sed 's/^/.\/render /' | aiojobs run -`,
		Args: takes(1),
	}
	b, w := newBatch(cmd), newWorkers(cmd, a)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := b.load(args[0], a.config); err != nil {
			return err
		}
		a.config.Create = true
		return a.withQueue(func(co *aio.Co, q *queue.Queue) error {
			if _, err := b.submit(co, a, q); err != nil {
				return err
			}
			return w.finish(co, q, b.name, func() ([]job.Job, error) {
				stored, err := q.List(co, b.name)
				return job.Without(stored, job.Without(stored, b.jobs)), err // not the lines that have gone
			})
		})
	}
	return cmd
}
