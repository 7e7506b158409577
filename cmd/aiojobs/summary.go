package main

import (
	"fmt"

	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

type tally struct{ done, failed, left int }

func count(jobs []job.Job) (t tally) {
	for _, j := range jobs {
		switch j.Last.State {
		case job.Done:
			t.done++
		case job.Failed:
			t.failed++
		default:
			t.left++
		}
	}
	return t
}

func (t tally) String() string {
	return fmt.Sprintf("%d done, %d failed, %d left", t.done, t.failed, t.left)
}

// sumUp says how jobs stand and what to do next, and returns the exit status.
func (a *app) sumUp(jobs []job.Job) error {
	t := count(jobs)
	a.console.Say("%v", t)
	if t.failed > 0 {
		a.console.Say("%s lists the failed jobs, and %s puts them back in the queue", a.hint("ls --state failed"), a.hint("retry"))
	}
	if t.left > 0 {
		a.console.Say("to finish, run the same command again, without any --fresh")
	}
	switch {
	case t.left > 0 && a.signal != 0:
		return stoppedBy(a.signal)
	case t.done < len(jobs):
		return exitJobsFailed
	}
	return nil
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
