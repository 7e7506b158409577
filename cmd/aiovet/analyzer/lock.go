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
			case r&inPlace != 0:
				c.checkHelperLocks(call, i)
			}
		}
	}
}

// stepsUnder returns the steps of f after lock that no path reaches unlocked.
func (c *checker) stepsUnder(f *function, lock *ast.CallExpr, kind lockKind) []cursor {
	takes := func(step cursor) bool { return c.operatesOn(step.Node(), kind.take, lock) }
	releases := func(step cursor) bool { return !isDeferred(step) && c.releases(step, kind, lock) }
	unlocked := c.stepsAfter(f, nil, takes)
	for _, step := range f.steps {
		if releases(step) {
			unlocked = append(unlocked, c.stepsAfter(f, step.Node(), takes)...)
		}
	}
	return slices.DeleteFunc(c.stepsAfter(f, lock, releases), func(step cursor) bool {
		return isDeferred(step) || slices.Contains(unlocked, step)
	})
}

// eachLock calls visit for each lock that f takes, with the steps that run under it.
func (c *checker) eachLock(f *function, visit func(lock *ast.CallExpr, kind lockKind, under []cursor)) {
	for _, step := range f.steps {
		for _, kind := range lockKinds {
			if kind.take.has(c.callee(step.Node())) && !isDeferred(step) {
				lock := step.Node().(*ast.CallExpr)
				visit(lock, kind, c.stepsUnder(f, lock, kind))
			}
		}
	}
}

// checkHelperLocks reports a call whose callee runs its i'th argument, which
// suspends, under a lock.
func (c *checker) checkHelperLocks(call *ast.CallExpr, i int) {
	helper := c.resolve(call.Fun)
	if helper == nil || i >= helper.sig.Params().Len() || coParam(c.signatureOf(call.Args[i])) != nil {
		return
	}
	c.eachLock(helper, func(_ *ast.CallExpr, kind lockKind, under []cursor) {
		for _, step := range under {
			if inner, ok := step.Node().(*ast.CallExpr); ok && c.variable(inner.Fun) == helper.sig.Params().At(i) {
				c.reportf(call, "the function passed to %s suspends under a lock, %s", spelled(call.Fun), kind.advice)
			}
		}
	})
}

// releases reports whether step unlocks what lock locks, itself or in a function
// that it calls or is passed.
func (c *checker) releases(step cursor, kind lockKind, lock *ast.CallExpr) bool {
	call, ok := step.Node().(*ast.CallExpr)
	if !ok {
		return false
	}
	if c.operatesOn(call, kind.release, lock) {
		return true
	}
	for _, e := range append([]ast.Expr{call.Fun}, call.Args...) {
		if helper := c.resolve(e); helper != nil {
			first := slices.IndexFunc(helper.steps, func(s cursor) bool {
				return kind.take.has(c.callee(s.Node())) || kind.release.has(c.callee(s.Node()))
			})
			if first >= 0 && kind.release.has(c.callee(helper.steps[first].Node())) {
				return true
			}
		}
	}
	return false
}

// operatesOn reports whether n calls one of methods on the same mutex as lock.
func (c *checker) operatesOn(n ast.Node, methods nameSet, lock *ast.CallExpr) bool {
	if !methods.has(c.callee(n)) {
		return false
	}
	a, b := receiver(n.(*ast.CallExpr)), receiver(lock)
	return a == nil || b == nil || types.ExprString(a) == types.ExprString(b)
}
