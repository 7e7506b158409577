package aio

import (
	"log/slog"

	"github.com/aio-go/aio/internal/cancel"
	"github.com/aio-go/aio/internal/driver"
	"github.com/aio-go/aio/internal/observe"
	"github.com/aio-go/aio/internal/sched"
)

func init() {
	driver.LoopOf = func(v any) driver.Loop {
		co := v.(*Co)
		co.verify()
		return &co.loop.sched
	}
	driver.Begin = func(v any, owner driver.Loop) error {
		co := v.(*Co)
		if co.Checkpoint(); owner != nil && owner.(*sched.Scheduler) != &co.loop.sched {
			co.misuse("on a stream or socket of another loop", ownLoops)
		}
		return co.fault()
	}
	observe.Option = func(o observe.Observer) any {
		return Option(func(s *settings) { s.observers = append(s.observers, o) })
	}
}

// observedLoop is a Loop as observers see it.
type observedLoop Loop

func (l *observedLoop) Post(fn func()) bool { return l.sched.Post(sched.Func(fn)) }
func (l *observedLoop) AtExit(fn func())    { l.sched.AtExit(fn) }
func (l *observedLoop) Timers() int         { return l.sched.Timers() }
func (l *observedLoop) Stop(cause error)    { (*Loop)(l).stop(cause) }

func (l *observedLoop) Tasks(limit int) ([]observe.TaskInfo, int) { return (*Loop)(l).describe(limit) }

func (l *observedLoop) Log(level slog.Level, message string, args ...any) {
	(*Loop)(l).log().Log(&l.values, level, message, args...)
}

// observed is a task as observers see it.
type observed Co

func (t *observed) Name() string            { return (*Co)(t).Name() }
func (t *observed) Cancel(cause error) bool { return (*Co)(t).cancel(cause) }
func (t *observed) Cancelled() bool         { return t.state == Cancelled }
func (t *observed) Carrier() any            { return t.worker }

func (t *observed) Label() observe.Label {
	if n := t.notes.Load(); n != nil && n.name != "" {
		return observe.Label{Given: &n.name, Entry: t.entry}
	}
	return observe.Label{Entry: t.entry}
}

func (t *observed) Parent() observe.Task {
	if t.parent == nil {
		return nil
	}
	return (*observed)(t.parent.co)
}

func (l *Loop) attachObservers() {
	for i := range l.observers {
		if o := &l.observers[i]; o.Attach != nil {
			o.Attach((*observedLoop)(l), o)
		}
	}
}

func (co *Co) fault() error {
	for i := range co.loop.observers {
		if fault := co.loop.observers[i].Fault; fault != nil {
			if err := fault((*observed)(co)); err != nil {
				return err
			}
		}
	}
	return nil
}

// notify costs a loop without observers one branch.
func (l *Loop) notify(kind observe.Kind, co *Co, err error) {
	if l.observers != nil {
		l.emitFor(kind, co, err)
	}
}

//go:noinline
func (l *Loop) emitFor(kind observe.Kind, co *Co, err error) {
	e := observe.Event{Kind: kind, Err: err}
	if co != nil {
		e.Task = (*observed)(co)
	}
	l.emit(e)
}

func (l *Loop) emit(e observe.Event) {
	if l.current != nil {
		e.By = (*observed)(l.current)
	}
	for i := range l.observers {
		if event := l.observers[i].Event; event != nil {
			event(e)
		}
	}
}

// steer lets observers put off and reorder the tasks of a new turn.
func (l *Loop) steer() {
	if l.observers != nil {
		l.shuffle()
	}
}

// shuffle keeps other steps in their places, and lets no task overtake one: a group
// always hears of a child's end before the child's waiters do.
func (l *Loop) shuffle() {
	for _, o := range l.observers {
		if o.Hold != nil {
			l.hold(o.Hold)
		}
		for rest := l.sched.Turn(); o.Shuffle != nil && len(rest) > 0; {
			n := 0
			for n < len(rest) && isTask(rest[n]) {
				n++
			}
			if run := rest[:n]; n > 1 {
				o.Shuffle(n, func(i, j int) { run[i], run[j] = run[j], run[i] })
			}
			rest = rest[max(n, 1):]
		}
	}
}

// hold moves the tasks that an observer holds to the next turn.
func (l *Loop) hold(holds func(observe.Task) bool) {
	turn := l.sched.Turn()
	for i, s := range turn {
		if r, ok := s.(*resumption); ok && holds((*observed)(r)) {
			turn[i] = sched.Func(func() {})
			l.sched.Schedule(r)
		}
	}
}

func isTask(s sched.Step) bool {
	_, ok := s.(*resumption)
	return ok
}

// emitRequest is not inlined, or its event would deepen the stack of every request.
//
//go:noinline
func (co *Co) emitRequest(owner cancel.Owner, cause error) {
	co.loop.emit(observe.Event{Kind: observe.Requested, Task: (*observed)(co), Owner: owner.String(), Err: cause})
}
