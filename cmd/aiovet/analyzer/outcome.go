package analyzer

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

var (
	// tells matches the names of calls that may be made on a false belief without harm.
	tells = regexp.MustCompile(`^(Debug|Info|Warn|Error|Fatal|Log|Print|Fprint|Trace)|^Err$`)
	// computes are the calls that do nothing themselves, though their arguments may.
	computes = names(`fmt.Errorf fmt.Sprint* errors.* cmp.* time.* strings.* strconv.* len cap append`)
	// undoes matches the names of calls whose being skipped leaves something behind.
	undoes = regexp.MustCompile(`(?i)^(roll_?back|close|abort|release|remove|delete|nac?k|unlock|cancel|stop|kill|undo|clean|discard|requeue|revert|destroy|tear)`)
)

// checkOutcome reports a deferred call that takes a nil error for success, in a
// function that a cancellation can unwind with the error still nil.
func (c *checker) checkOutcome(f *function) {
	for _, step := range f.steps {
		if !isDeferred(step) {
			continue
		}
		call := step.Node().(*ast.CallExpr)
		deferred := c.resolve(call.Fun)
		if deferred == nil || c.everCalls(deferred.at, "recover", "aio.Co.Cancelling") {
			continue
		}
		for at := range deferred.at.Preorder((*ast.IfStmt)(nil), (*ast.CaseClause)(nil)) {
			cond, success, failure := branchesOf(at)
			tested, whenNil := c.nilTest(cond)
			if !whenNil {
				success, failure = failure, success
			}
			err := c.outerError(f, call, deferred, tested)
			if err == nil || !c.actsOnOutcome(success, failure) || !c.unwindsAfter(f, step) {
				continue
			}
			if !isA[*ast.FuncLit](call.Fun) {
				cond = call
			}
			c.reportf(cond, "a cancellation unwinds with %s still nil, so this deferred call takes it for success; "+
				"use Co.Finally, whose cleanup is given the outcome", err.Name())
			break
		}
	}
}

// branchesOf returns the condition of an if or a case, and the statements that run
// only when it is true and only when it is not.
func branchesOf(at cursor) (cond ast.Expr, then, otherwise []ast.Stmt) {
	var later []ast.Stmt
	if block, ok := at.Parent().Node().(*ast.BlockStmt); ok {
		later = block.List[at.ParentEdgeIndex()+1:]
	}
	switch n := at.Node().(type) {
	case *ast.CaseClause:
		if len(n.List) == 1 {
			return n.List[0], n.Body, later
		}
	case *ast.IfStmt:
		if n.Else != nil {
			otherwise = []ast.Stmt{n.Else}
		} else if endsInReturn(n.Body) {
			otherwise = later
		}
		return n.Cond, n.Body.List, otherwise
	}
	return nil, nil, nil
}

// nilTest returns the error that cond compares with nil, and whether cond needs it
// to be nil. Other comparisons with nil may be joined to it by &&; anything else may
// be a flag that tells a return from an unwinding, so tested is then nil.
func (c *checker) nilTest(cond ast.Expr) (tested ast.Expr, whenNil bool) {
	pending := []ast.Expr{cond}
	for len(pending) > 0 {
		e, ok := ast.Unparen(pending[0]).(*ast.BinaryExpr)
		switch pending = pending[1:]; {
		case ok && e.Op == token.LAND:
			pending = append(pending, e.X, e.Y)
		case !ok || !c.info.Types[e.Y].IsNil():
			return nil, false
		case isError(c.info.TypeOf(e.X)):
			tested, whenNil = e.X, e.Op == token.EQL
		}
	}
	return tested, whenNil
}

// outerError returns the error variable of f that tested, in the deferred function,
// reads directly or through a pointer. It returns nil for one that the deferred
// function has just set, or that starts out as a failure.
func (c *checker) outerError(f *function, call *ast.CallExpr, deferred *function, tested ast.Expr) *types.Var {
	v := c.variable(tested)
	if star, ok := tested.(*ast.StarExpr); ok {
		i := slices.Index(slices.Collect(deferred.sig.Params().Variables()), c.variable(star.X))
		if i < 0 || i >= len(call.Args) || !isA[*ast.UnaryExpr](call.Args[i]) {
			return nil
		}
		v = c.variable(call.Args[i].(*ast.UnaryExpr).X)
	}
	if v == nil || !isError(v.Type()) || !f.declares(v) || deferred.declares(v) || v.Kind() == types.ParamVar {
		return nil
	}
	for _, b := range c.writes[v] {
		sentinel, name := c.variable(b.value), c.callee(b.value)
		failed := sentinel != nil && sentinel.Kind() == types.PackageVar || name == "errors.New" || name == "fmt.Errorf"
		if failed && b.at.Parent().Parent().Node() == f.body && b.value.Pos() < call.Pos() ||
			within(b.value.Pos(), deferred.body) && b.value.Pos() < tested.Pos() && name != "errors.Join" && name != "fmt.Errorf" {
			return nil
		}
	}
	return v
}

// actsOnOutcome reports whether success does something that failure does not, or
// failure undoes something that success does not.
func (c *checker) actsOnOutcome(success, failure []ast.Stmt) bool {
	onSuccess, onFailure := c.actions(success), c.actions(failure)
	return slices.ContainsFunc(onSuccess, func(name string) bool { return !slices.Contains(onFailure, name) }) ||
		slices.ContainsFunc(onFailure, func(name string) bool { return undoes.MatchString(name) && !slices.Contains(onSuccess, name) })
}

// actions returns the bare names of what stmts call, other than to tell or compute.
func (c *checker) actions(stmts []ast.Stmt) (called []string) {
	ast.Inspect(&ast.BlockStmt{List: stmts}, func(n ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		if !ok || computes.has(c.callee(call)) || c.info.Types[call.Fun].IsType() {
			return true
		}
		name := types.ExprString(call.Fun)
		if name = name[strings.LastIndex(name, ".")+1:]; tells.MatchString(name) {
			return false
		}
		called = append(called, name)
		return true
	})
	return called
}
