package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/queue"
	"github.com/aio-go/aio/cmd/aiojobs/internal/store"
)

// rehearse prints the commands that a run would start, in that order.
func (b *batch) rehearse() error {
	exists, err := true, error(nil)
	if b.config.URL == "" {
		if exists, err = store.Exists(b.config.Dir); err != nil {
			return err
		}
	}
	return b.dryly(func(co *aio.Co) error {
		left := b.jobs
		if exists {
			err := b.open(co, func(co *aio.Co, q *queue.Queue) error {
				p, err := b.plan(co, q)
				if err == nil {
					left, err = toRun(co, q, p.kept, p.Enqueue)
				}
				return err
			})
			if err != nil && !errors.Is(err, queue.ErrNoQueue) {
				return err
			}
		}
		b.showDryRun(left, len(b.jobs))
		return nil
	})
}

func (a *app) rehearseWork() error {
	return a.dryly(func(co *aio.Co) error {
		return a.open(co, func(co *aio.Co, q *queue.Queue) error {
			jobs, err := q.List(co, "")
			if err != nil {
				return err
			}
			all := len(jobs)
			if q.Shared() { // where work leaves owed output to a run
				jobs = slices.DeleteFunc(jobs, job.Job.Finished)
			}
			if jobs, err = toRun(co, q, jobs, nil); err == nil {
				a.showDryRun(jobs, all)
			}
			return err
		})
	})
}

// dryly is withConsole for a body that must not convert the store by opening it.
func (a *app) dryly(body func(*aio.Co) error) error {
	if a.config.URL == "" {
		dir, discard, err := store.StandIn(a.config.Dir)
		if err != nil {
			return err
		}
		defer discard()
		a.config.Dir = dir
	}
	return a.withConsole(body)
}

// toRun returns the jobs that would start, in that order, once added has joined stored.
func toRun(co *aio.Co, q *queue.Queue, stored, added []job.Job) ([]job.Job, error) {
	again, err := unprintable(co, q, stored)
	stored = slices.DeleteFunc(stored, job.Job.Finished)
	slices.SortFunc(stored, func(a, b job.Job) int { return cmp.Compare(a.Ticket, b.Ticket) })
	return slices.Concat(stored, added, again), err
}

func (a *app) showDryRun(left []job.Job, all int) {
	var commands bytes.Buffer
	for _, j := range left {
		fmt.Fprintln(&commands, j.Command)
	}
	a.console.Output(&commands, new(bytes.Buffer))
	a.console.Say("a dry run: %d of %s would run", len(left), plural(all, "job"))
}
