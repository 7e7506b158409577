package analyzer

import (
	"go/ast"
	"go/types"
	"slices"
)

// A lockKind is something that a task must not hold while it is suspended.
type lockKind struct {
	take, release nameSet
	advice        string
}

var lockKinds = []lockKind{
	{
		names(`sync.Mutex.Lock sync.RWMutex.Lock sync.RWMutex.RLock sync.Locker.Lock`),
		names(`sync.Mutex.Unlock sync.RWMutex.Unlock sync.RWMutex.RUnlock sync.Locker.Unlock`),
		"so the next task to lock it blocks the loop for good; unlock first, or use aiosync.Mutex",
	},
	{
		names(`runtime.LockOSThread`),
		names(`runtime.UnlockOSThread`),
		"which is fatal; do the work that needs the thread in aio.Call",
	},
}

// checkLocks reports a suspension under a mutex, a sync.Once or a locked thread.
func (c *checker) checkLocks(f *function) {
	if !f.effects.Suspends {
		return
	}
	c.eachLock(f, func(lock *ast.CallExpr, kind lockKind, under []cursor) {
		if i := slices.IndexFunc(under, func(step cursor) bool { return c.effectsOf(step).Suspends }); i >= 0 {
			c.reportf(under[i].Node(), "%s suspends after %s, %s", describe(under[i]), spelled(lock.Fun), kind.advice)
		}
	})
	for _, call := range f.calls() {
		for i, arg := range call.Args {
			switch r := c.argumentRole(call, i); {
			case !c.valueEffects(arg).Suspends:
			case r&underOnce != 0:
				c.reportf(call, "the function passed to %s suspends inside a sync.Once, so the next task to come blocks the loop for good; "+
					"share one task through aio.Shield, or use aiosync.Mutex", spelled(call.Fun))
			case r&inPlace != 0 && coParam(c.signatureOf(arg)) == nil: // with a Co, the callee is reported
				if advice := c.lockOnArgument(call, i); advice != "" {
					c.reportf(call, "the function passed to %s suspends under a lock, %s", spelled(call.Fun), advice)
				}
			}
		}
	}
}

// stepsUnder returns the steps of f after lock that no path reaches unlocked.
func (m *model) stepsUnder(f *function, lock *ast.CallExpr, kind lockKind) []cursor {
	takes := func(step cursor) bool { return m.operatesOn(step.Node(), kind.take, lock) }
	releases := func(step cursor) bool { return !isDeferred(step) && m.releases(step, kind, lock) }
	unlocked := m.stepsAfter(f, nil, takes)
	for _, step := range f.steps {
		if releases(step) {
			unlocked = append(unlocked, m.stepsAfter(f, step.Node(), takes)...)
		}
	}
	return slices.DeleteFunc(m.stepsAfter(f, lock, releases), func(step cursor) bool {
		return isDeferred(step) || slices.Contains(unlocked, step)
	})
}

// eachLock calls visit for each lock that f takes, with the steps that run under it.
func (m *model) eachLock(f *function, visit func(lock *ast.CallExpr, kind lockKind, under []cursor)) {
	for _, step := range f.steps {
		for _, kind := range lockKinds {
			if kind.take.has(m.callee(step.Node())) && !isDeferred(step) {
				lock := step.Node().(*ast.CallExpr)
				visit(lock, kind, m.stepsUnder(f, lock, kind))
			}
		}
	}
}

// lockOnArgument is lockAround for the parameter that receives call's i'th argument.
func (m *model) lockOnArgument(call *ast.CallExpr, i int) (advice string) {
	if helper, param := m.parameter(call, i); helper != nil {
		return m.lockAround(helper, param)
	}
	if locks := m.imported[m.funcObject(call.Fun)].Locks; i < len(locks) {
		return locks[i]
	}
	return ""
}

// lockAround returns the advice for the lock under which f calls param, or "".
func (m *model) lockAround(f *function, param *types.Var) (advice string) {
	if m.variableRole(param)&inPlace == 0 {
		return ""
	}
	m.eachLock(f, func(_ *ast.CallExpr, kind lockKind, under []cursor) {
		for _, step := range under {
			if call, ok := step.Node().(*ast.CallExpr); ok && m.variable(call.Fun) == param {
				advice = kind.advice
			}
		}
	})
	return advice
}

// releases reports whether step unlocks what lock locks, itself or in a function
// that it calls or is passed.
func (m *model) releases(step cursor, kind lockKind, lock *ast.CallExpr) bool {
	call, ok := step.Node().(*ast.CallExpr)
	if !ok {
		return false
	}
	if m.operatesOn(call, kind.release, lock) {
		return true
	}
	for _, e := range append([]ast.Expr{call.Fun}, call.Args...) {
		if helper := m.resolve(e); helper != nil {
			first := slices.IndexFunc(helper.steps, func(s cursor) bool {
				return kind.take.has(m.callee(s.Node())) || kind.release.has(m.callee(s.Node()))
			})
			if first >= 0 && kind.release.has(m.callee(helper.steps[first].Node())) {
				return true
			}
		}
	}
	return false
}

// operatesOn reports whether n calls one of methods on the same mutex as lock.
func (m *model) operatesOn(n ast.Node, methods nameSet, lock *ast.CallExpr) bool {
	if !methods.has(m.callee(n)) {
		return false
	}
	a, b := receiver(n.(*ast.CallExpr)), receiver(lock)
	return a == nil || b == nil || types.ExprString(a) == types.ExprString(b)
}
