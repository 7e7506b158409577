package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/queue"
)

func workCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "work",
		Short: "Run the jobs in the queue",
		Long: `Run the unfinished jobs of every batch. With --nats, go on waiting for more;
whoever can publish to the queue can then run commands on this machine, as you.

` + signalHelp,
		Example: `  aiojobs work
  aiojobs work --nats tls://broker:4222 --creds worker.creds --workers 16`,
		Args: takes(0),
	}
	w := newWorkers(cmd, a)
	untilEmpty := cmd.Flags().Bool("until-empty", false, "with --nats, exit when every job is finished")
	dryRun := cmd.Flags().Bool("dry-run", false, "print the commands that are left to run; change nothing")
	cmd.RunE = func(*cobra.Command, []string) error {
		endless := a.config.URL != "" && !*untilEmpty && !*dryRun
		if endless && w.keepOrder {
			return errors.New("--keep-order with --nats needs --until-empty")
		}
		// Workers may come before the jobs, but not to a name that could be mistyped.
		a.config.Create = endless && a.config.Name == queue.DefaultName
		a.config.Work = !*dryRun
		if *dryRun {
			return a.rehearseWork()
		}
		return a.withQueue(func(co *aio.Co, q *queue.Queue) error {
			if endless {
				if err := w.work(co, q, queue.Scope{}, false); err != nil || !w.halted {
					return err
				}
				return exitJobsFailed
			}
			err := w.finish(co, q, "", func() ([]job.Job, error) { return q.List(co, "") })
			switch lost := q.Lost(""); {
			case err != nil && !errors.Is(err, exitJobsFailed):
			case q.InDoubt():
				return errors.New("the damaged store may have lost jobs, which did not run")
			case lost > 0:
				return fmt.Errorf("the damaged store has lost %s, which did not run", plural(lost, "job"))
			}
			return err
		})
	}
	return cmd
}
