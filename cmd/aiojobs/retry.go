package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/queue"
)

func retryCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retry [ID...]",
		Short: "Put failed jobs back in the queue",
		Long: `Put every failed job back in the queue, or the finished jobs whose IDs start
with an ID given. They run at the next run or work, with their failures forgotten.`,
		Example: "  aiojobs retry && aiojobs run jobs.txt\n  aiojobs retry 3f9c",
	}
	batch := batchFilter(cmd)
	cmd.RunE = func(_ *cobra.Command, ids []string) error {
		return a.withQueue(func(co *aio.Co, q *queue.Queue) error {
			jobs, err := selectJobs(co, q, *batch, ids)
			if err != nil {
				return err
			}
			if len(ids) == 0 {
				jobs = slices.DeleteFunc(jobs, func(j job.Job) bool { return j.Last.State != job.Failed })
			}
			for _, j := range jobs {
				if !j.Finished() {
					return fmt.Errorf("job %s is %s, so it is in the queue already", j.ShortID(), j.Last.State)
				}
			}
			if err := q.Enqueue(co, jobs); err != nil {
				return err
			}
			a.console.Say("put %s back in the queue", plural(len(jobs), "job"))
			return nil
		})
	}
	return cmd
}
