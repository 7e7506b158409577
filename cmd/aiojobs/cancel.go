package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/queue"
)

func cancelCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "cancel ID...",
		Short: "Stop jobs, or keep them from starting",
		Long: `Stop each unfinished job whose ID starts with an ID given, and wait until it has
stopped. It then counts as failed, and runs again only after retry.`,
		Example: "  aiojobs ls --state running\n  aiojobs cancel 3f9c",
		RunE: func(cmd *cobra.Command, ids []string) error {
			if len(ids) == 0 {
				return fmt.Errorf("usage: %s", cmd.UseLine())
			}
			return a.withQueue(func(co *aio.Co, q *queue.Queue) error {
				jobs, err := selectJobs(co, q, "", ids)
				if err != nil {
					return err
				}
				return a.cancel(co, q, jobs)
			})
		},
	}
}

func (a *app) cancel(co *aio.Co, q *queue.Queue, jobs []job.Job) error {
	var late []error
	for _, j := range jobs {
		if err := q.Cancel(co, j); err != nil {
			return err
		}
	}
	// What a job has left behind on finishing by itself, it meant to.
	err := a.stop(co, q, slices.DeleteFunc(slices.Clone(jobs), func(j job.Job) bool {
		return j.Finished() && j.Last.Reason != job.Cancelled
	}), q.Stop)
	if err != nil {
		return err
	}
	for _, j := range jobs {
		if j, _, err = q.Latest(co, j); err != nil {
			return err
		} else if j.Last.Reason == job.Cancelled {
			a.console.Say("cancelled %s: %s", j.ShortID(), j.Command)
		} else {
			late = append(late, fmt.Errorf("job %s is %s already", j.ShortID(), j.Last.State))
		}
	}
	return errors.Join(late...)
}
