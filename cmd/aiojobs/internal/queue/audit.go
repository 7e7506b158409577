package queue

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/store"
)

// audit finds what a suspect store has lost, and tells the user. Every command does so
// again until the loss is repaired.
func (q *Queue) audit(co *aio.Co) error {
	if q.InDoubt() {
		q.cfg.Warn("the store in %s is damaged, and may have lost jobs or results that cannot be named; run or submit every one of its files again", q.cfg.Dir)
	}
	if !q.store.Suspect {
		q.sound = true
		return nil
	}
	jobs, err := q.List(co, "")
	if err != nil {
		return err
	}
	audit, err := aio.Call(co, func(context.Context) (*store.Audit, error) { return q.store.Audit(jobs) })
	if err != nil {
		return err
	}
	q.lost = audit.Lost
	q.describeDamage()
	if err := q.withdraw(co, audit.Ghosts); err != nil {
		return err
	}
	mark, err := q.Mark(co)
	if err != nil {
		return err
	}
	err = co.Call(func(context.Context) error { return audit.Commit(mark) })
	if err != nil && len(q.lost) > 0 {
		return fmt.Errorf("noting the damage: %w", err)
	}
	q.sound = err == nil && len(q.lost) == 0 // a full disk need not stop a look at the store
	return nil
}

func (q *Queue) describeDamage() {
	say := func(format string, args ...any) {
		q.cfg.Warn("the store in %s is damaged: %s", q.cfg.Dir, fmt.Sprintf(format, args...))
	}
	for _, damage := range q.store.Damage {
		if len(q.lost) == 0 && !q.InDoubt() {
			damage += "; that is mended, and no job or result is known to be lost"
		}
		say("%s", damage)
	}
	for _, batch := range slices.Sorted(maps.Keys(q.lost)) {
		loss := q.lost[batch]
		if n := len(loss.Jobs); n > 0 {
			say("%s has lost %d of its jobs (%s); running or submitting the file again restores them", batch, n, abridge(loss.Jobs))
		}
		if n := len(loss.Results); n > 0 {
			say("%s has lost the results of %d of its jobs (%s), which will run again", batch, n, abridge(loss.Results))
		}
	}
}

// InDoubt reports whether damage may have removed more than [Queue.Lost] knows of.
func (q *Queue) InDoubt() bool { return !q.Shared() && q.store.InDoubt() }

// Lost returns how many jobs of a batch, or of all if batch is empty, damage has removed.
func (q *Queue) Lost(batch string) (n int) {
	for name, loss := range q.lost {
		if batch == "" || name == batch {
			n += len(loss.Jobs)
		}
	}
	return n
}
