package main

import (
	"github.com/spf13/cobra"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/queue"
)

func submitCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "submit FILE",
		Short: "Put the jobs of a file in the queue, without running them",
		Long: `Put the jobs of FILE, or of standard input if FILE is -, in the queue.
Submitting a file again adds its new lines, and withdraws the jobs whose lines
have gone. A run or work that is going on takes up the new jobs.`,
		Example: "  aiojobs submit jobs.txt --nats nats://broker:4222",
		Args:    takes(1),
	}
	b := newBatch(cmd, a)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := b.load(args[0], false); err != nil {
			return err
		} else if b.dryRun {
			return b.rehearse()
		}
		a.config.Create = true
		return a.withQueue(func(co *aio.Co, q *queue.Queue) error {
			added, err := b.submit(co, q)
			if err == nil {
				a.console.Say("%s: %s submitted, %d there already", b.name, plural(added, "job"), len(b.jobs)-added)
			}
			return err
		})
	}
	return cmd
}
