package analyzer

import (
	"go/ast"
	"slices"

	"golang.org/x/tools/go/analysis"
)

// checkFragile reports a function that can unwind, and is given to code which was not
// written for that.
func (c *checker) checkFragile(f *function) {
	for _, call := range f.calls() {
		for i, arg := range call.Args {
			if r := c.argumentRole(call, i); r&here != 0 && r&intercepted == 0 && c.valueEffects(arg).Exposed && c.callsFragile(call) {
				c.reportf(call, "the function passed to %s can unwind, which skips or misleads its cleanup; "+
					"turn the cancellation into an error with Co.Intercept", spelled(call.Fun))
			}
		}
	}
}

func (m *model) callsFragile(call *ast.CallExpr) bool {
	if f := m.resolve(call.Fun); f != nil {
		return m.isFragile(f)
	}
	return m.imported[m.funcObject(call.Fun)].Fragile
}

// isFragile reports whether f's cleanup would go wrong if a function that it is given
// unwound. In task code that is reported where it stands.
func (m *model) isFragile(f *function) (fragile bool) {
	isGiven := func(e ast.Expr) bool {
		_, ok := f.input(m.variable(e))
		return ok && m.signatureOf(e) != nil
	}
	if f.supposed || m.onLoop(f) {
		return false
	}
	m.holdsOf(f) // which must not keep the supposition
	f.supposed = true
	defer func() { f.supposed = false }()
	runs := false
	for _, call := range f.calls() {
		runs = runs || isGiven(call.Fun)
		fragile = fragile || slices.ContainsFunc(call.Args, isGiven) && m.callsFragile(call)
	}
	if runs {
		c := &checker{model: m, report: func(analysis.Diagnostic) { fragile = true }, reported: map[analysis.Range]bool{}}
		c.checkOutcome(f)
		c.checkRelease(f)
	}
	return fragile
}
