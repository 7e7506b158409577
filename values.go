package aio

import (
	"context"
	"runtime/pprof"
)

// values is a task's local values: a context that never ends.
type values struct {
	ctx    context.Context
	labels memo
}

// A memo is a context that remembers its last answer. Every task sets its pprof
// labels as it starts, and should not pay for a search each time.
type memo struct {
	context.Context
	key, value any
}

func (m *memo) Value(key any) any {
	if key != m.key {
		m.key, m.value = key, m.Context.Value(key)
	}
	return m.value
}

// Values returns the task's local values as a context that never ends, for
// ctx.Value, slog.InfoContext and the like. Do not block on it; use [Call].
//
// A task starts with the values of the task that started it, main with those of
// Run's ctx, and a task of [Do] with those of Do's. The ctx of a Call has them too.
func (co *Co) Values() context.Context {
	co.verify()
	return co.values.ctx
}

// WithValues runs body with the values of ctx, which is usually derived from
// [Co.Values], as the task's own. That includes any pprof labels. ctx's deadline
// and cancellation are ignored. It does not suspend unless body does.
func (co *Co) WithValues(ctx context.Context, body func() error) error {
	co.verifyRunning()
	defer co.setValues(co.values)
	co.setValues(&values{ctx: context.WithoutCancel(ctx)})
	return body()
}

func (co *Co) setValues(v *values) {
	co.values = v
	v.labels.Context = v.ctx
	pprof.SetGoroutineLabels(&v.labels)
}
