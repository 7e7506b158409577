package analyzer

import (
	"go/ast"
	"go/types"
)

// stopsPanics are the scopes that may end an unwinding.
var stopsPanics = names(`aio.Co.Timeout aio.Co.TimeoutAt aio.Co.Group aio.Co.Cleanup aio.Co.Recover aio.Co.Graceful aio.Co.Intercept`)

// checkYield reports an iterator that runs its caller's loop body inside a scope.
func (c *checker) checkYield(f *function) {
	for yield := range f.sig.Params().Variables() {
		if !isYield(f, yield) {
			continue
		}
		for _, use := range c.reads[yield] {
			for inner := c.enclosing(use); inner != f && c.roleOf(inner.at)&here != 0; inner = inner.parent {
				if scope := c.scopeOf(inner, f); scope != nil {
					c.reportf(use.Node(), "%s is called inside %s, which cannot stop what unwinds from the loop body, since Go forbids "+
						"recovering it; get the value inside the scope, and call %[1]s after it", yield.Name(), spelled(scope.Fun))
				}
			}
		}
	}
}

// isYield reports whether param is the yield of an iterator, or is passed on as one.
func isYield(f *function, param *types.Var) bool {
	sig := underlying[*types.Signature](param.Type())
	if sig == nil || sig.Params().Len() > 2 || sig.Results().Len() != 1 || !isBool(sig.Results().At(0).Type()) {
		return false
	}
	return param.Name() == "yield" || f.sig.Params().Len() == 1 && f.sig.Results().Len() == 0
}

// scopeOf returns the call under outer that makes body the body of a scope, or nil.
func (c *checker) scopeOf(body, outer *function) *ast.CallExpr {
	for at := range outer.at.Preorder((*ast.CallExpr)(nil)) {
		call := at.Node().(*ast.CallExpr)
		if stopsPanics.has(c.callee(call)) && c.resolve(call.Args[len(call.Args)-1]) == body ||
			c.callee(call) == "aio.Co.Catch" && c.resolve(call.Args[0]) == body && c.everCalls(at, "aio.Co.Uncancel") {
			return call
		}
	}
	return nil
}
