package analyzer

import (
	"go/ast"

	"golang.org/x/tools/go/ast/edge"
)

// checkDeferredSuspension reports a deferred call that suspends outside a Cleanup.
func (c *checker) checkDeferredSuspension(f *function) {
	if c.isProtected(f) {
		return
	}
	for _, step := range f.steps {
		if !isDeferred(step) || !c.effectsOf(step).Exposed {
			continue
		}
		if lit, ok := step.Node().(*ast.CallExpr).Fun.(*ast.FuncLit); ok {
			for _, inner := range c.byNode[lit].steps {
				if c.effectsOf(inner).Exposed {
					step = inner
					break
				}
			}
		}
		c.reportf(step.Node(), "%s suspends in a deferred call, where a cancellation cuts it short and discards "+
			"what the function was returning; use Co.Finally or Co.Cleanup", describe(step))
	}
}

// isProtected reports whether f runs only inside a Cleanup.
func (c *checker) isProtected(f *function) bool {
	for ; f != nil; f = f.parent {
		if r := c.roleOf(f.at); r != inPlace {
			return r == protected
		}
	}
	return false
}

// checkDropped reports a Cleanup or Finally whose error goes nowhere.
func (c *checker) checkDropped(f *function) {
	for _, step := range f.steps {
		if step.ParentEdgeKind() != edge.ExprStmt_X && !isDeferred(step) {
			continue
		}
		switch c.callee(step.Node()) {
		case "aio.Co.Cleanup":
			c.reportf(step.Node(), "the error of Cleanup is dropped, so cleanup that fails or runs out of time goes unseen; "+
				"handle it, or use Co.Finally, which carries it through a cancellation")
		case "aio.Co.Finally":
			c.reportf(step.Node(), "the error of Finally is dropped, so a failure of its body or its cleanup goes unseen; return or handle it")
		}
	}
}
