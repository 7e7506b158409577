// Package aio gives Go the tasks and cancellation of Python's asyncio, with three
// promises added: a cancellation is never lost, cleanup is bounded, and no task's
// failure vanishes.
//
// # Tasks
//
// [Run] starts a loop, which runs one task at a time. A task is a function that
// takes a [*Co]. It gives way only where it suspends: in [Co.Sleep], in an Await, in
// a queue's Get. The code between two suspensions is atomic, so tasks share state
// without locks. Start tasks in a [Co.Group], which ends only when they all have.
//
// # Cancellation
//
// [Task.Cancel], [Co.Timeout] and a group's first failure each ask a task to stop.
// That request is thrown at the task's suspension: the task unwinds from there, as in
// a panic, and its deferred calls run.
// A task never gets its own cancellation as an error, so no "if err != nil" can
// swallow it. Only those who await the task see [ErrCancelled].
//
//	for {
//		job, err := q.Get(co) // a cancellation unwinds from here
//		if err != nil {
//			return err
//		}
//		run := func() error { return handle(co, job) }
//		settle := func(outcome error) error { return ack(co, job, outcome) }
//		if err := co.Finally(run, 2*time.Second, settle); err != nil {
//			slog.Error("job failed", "err", err)
//		}
//	}
//
// Use defer for cleanup that does not suspend, and [Co.Finally] for cleanup that
// does. Use [Co.Catch] to act on a cancellation, [Shield] to keep one from the work
// that you await, and [Co.Recover] in place of recover.
//
// A request sometimes has to wait: for a [Co.Cleanup] to end, or for awaited work that
// finishes all the same. It is then overdue, and the next call that could suspend
// throws it, even a call that has no need to wait.
//
// # Goroutines
//
// A blocking call in a task stalls the whole loop. [Call] runs it on a goroutine,
// with a context that the task's cancellation ends. [Do] goes the other way, and
// lets any goroutine run a task. One loop uses one core; for more, run more loops.
//
// In the repository, docs/tutorial.md teaches these ideas one at a time, and
// docs/cancellation.md has the rules in full.
package aio
