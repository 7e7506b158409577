package analyzer

import (
	"go/ast"
	"slices"

	"golang.org/x/tools/go/ast/edge"
)

// checkDeferredSuspension reports a deferred call that suspends outside a Cleanup.
func (c *checker) checkDeferredSuspension(f *function) {
	if c.isProtected(f) {
		return
	}
	for _, step := range f.steps {
		if !isDeferred(step) {
			continue
		}
		steps := []cursor{step}
		if lit, ok := step.Node().(*ast.CallExpr).Fun.(*ast.FuncLit); ok {
			steps = slices.Concat(c.byNode[lit].steps, steps)
		}
		if i := slices.IndexFunc(steps, c.waitsExposed); i >= 0 {
			c.reportf(steps[i].Node(), "%s suspends in a deferred call, where a cancellation cuts it short and discards "+
				"what the function was returning; use Co.Finally or Co.Cleanup", describe(steps[i]))
		}
	}
}

// waitsExposed reports whether a cancellation can cut step short. A call on a view does
// not unwind, but is cut short all the same.
func (c *checker) waitsExposed(step cursor) bool {
	e := c.effectsOf(step)
	call, isCall := step.Node().(*ast.CallExpr)
	return e.Suspends && e.Exposed || isCall && c.usesStream(call, c.isView)
}

// isProtected reports whether f runs only inside a Cleanup.
func (c *checker) isProtected(f *function, callees ...*function) bool {
	if f == nil || slices.Contains(callees, f) {
		return false
	}
	uses := c.usesOf(f)
	return len(uses) > 0 && !slices.ContainsFunc(uses, func(use cursor) bool {
		r := c.roleOf(use)
		return r != protected && (r != inPlace || !c.isProtected(c.enclosing(use), append(callees, f)...))
	})
}

// checkDropped reports a Cleanup, Finally or Defers whose error goes nowhere.
func (c *checker) checkDropped(f *function) {
	for _, step := range f.steps {
		if step.ParentEdgeKind() != edge.ExprStmt_X && !isDeferred(step) {
			continue
		}
		switch c.callee(step.Node()) {
		case "aio.Co.Cleanup":
			c.reportf(step.Node(), "the error of Cleanup is dropped, so cleanup that fails or runs out of time goes unseen; "+
				"handle it, or use Co.Finally, which carries it through a cancellation")
		case "aio.Co.Finally", "aio.Co.Defers":
			c.reportf(step.Node(), "the error of %s is dropped, so a failure of its body or its cleanup goes unseen; return or handle it",
				bareName(step.Node().(*ast.CallExpr)))
		}
	}
}
