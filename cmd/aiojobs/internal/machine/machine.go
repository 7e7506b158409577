// Package machine runs jobs on this machine, and never beside an earlier attempt.
//
// Each process of a job bears the job's mark, in its environment and as an open file, so
// it is found even after it has left its process group and lost its parent. Where there
// can be several workers, each claims a job by locking a file that has the mark's name.
package machine

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/worker"
)

// busyDelay is how soon a job is offered again while another worker here runs it.
const busyDelay = 250 * time.Millisecond

// A Machine is the runner of one pool, and stands between it and its broker.
type Machine struct {
	worker.Broker
	Config

	claims   map[string]*claim // by the job's ID
	marks    map[string]bool   // the parts of the marks that the last survey saw
	surveyed time.Time
}

// Config says whose jobs a machine runs.
type Config struct {
	Queue   string // tells its jobs from those of another queue that have the same IDs
	Shared  bool   // whether other workers may have jobs of it
	Project string // where the store's parent is now

	// Anchor is a file that is never written, and that moves with the store.
	Anchor fs.FileInfo
}

type claim struct {
	mark string
	lock *flock.Flock // if the queue is shared

	// Processes of an earlier attempt, or of this one, may be alive. The lock's file
	// then stays, to tell the next worker.
	dirty bool
}

// New returns a machine for the jobs of a broker.
func New(broker worker.Broker, config Config) *Machine {
	return &Machine{Broker: broker, Config: config, claims: make(map[string]*claim)}
}

// Get is the broker's, but passes over a job that a live worker here has claimed.
func (m *Machine) Get(co *aio.Co) (job.Job, error) {
	for {
		j, err := m.Broker.Get(co)
		if err != nil {
			return j, err
		}
		claimed, err := m.claim(j)
		if claimed {
			return j, nil
		}
		worker.HandBack(co, m.Broker, j, busyDelay)
		if err != nil {
			return j, fmt.Errorf("claiming job %s: %w", j.ShortID(), err)
		}
	}
}

func (m *Machine) claim(j job.Job) (claimed bool, err error) {
	if m.claims[j.ID] != nil {
		return false, nil
	}
	c := &claim{mark: m.mark(j)}
	if m.Shared {
		if c.lock, c.dirty, err = tryLock(filepath.Join(LockDir(), c.mark)); c.lock == nil {
			return false, err
		}
	}
	m.claims[j.ID] = c
	return true, nil
}

// Release gives up the claim, and then the job.
func (m *Machine) Release(co *aio.Co, j job.Job, state job.State, delay time.Duration) {
	m.unclaim(j)
	m.Broker.Release(co, j, state, delay)
}

func (m *Machine) unclaim(j job.Job) {
	c := m.claims[j.ID]
	delete(m.claims, j.ID)
	if c.dirty {
		m.surveyed = time.Time{}
	}
	if c.lock != nil {
		if !c.dirty {
			_ = os.Remove(c.lock.Path()) // one that stays costs the next attempt a search
		}
		_ = c.lock.Unlock()
	}
}

// mark has a part for the store's path, which outlasts its removal, and one for its
// anchor, which outlasts a move and is not shared by a copy. Either part finds a process.
func (c Config) mark(j job.Job) string {
	mark := job.Digest(c.Queue + "\x00" + j.ID)
	if c.Anchor != nil {
		mark += "-" + job.Digest(identity(c.Anchor)+"\x00"+j.ID)
	}
	return mark
}

func partsOf(marks ...string) (parts []string) {
	for _, mark := range marks {
		if mark != "" {
			parts = append(parts, strings.Split(mark, "-")...)
		}
	}
	return parts
}

func (m *Machine) sighted(mark string) bool {
	return slices.ContainsFunc(partsOf(mark), func(part string) bool { return m.marks[part] })
}

// Busy reports whether a process of any job is alive here. It suspends while it looks.
func Busy(co *aio.Co) (bool, error) {
	var m Machine
	err := m.survey(co)
	return len(m.marks) > 0, err
}

// StopOrphans stops what dead workers have left of jobs that no worker is to run again,
// and suspends until it has gone.
//
// If cancelled, StopOrphans may leave some running.
func StopOrphans(co *aio.Co, config Config, jobs []job.Job) error {
	m := New(nil, config)
	if err := m.survey(co); err != nil {
		return err
	}
	var marks []string
	for _, j := range jobs {
		if !m.sighted(m.mark(j)) {
			continue
		}
		if claimed, err := m.claim(j); err != nil {
			return err
		} else if claimed {
			defer m.unclaim(j)
			marks = append(marks, m.mark(j))
		}
	}
	if len(marks) == 0 {
		return nil
	}
	return co.Call(func(ctx context.Context) error { return stopAll(ctx, marks...) })
}
