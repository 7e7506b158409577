package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/queue"
)

// selectJobs returns the jobs of a batch whose IDs start with one of ids, or all of
// them if there are no ids.
func selectJobs(co *aio.Co, q *queue.Queue, batch string, ids []string) ([]job.Job, error) {
	jobs, err := q.List(co, batch)
	if err == nil && len(jobs) == 0 && batch != "" {
		err = fmt.Errorf("there is no batch %q; ls shows the names", batch)
	}
	if err != nil || len(ids) == 0 {
		return jobs, err
	}
	slices.SortFunc(jobs, func(a, b job.Job) int { return strings.Compare(a.ID, b.ID) })
	var chosen []job.Job
	seen := make(map[int]bool)
	for _, id := range ids {
		i, _ := slices.BinarySearchFunc(jobs, id, func(j job.Job, id string) int { return strings.Compare(j.ID, id) })
		matches := func(i int) bool { return id != "" && i < len(jobs) && strings.HasPrefix(jobs[i].ID, id) }
		switch {
		case !matches(i):
			return nil, fmt.Errorf("no job's ID starts with %q; ls shows the IDs", id)
		case matches(i + 1):
			return nil, fmt.Errorf("more than one job's ID starts with %q; give more of it", id)
		}
		if !seen[i] {
			seen[i], chosen = true, append(chosen, jobs[i])
		}
	}
	return chosen, nil
}

// batchFilter gives cmd the flag whose value is for selectJobs.
func batchFilter(cmd *cobra.Command) *string {
	return cmd.Flags().String("batch", "", "only the jobs of the batch with this `name`")
}
