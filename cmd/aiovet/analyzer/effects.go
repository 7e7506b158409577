package analyzer

import (
	"cmp"
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
)

// effects is what a call may do to its caller.
type effects struct {
	Blocks   string // the operation that blocks, unless that is reported where it stands
	Suspends bool
	Exposed  bool // a cancellation can unwind it: it is under no Cleanup or Intercept
	Recovers bool // if deferred, it may stop a cancellation
	Swallows bool // it defers a function that Recovers
}

// A summary is what other packages know of a function.
type summary struct {
	Effects effects
	Params  []role   // how it runs each of its arguments
	Choices []choice // what it does about each of them
	Locks   []string // the advice for the lock under which it runs each of them
	Holds   []exportedHold
	Fragile bool // its cleanup goes wrong if a function that it is given unwinds
	Ties    ties
}

func (*summary) AFact() {}

var (
	suspension    = effects{Suspends: true, Exposed: true}
	neverSuspends = names(`aio.Co.Go aio.Co.After aio.Co.Cancelling aio.Co.Uncancel aio.Co.Watch
		aio.Co.Loop aio.Co.Logger aio.Co.Name aio.Co.Values aio.NewFuture aio.Spawn`)
	onlyThrows = names(`aio.Co.Checkpoint aio.Co.Rethrow`)
)

// then returns the effects of doing e and making a call that has next.
func (e effects) then(next effects) effects {
	e.Blocks = cmp.Or(e.Blocks, next.Blocks)
	e.Suspends = e.Suspends || next.Suspends
	e.Exposed = e.Exposed || next.Exposed
	return e
}

// inferEffects spreads effects from callees to callers until nothing changes.
func (m *model) inferEffects() {
	for _, f := range m.functions {
		f.effects.Recovers = m.swallowingRecover(f) != nil
	}
	for changed := true; changed; {
		changed = false
		for _, f := range m.functions {
			e := f.effects
			for _, step := range f.steps {
				next := m.effectsOf(step)
				if next.Blocks != "" && (m.onLoop(f) || m.ignores.covers(step.Node().Pos())) {
					next.Blocks = ""
				}
				e = e.then(next)
				e.Swallows = e.Swallows || next.Recovers && isDeferred(step)
			}
			changed = changed || e != f.effects
			f.effects = e
		}
	}
}

// effectsOf returns the effects of one of a function's steps.
func (m *model) effectsOf(step cursor) effects {
	switch n := step.Node().(type) {
	case *ast.CallExpr:
		return m.callEffects(step, n)
	case *ast.RangeStmt:
		if m.signatureOf(n.X) != nil {
			if m.passesCo(m.origin(n.X)) {
				return suspension
			}
			return m.valueEffects(n.X)
		}
	}
	return effects{Blocks: m.channelOperation(step)}
}

func (m *model) callEffects(step cursor, call *ast.CallExpr) effects {
	e, name := m.valueEffects(call.Fun), m.callee(call)
	if m.usesStream(call, m.isSlowStream) {
		e.Blocks = short(name)
	}
	e.Suspends = e.Suspends || m.usesStream(call, m.isView)
	for i, arg := range call.Args {
		r := m.fullRole(step.ChildAt(edge.CallExpr_Args, i))
		if r&here == 0 || name == "aio.Defers.Add" {
			continue
		}
		inner := m.valueEffects(arg)
		if scopes.has(name) && m.isOpaque(arg) {
			inner = suspension
		}
		inner.Exposed = inner.Exposed && r&here != protected && r&intercepted == 0
		e = e.then(inner)
	}
	return e
}

// valueEffects returns the effects of calling the function value fun.
func (m *model) valueEffects(fun ast.Expr) effects {
	fn, sig := m.funcObject(fun), m.signatureOf(fun)
	if sig == nil || m.info.Types[fun].IsType() || m.info.Types[fun].IsBuiltin() {
		return effects{}
	}
	name := qualified(fn)
	switch {
	case adviceFor(name) != "":
		return effects{Blocks: short(name)}
	case onlyThrows.has(name):
		return effects{Exposed: true}
	case name == "aio.Co.Defers":
		return effects{Suspends: true}
	case neverSuspends.has(name), scopes.has(name) && name != "aio.Co.Group":
		return effects{}
	case fn != nil && packageKey(fn.Pkg()) == "aio" && fn.Exported():
		if recv := fn.Signature().Recv(); coParam(sig) != nil || recv != nil && isCo(recv.Type()) {
			return suspension
		}
		return effects{}
	case callsOnGoroutine.has(name): // errgroup's Go waits only under a limit
		return effects{}
	case m.isOpaque(fun) && coParam(sig) != nil:
		return suspension
	}
	if f := m.resolve(fun); f != nil {
		return f.effects
	}
	return m.imported[fn].Effects
}

// isOpaque reports whether fun is an interface's method or a function value whose
// body is unknown.
func (m *model) isOpaque(fun ast.Expr) bool {
	if fn := m.funcObject(fun); fn != nil {
		recv := fn.Signature().Recv()
		return recv != nil && types.IsInterface(recv.Type())
	}
	return m.resolve(fun) == nil
}

// mayUnwind reports whether a cancellation can be thrown from a step of f. A function
// that a task's code is handed may well have captured the Co.
func (m *model) mayUnwind(f *function, step cursor) bool {
	if m.effectsOf(step).Exposed {
		return true
	}
	call, ok := step.Node().(*ast.CallExpr)
	if !ok || !f.supposed && !m.onLoop(f) {
		return false
	}
	v := m.variable(call.Fun)
	return v != nil && v.Kind() == types.ParamVar
}

// unwindsAfter reports whether a cancellation can be thrown in f once the deferred
// call has been registered.
func (m *model) unwindsAfter(f *function, deferred cursor) bool {
	for _, step := range m.stepsAfter(f, deferred.Node(), nil) {
		if m.mayUnwind(f, step) {
			return true
		}
	}
	return false
}
