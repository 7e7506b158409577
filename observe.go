package aio

import "github.com/aio-go/aio/internal/hook"

func init() {
	hook.LoopOf = func(v any) hook.Loop {
		co := v.(*Co)
		co.verify()
		return (*inside)(co.loop)
	}
	hook.Option = func(o hook.Observer) any {
		return Option(func(s *settings) { s.observers = append(s.observers, o) })
	}
}

// inside is a Loop as the sister packages see it.
type inside Loop

func (l *inside) Post(fn func()) bool     { return (*Loop)(l).post(funcStep(fn)) }
func (l *inside) Expect(delta int)        { l.expected += delta }
func (l *inside) Poller() hook.Poller     { return l.poller }
func (l *inside) SetPoller(p hook.Poller) { l.poller = p }
func (l *inside) AtExit(fn func())        { l.atExit = append(l.atExit, fn) }
func (l *inside) Stop(cause error)        { (*Loop)(l).stop(cause) }

func (l *inside) Tasks(limit int) ([]hook.TaskInfo, int) { return (*Loop)(l).describe(limit) }

// observed is a task as observers see it.
type observed Co

func (t *observed) Name() string            { return (*Co)(t).Name() }
func (t *observed) Cancel(cause error) bool { return (*Co)(t).cancel(cause) }
func (t *observed) Cancelled() bool         { return t.state == Cancelled }
func (t *observed) Carrier() any            { return t.worker }

func (t *observed) Label() hook.Label {
	if t.notes == nil {
		return hook.Label{Entry: t.entry}
	}
	return hook.Label{Given: t.notes.name, Entry: t.entry}
}

func (t *observed) Parent() hook.Task {
	if t.parent == nil {
		return nil
	}
	return (*observed)(t.parent.co)
}

func (l *Loop) attachObservers() {
	for i := range l.observers {
		if o := &l.observers[i]; o.Attach != nil {
			o.Attach((*inside)(l), o)
		}
	}
}

// notify costs a loop without observers one branch.
func (l *Loop) notify(kind hook.Kind, co *Co, err error) {
	if l.observers != nil {
		l.emitFor(kind, co, err)
	}
}

//go:noinline
func (l *Loop) emitFor(kind hook.Kind, co *Co, err error) {
	e := hook.Event{Kind: kind, Err: err}
	if co != nil {
		e.Task = (*observed)(co)
	}
	l.emit(e)
}

func (l *Loop) emit(e hook.Event) {
	if l.current != nil {
		e.By = (*observed)(l.current)
	}
	for _, o := range l.observers {
		if o.Event != nil {
			o.Event(e)
		}
	}
}

// shuffle lets observers put off and reorder the tasks of the turn. Other steps
// keep their places, and no task overtakes one: a group always hears of a child's
// end before the child's waiters do.
func (l *Loop) shuffle() {
	for _, o := range l.observers {
		if o.Hold != nil {
			l.hold(o.Hold)
		}
		for rest := l.turn; o.Shuffle != nil && len(rest) > 0; {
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
func (l *Loop) hold(holds func(hook.Task) bool) {
	for i, s := range l.turn {
		if co, ok := s.(*Co); ok && holds((*observed)(co)) {
			l.turn[i] = funcStep(func() {})
			l.schedule(co)
		}
	}
}

func isTask(s step) bool {
	_, ok := s.(*Co)
	return ok
}

// emitRequest is not inlined, or its event would deepen the stack of every request.
//
//go:noinline
func (co *Co) emitRequest(owner *scope, cause error) {
	co.loop.emit(hook.Event{Kind: hook.Requested, Task: (*observed)(co), Owner: owner.String(), Err: cause})
}
