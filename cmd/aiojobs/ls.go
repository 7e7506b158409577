package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/console"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/queue"
)

func lsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "ls",
		Short:   "List the jobs",
		Example: "  aiojobs ls --state failed\n  aiojobs ls --batch jobs.txt --json",
		Args:    takes(0),
	}
	batch := batchFilter(cmd)
	state := cmd.Flags().String("state", "", "only the jobs in this `state`: pending, running, retrying, done or failed")
	asJSON := cmd.Flags().Bool("json", false, "print a JSON object for each job, one a line")
	cmd.RunE = func(*cobra.Command, []string) error {
		want := job.State(*state)
		if !slices.Contains([]job.State{"", job.Pending, job.Running, job.Retrying, job.Done, job.Failed}, want) {
			return errors.New("--state must be pending, running, retrying, done or failed")
		}
		return a.withQueue(func(co *aio.Co, q *queue.Queue) error {
			running, err := q.Running(co)
			if err != nil {
				return err
			}
			jobs, err := selectJobs(co, q, *batch, nil)
			if err != nil {
				return err
			}
			byID := make(map[string]queue.Live) // an attempt from before a --fresh has another key
			for _, live := range running {
				byID[live.ID] = live
			}
			for i, j := range jobs {
				if live, ok := byID[j.ID]; ok && !j.Finished() && !j.Last.Started.Equal(live.Started) {
					jobs[i] = asRunning(j, live)
				}
			}
			jobs = slices.DeleteFunc(jobs, func(j job.Job) bool { return want != "" && j.Last.State != want })
			a.console.Print(func(w io.Writer) error {
				if *asJSON {
					return writeJSON(w, jobs, entryOf)
				}
				return writeTable(w, jobs)
			})
			return nil
		})
	}
	return cmd
}

func asRunning(j job.Job, live queue.Live) job.Job {
	j.Last = job.Result{
		State: job.Running, Failures: j.Last.Failures, Host: live.Host,
		Started: live.Started, Seconds: max(time.Since(live.Started), 0).Seconds(),
	}
	return j
}

// An entry is a job as --json shows it.
type entry struct {
	ID      string `json:"id"`
	Batch   string `json:"batch"`
	Command string `json:"command"`
	job.Result
}

func entryOf(j job.Job) entry { return entry{j.ID, j.Batch, j.Command, j.Last} }

func writeJSON[T any](w io.Writer, jobs []job.Job, view func(job.Job) T) error {
	out := bufio.NewWriter(w)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for _, j := range jobs {
		if err := encoder.Encode(view(j)); err != nil {
			return err
		}
	}
	return out.Flush()
}

func writeTable(w io.Writer, jobs []job.Job) error {
	out := bufio.NewWriter(w)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSTATE\tFAILURES\tTIME\tREASON\tBATCH\tCOMMAND")
	for _, j := range jobs {
		took := "-"
		if !j.Last.Started.IsZero() {
			took = j.Last.Took().String()
		}
		cells := []string{j.ShortID(), string(j.Last.State), fmt.Sprint(j.Last.Failures), took, cmp.Or(j.Last.Reason, "-"), j.Batch, j.Command}
		for i, cell := range cells {
			cells[i] = console.Line(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return cmp.Or(table.Flush(), out.Flush())
}
