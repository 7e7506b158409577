package aio

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/aio-go/aio/internal/list"
	"github.com/aio-go/aio/internal/observe"
	"github.com/aio-go/aio/internal/sched"
)

// walk yields every live task with its depth, each before its children.
func (l *Loop) walk() iter.Seq2[*Co, int] {
	type entry struct {
		co    *Co
		depth int
	}
	return func(yield func(*Co, int) bool) {
		var todo []entry
		push := func(tasks *list.List[*Co], depth int) {
			for co := range tasks.Backward() {
				if co.state == Pending {
					todo = append(todo, entry{co, depth})
				}
			}
		}
		for push(&l.tasks, 0); len(todo) > 0; {
			e := todo[len(todo)-1]
			todo = slices.Delete(todo, len(todo)-1, len(todo))
			if !yield(e.co, e.depth) {
				return
			}
			for g := e.co.group(); g != nil; g = g.outer {
				push(&g.children, e.depth+1)
			}
		}
	}
}

// describe describes the first limit live tasks, and counts the rest. Only the
// loop's own goroutine may call it.
func (l *Loop) describe(limit int) (tasks []observe.TaskInfo, more int) {
	for co, depth := range l.walk() {
		if len(tasks) >= limit {
			more++
			continue
		}
		info := observe.TaskInfo{
			Task: (*observed)(co), Name: co.Name(), Depth: depth, State: "new",
			Trace: co.trace(), Requests: co.describeRequests(),
		}
		if co.worker != nil {
			info.State, info.Awaits = "waiting", co.describeWait(info.Trace.Site().Call)
			if co.worker.wait.kind == notWaiting {
				info.State = "ready"
			}
		}
		for s := co.scope; s != nil; s = s.outer {
			if s.timer.Armed() {
				info.Timeouts = append(info.Timeouts, observe.TimeoutInfo{Owner: s.owner().String(), Left: l.timeLeft(&s.timer)})
			}
		}
		tasks = append(tasks, info)
	}
	return tasks, more
}

func (l *Loop) timeLeft(t *sched.Timer) time.Duration { return time.Until(l.sched.Due(t)) }

func (co *Co) describeRequests() (infos []observe.RequestInfo) {
	if co.requests == nil {
		return nil
	}
	for r := range co.requests.All() {
		info := observe.RequestInfo{Owner: r.Owner.String(), Stage: r.Stage, Cause: r.Cause, Count: r.Times}
		if r.By != nil {
			info.By = r.By.Name()
		}
		infos = append(infos, info)
	}
	return infos
}

// describeWait says what co is waiting for in the library call named call.
func (co *Co) describeWait(call string) string {
	switch w := &co.worker.wait; {
	case w.kind == notWaiting:
		return "its turn"
	case w.kind == onTimer && w.timer.Armed():
		return fmt.Sprintf("a timer (%v left)", co.loop.timeLeft(&w.timer).Round(time.Millisecond))
	case w.kind == onTask:
		return fmt.Sprintf("task %q", w.task.Name())
	case w.kind == onShield && w.task != nil:
		return fmt.Sprintf("shielded task %q", w.task.Name())
	case w.kind == onFuture, w.kind == onShield:
		return "a future"
	case w.kind == onCall && w.call.manner != outlasts:
		return w.call.String()
	case co.group() != nil && w.queue == &co.group().joiner:
		return "its group's children"
	}
	return call
}
