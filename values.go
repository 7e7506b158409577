package aio

import (
	"cmp"
	"context"
	"runtime/pprof"
	"time"
)

// values is a task's local values: a context that never ends. Unlike
// context.WithoutCancel, it allocates nothing to be made or asked.
type values struct {
	from     context.Context
	deadline time.Time // of the ctx of Run or Do, for the task that this made
	behind   *values   // asked for what from lacks; may be nil

	labels      any // the answer that labelsOf gives
	labelsKnown bool
}

func (*values) Deadline() (time.Time, bool) { return time.Time{}, false }
func (*values) Done() <-chan struct{}       { return nil }
func (*values) Err() error                  { return nil }

func (v *values) Value(key any) any {
	value := v.from.Value(key)
	if value == nil && v.behind != nil {
		return v.behind.Value(key)
	}
	return value
}

// label gives the calling goroutine v's pprof labels.
func (v *values) label() { pprof.SetGoroutineLabels(labelsOf{v}) }

// labelsOf remembers the one value that pprof asks for. Every task sets its labels
// as it starts, and should not pay for a search each time.
type labelsOf struct{ *values }

func (l labelsOf) Value(key any) any {
	if !l.labelsKnown {
		l.labels, l.labelsKnown = l.values.Value(key), true
	}
	return l.labels
}

// Values returns the task's local values as a context that never ends, for
// ctx.Value, slog.InfoContext and the like. Do not block on it; use [Call].
//
// A task starts with the values of the task that started it, main with those of
// Run's ctx, and a task of [Do] with those of Do's. The ctx of a Call has them too.
// A callback has those that were current when it was registered.
func (co *Co) Values() context.Context {
	co.verify()
	return co.loop.presentValues(co.values)
}

// presentValues returns those of the running task or callback, or else otherwise.
func (l *Loop) presentValues(otherwise *values) *values {
	if l.current != nil {
		return l.current.values
	}
	return cmp.Or(l.calling, otherwise)
}

// WithValues runs body with the values of ctx, which is usually derived from
// [Co.Values], as the task's own. That includes any pprof labels. ctx's deadline
// and cancellation are ignored. It does not suspend unless body does.
func (co *Co) WithValues(ctx context.Context, body func() error) error {
	co.verifyRunning()
	defer co.setValues(co.values)
	co.setValues(&values{from: ctx, deadline: co.values.deadline})
	return body()
}

func (co *Co) setValues(v *values) {
	co.values = v
	v.label()
}
