package machine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioexec"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/worker"
)

const (
	markVariable = "AIOJOBS_MARK"

	// killDelay is the time from SIGTERM to SIGKILL, as in aioexec.
	killDelay = 2 * time.Second

	// surveyLife keeps short jobs from paying for a look at every process.
	surveyLife = time.Second
)

// DefaultShell runs a job that names no other.
var DefaultShell = func() string {
	if runtime.GOOS == "windows" {
		return "sh"
	}
	return "/bin/sh"
}()

// Clear stops what is left of earlier attempts at j, and suspends until it has gone.
//
// If cancelled, Clear leaves the rest to the next attempt.
func (m *Machine) Clear(co *aio.Co, j job.Job) error {
	c := m.claims[j.ID]
	if time.Since(m.surveyed) > surveyLife {
		// A killed worker leaves its jobs' processes, and a finished job may leave a daemon.
		if err := m.survey(co); err != nil {
			return err
		}
	}
	if c.dirty || m.sighted(c.mark) || !j.Last.Started.IsZero() {
		return c.sweep(co)
	}
	return nil
}

func (m *Machine) survey(co *aio.Co) error {
	marks, err := aio.Call(co, func(context.Context) (map[string]bool, error) { return survey(), nil })
	if err == nil {
		m.marks, m.surveyed = marks, time.Now()
	}
	return err
}

func (c *claim) sweep(co *aio.Co) error {
	c.dirty = true
	err := co.Call(func(ctx context.Context) error { return stopAll(ctx, c.mark) })
	c.dirty = err != nil
	return err
}

// Run runs j with its shell, in its directory and with no input. It suspends as
// [aioexec.Run] does.
//
// If cancelled, Run stops the job's processes, and also those that have left its group.
func (m *Machine) Run(co *aio.Co, j job.Job, stdout, stderr io.Writer) error {
	c := m.claims[j.ID]
	cmd := exec.Command(cmp.Or(j.Shell, DefaultShell), "-c", "--", j.Command)
	cmd.Env = append(os.Environ(), "AIOJOBS_ID="+j.ID, "AIOJOBS_FAILURES="+strconv.Itoa(j.Last.Failures), markVariable+"="+c.mark)
	if dir := j.Place.In(m.Project); dir != "" && dir != startDir() {
		cmd.Dir, cmd.Env = dir, append(cmd.Env, "PWD="+dir)
	}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if mark := markFile(c.mark); mark != nil {
		defer mark.Close()
		cmd.ExtraFiles = extraFiles(mark)
	}

	ended := false
	return co.Finally(func() error {
		err := aioexec.Run(co, cmd)
		ended = true
		if err != nil && cmd.Process == nil {
			return blame(cmd, j, err)
		}
		return err
	}, 2*killDelay, func(error) error {
		if !ended {
			_ = co.Timeout(killDelay+time.Second/2, func() error { return c.sweep(co) }) // what is left keeps the claim dirty
		}
		return nil
	})
}

// blame makes a failure to start the job's own, if its directory or its shell is missing.
func blame(cmd *exec.Cmd, j job.Job, err error) error {
	if info, statErr := os.Stat(cmd.Dir); cmd.Dir != "" && (statErr != nil || !info.IsDir()) {
		return fmt.Errorf("%w: its directory %s is gone", worker.ErrCannotStart, cmd.Dir)
	}
	if _, lookErr := exec.LookPath(j.Shell); j.Shell != "" && lookErr != nil {
		return fmt.Errorf("%w: there is no shell %s", worker.ErrCannotStart, j.Shell)
	}
	return err
}

// startDir needs no change of directory, so $PWD keeps the user's own spelling of it.
var startDir = sync.OnceValue(func() string {
	dir, _ := job.Resolve(".")
	return dir
})

// Suspend stops the processes of the running jobs, as Ctrl-Z would have if they were in
// the terminal's group, and returns what lets them go on. No job may start meanwhile.
func (m *Machine) Suspend(co *aio.Co) (resume func()) {
	var marks []string
	for _, c := range m.claims {
		marks = append(marks, c.mark)
	}
	resume, _ = aio.Call(co, func(context.Context) (func(), error) { return suspendAll(marks), nil })
	return resume
}
