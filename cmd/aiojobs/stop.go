package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/machine"
	"github.com/aio-go/aio/cmd/aiojobs/internal/queue"
)

// stopWait is longer than a worker takes to stop a job that ignores SIGTERM.
const stopWait = 15 * time.Second

// stop suspends until no attempt at jobs is running, even one from before a --fresh, or
// one whose worker was killed. It calls tell for each that a live worker has.
func (a *app) stop(co *aio.Co, q *queue.Queue, jobs []job.Job, tell func(*aio.Co, job.Key) error) error {
	if len(jobs) == 0 {
		return nil
	}
	config, err := a.machineConfig()
	if err != nil {
		return err
	}
	err = co.Timeout(stopWait, func() error {
		if err := awaitStopped(co, q, job.ByID(jobs), tell); err != nil {
			return err
		}
		return machine.StopOrphans(co, config, jobs)
	})
	if errors.Is(err, aio.ErrTimeout) {
		return fmt.Errorf("a job was told to stop, but is still running after %v", stopWait)
	}
	return err
}

func awaitStopped(co *aio.Co, q *queue.Queue, jobs map[string]*job.Job, tell func(*aio.Co, job.Key) error) error {
	for ; ; co.Sleep(poll) {
		running, err := q.Running(co)
		if err != nil {
			return err
		}
		stopped := true
		for key := range running {
			if jobs[key.ID] != nil {
				stopped = false
				if err := tell(co, key); err != nil { // each time, since a worker may miss the word
					return err
				}
			}
		}
		if stopped {
			return nil
		}
	}
}
