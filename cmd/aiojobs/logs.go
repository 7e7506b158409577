package main

import (
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/console"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/queue"
)

func logsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logs [ID...]",
		Short: "Print the stored output of jobs",
		Long: `Print the output of the latest attempt at each job whose ID starts with an ID
given, or at every job. The last 128 KiB of standard output and of standard error
are stored, and each is printed to the stream of that name.`,
		Example: "  aiojobs logs 3f9c\n  aiojobs logs 3f9c --raw > picture.png",
	}
	batch := cmd.Flags().String("batch", "", "only the jobs of the batch with this `name`")
	raw := cmd.Flags().Bool("raw", false, "print the very bytes, without escaping control characters")
	asJSON := cmd.Flags().Bool("json", false, "print a JSON object for each job, one a line")
	cmd.MarkFlagsMutuallyExclusive("raw", "json")
	cmd.RunE = func(_ *cobra.Command, ids []string) error {
		return a.withQueue(func(co *aio.Co, q *queue.Queue) error {
			jobs, err := selectJobs(co, q, *batch, ids)
			if err != nil {
				return err
			}
			for _, j := range jobs {
				out, err := q.Output(co, j)
				if err != nil {
					return err
				}
				if *asJSON {
					a.console.Print(func(w io.Writer) error { return writeLogJSON(w, j, out) })
				} else {
					a.printLog(j, out, *raw)
				}
				a.console.Flush(co)
			}
			return nil
		})
	}
	return cmd
}

func (a *app) printLog(j job.Job, out job.Output, raw bool) {
	a.console.Say("%s (%s): %s", j.ShortID(), j.Last.State, j.Command)
	if out.Stdout.Dropped+out.Stderr.Dropped > 0 {
		a.console.Say("the first %d bytes of standard output and %d of standard error were not stored", out.Stdout.Dropped, out.Stderr.Dropped)
	}
	a.console.Print(func(stdout io.Writer) error {
		write := func(w io.Writer, t job.Tail) error {
			if raw {
				_, err := w.Write(t.Data)
				return err
			}
			return console.CopyText(w, bytes.NewReader(t.Data))
		}
		return errors.Join(write(stdout, out.Stdout), write(os.Stderr, out.Stderr))
	})
}

func writeLogJSON(w io.Writer, j job.Job, out job.Output) error {
	type logEntry struct {
		entry
		Stdout        string `json:"stdout"`
		Stderr        string `json:"stderr"`
		StdoutDropped int64  `json:"stdout_dropped"`
		StderrDropped int64  `json:"stderr_dropped"`
	}
	return writeJSON(w, []job.Job{j}, func(j job.Job) logEntry {
		return logEntry{entryOf(j), string(out.Stdout.Data), string(out.Stderr.Data), out.Stdout.Dropped, out.Stderr.Dropped}
	})
}
