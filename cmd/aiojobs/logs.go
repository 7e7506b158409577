package main

import (
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/queue"
)

// stall is how long a reader may take before logs leaves the store to wait for it.
const stall = 250 * time.Millisecond

func logsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logs [ID...]",
		Short: "Print the output of jobs, stored or so far",
		Long: `Print the output of the latest attempt at each job whose ID starts with an ID
given, or at every job. Of a running job, that is its output so far. Of any other,
the last 128 KiB of standard output and of standard error are stored. Each is
printed to the stream of that name.`,
		Example: "  aiojobs logs 3f9c\n  aiojobs logs 3f9c --follow\n  aiojobs logs 3f9c --raw > picture.png",
	}
	batch := batchFilter(cmd)
	raw := cmd.Flags().Bool("raw", false, "print the very bytes, without escaping control characters")
	asJSON := cmd.Flags().Bool("json", false, "print a JSON object for each job, one a line")
	follow := cmd.Flags().BoolP("follow", "f", false, "go on printing until each job has finished")
	cmd.MarkFlagsMutuallyExclusive("raw", "json")
	cmd.MarkFlagsMutuallyExclusive("follow", "json")
	cmd.RunE = func(_ *cobra.Command, ids []string) error {
		return a.withQueue(func(co *aio.Co, q *queue.Queue) error {
			running, err := q.Running(co)
			if err != nil {
				return err
			}
			jobs, err := selectJobs(co, q, *batch, ids)
			if err != nil {
				return err
			}
			var outcome error
			for _, j := range jobs {
				l := &jobLog{app: a, q: q, job: j, raw: *raw}
				switch {
				case *asJSON:
					err = l.printJSON(co, running)
				case *follow:
					err = l.follow(co, running)
				default:
					err = l.print(co, running)
				}
				if err != nil {
					return err
				}
				if *follow && !l.job.Finished() {
					outcome = exitJobsFailed
				}
				if err := a.awaitReader(co, q); err != nil {
					return err
				}
			}
			return outcome
		})
	}
	return cmd
}

// awaitReader flushes the console, and does not keep the store from a run while the reader stalls.
func (a *app) awaitReader(co *aio.Co, q *queue.Queue) error {
	err := co.Timeout(stall, func() error { a.console.Flush(co); return nil })
	if errors.Is(err, aio.ErrTimeout) {
		return q.StepAside(co, func() { a.console.Flush(co) })
	}
	return err
}

// printJSON gives as much of a running job's output as would be stored.
func (l *jobLog) printJSON(co *aio.Co, running map[job.Key]queue.Live) error {
	j, out, err := l.q.Latest(co, l.job)
	if live, ok := running[j.Key()]; ok && err == nil && !j.Finished() {
		var tails [2]job.Tail
		for i, written := range live.Written {
			tails[i].Dropped = max(0, written-job.MaxOutput)
			l.offsets[i] = tails[i].Dropped
		}
		err = l.readLive(co, live, false, func(stream int, data []byte) { tails[stream].Data = append(tails[stream].Data, data...) })
		if errors.Is(err, io.EOF) {
			return l.printJSON(co, nil)
		}
		j, out = asRunning(j, live), job.Output{Stdout: tails[0], Stderr: tails[1]}
	}
	if err != nil {
		return err
	}
	type logEntry struct {
		entry
		Stdout        string `json:"stdout"`
		Stderr        string `json:"stderr"`
		StdoutDropped int64  `json:"stdout_dropped"`
		StderrDropped int64  `json:"stderr_dropped"`
	}
	l.console.Print(func(w io.Writer) error {
		return writeJSON(w, []job.Job{j}, func(j job.Job) logEntry {
			return logEntry{entryOf(j), string(out.Stdout.Data), string(out.Stderr.Data), out.Stdout.Dropped, out.Stderr.Dropped}
		})
	})
	return nil
}
