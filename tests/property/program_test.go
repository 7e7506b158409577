package property_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/failure"
)

// A fault is an error or a panic's value that occurs once in a program.
type fault int

func (f fault) Error() string { return fmt.Sprintf("<fault %d>", int(f)) }

// A task is a task of the program, with the test's own account of it.
type task struct {
	handle   *aio.Task[struct{}]
	group    *aio.Group
	started  bool
	ended    bool
	asked    int // Cancel calls that the program has made and not refused
	refusals int
}

// A frame is where an op runs.
type frame struct {
	*world
	co        *aio.Co
	task      *task
	group     *aio.Group
	protected bool      // in a Cleanup of this task
	bound     time.Time // of the nearest Cleanup, in this task or above it
	unwinding bool      // in a handler or a deferred call, after a throw
}

func (f frame) block(ops []op) error {
	for _, o := range ops {
		f.check(f.bound.IsZero() || !time.Now().After(f.bound), "code ran after its Cleanup's bound")
		if err := f.run(o); err != nil {
			return err
		}
	}
	return nil
}

func (f frame) run(o op) error {
	co := f.co
	body := func() error { return f.block(o.body) }
	switch o.kind {
	case "sleep":
		f.sleep(o.duration())
	case "hang":
		f.sleep(time.Hour)
	case "fail":
		return f.newFault()
	case "panic":
		panic(f.newPanic())
	case "call", "failing-call", "deaf-call":
		return f.call(o)
	case "cancel":
		if t := f.tasks[o.n%len(f.tasks)]; t.handle.Cancel() {
			t.asked++
		}
	case "await", "shield":
		f.await(f.tasks[o.n%len(f.tasks)], o.kind == "shield")
	case "stop-group":
		if f.group != nil {
			f.group.Cancel()
		}
	case "stop-loop":
		f.stop()
	case "spawn":
		f.spawn(co, frame{}, o.body)
	case "child":
		if f.group == nil {
			return f.run(op{kind: "group", body: []op{o}})
		}
		f.spawn(f.group, frame{bound: f.groupBounds[f.group]}, o.body).group = f.group
	case "group":
		return f.runGroup(o.body)
	case "timeout":
		return co.Timeout(o.duration(), body)
	case "cleanup":
		return co.Cleanup(o.duration(), func() error { return f.cleanup(o, o.body) })
	case "finally":
		return f.finally(o)
	case "catch", "refuse":
		return f.catch(o)
	case "recover":
		f.receive(co.Recover(body))
	case "intercept":
		f.receive(co.Intercept(body))
	case "try":
		f.receive(body())
	case "defer":
		defer func() {
			f.unwinding, f.deferred = true, true
			f.receive(co.Recover(func() error { return f.block(o.after) })) //aiovet:ignore a deferred suspension is what is tested
		}()
		f.receive(body()) // a throw in the deferred call would discard it
	case "swallow":
		f.swallow(body)
	case "retry":
		// Only aio can end this loop, unless the body refuses each request in turn,
		// or calls aio only from deferred calls, where swallowing cannot be seen.
		for refusals, tries := f.task.refusals, 0; f.swallow(body) && !f.unwinding && f.task.refusals == refusals; tries++ {
			if f.check(tries < 1000 || f.deferred, "a swallowing loop was not ended"); tries == 1000 {
				break
			}
		}
	}
	return nil
}

func (w *world) spawn(in aio.Spawner, f frame, ops []op) *task {
	t := new(task)
	w.tasks = append(w.tasks, t)
	t.handle = aio.Spawn(in, func(co *aio.Co) (struct{}, error) {
		t.started = true
		defer func() { t.ended = true }()
		f.world, f.co, f.task = w, co, t
		return struct{}{}, f.block(ops)
	})
	return t
}

// mustThrow reports whether the task has a cancellation to be given.
func (f frame) mustThrow() bool {
	return f.task.asked > f.task.refusals && !f.protected && !f.unwinding
}

func (f frame) sleep(d time.Duration) {
	f.co.Sleep(d)
	f.check(!f.mustThrow(), "a cancelled task got through a Sleep")
}

func (f frame) call(o op) error {
	var fault error
	if o.kind == "failing-call" {
		fault = f.reserveFault()
	}
	mustThrow := f.mustThrow()
	_, err := aio.Call(f.co, func(ctx context.Context) (int, error) {
		done := ctx.Done()
		if o.kind == "deaf-call" {
			done = nil
		}
		select {
		case <-done:
			return 0, errors.Join(ctx.Err(), f.commit(fault))
		case <-time.After(o.duration()):
			return 0, f.commit(fault)
		}
	})
	f.check(!mustThrow, "a cancelled task got through a Call")
	return err
}

func (f frame) await(t *task, shielded bool) {
	var a aio.Awaitable[struct{}] = t.handle
	if shielded {
		a = aio.Shield(a)
	}
	_, err := a.Await(f.co)
	// A child's failure is its group's to give out, and any number of tasks may ask
	// for another's.
	if t.handle.Done() && t.group == nil {
		f.tally(f.awaited, err)
	} else if _, remark := failure.During(err); remark != nil {
		f.tally(f.awaited, remark) // which is no failure, and so goes to whoever asks first
	}
}

func (f frame) runGroup(ops []op) error {
	f.group = nil
	defer func() {
		f.check(f.group == nil || !slices.ContainsFunc(f.tasks, func(t *task) bool { return t.group == f.group && !t.handle.Done() }),
			"a child outlived its group")
	}()
	return f.co.Group(func(g *aio.Group) error {
		f.group, f.groupBounds[g] = g, f.bound
		return f.block(ops)
	})
}

func (f frame) cleanup(o op, ops []op) error {
	if bound := time.Now().Add(o.duration()); f.bound.IsZero() || bound.Before(f.bound) {
		f.bound = bound
	}
	f.protected, f.unwinding = true, false
	defer func() { f.check(!time.Now().After(f.bound), "a cleanup ended after its bound") }()
	return f.block(ops)
}

func (f frame) finally(o op) error {
	var began, cleaned int
	defer func() { f.check(began == cleaned, "Finally did not run its cleanup once") }()
	return f.co.Finally(func() error {
		began++
		return f.block(o.body)
	}, o.duration(), func(error) error {
		cleaned++
		return f.cleanup(o, o.after)
	})
}

func (f frame) catch(o op) error {
	return f.co.Catch(func() error { return f.block(o.body) }, func(error) error {
		if o.kind == "refuse" {
			f.task.refusals += f.co.Cancelling() - f.co.Uncancel()
		}
		f.unwinding = true
		return f.block(o.after)
	})
}

// swallow runs body under a blanket recover, and reports whether that stopped a
// cancellation.
func (f frame) swallow(body func() error) (cancelled bool) {
	defer func() {
		err, _ := recover().(error) //aiovet:ignore this is the fault under test
		_, isPanic := errors.AsType[*aio.PanicError](err)
		cancelled = !isPanic && errors.Is(err, aio.ErrCancelled)
		f.swallowed = f.swallowed || err != nil
		f.receive(err)
	}()
	f.receive(body())
	return false
}
