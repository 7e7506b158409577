package analyzer

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
)

// checkOutlive reports a value that needs the ctx of a Call, and leaves the scope or
// task with which that ctx ends.
func (c *checker) checkOutlive(f *function) {
	if c.fullRole(f.at)&fenced != 0 {
		for _, e := range c.exits(f) {
			if t := c.tieOf(e.value, e.at); c.fence(t) == f && c.isUsedAfter(f, e) {
				c.reportOutlives(e.value, "this "+short(t.kind), t.kind, f.at)
			}
		}
	}
	for step, call := range f.calls() {
		for i, arg := range call.Args {
			at := step.ChildAt(edge.CallExpr_Args, i)
			r, t := c.fullRole(at), c.tiesOfValue(arg)
			if r&viaCall != 0 {
				t.ToScope = t.ToArgument
			}
			if r&fenced != 0 && t.ToScope != "" && c.funcObject(arg) != nil && c.isNeeded(step, nil) {
				c.reportOutlives(arg, "the "+short(t.ToScope)+" that "+spelled(arg)+" returns", t.ToScope, at)
			}
		}
	}
}

func (c *checker) reportOutlives(at ast.Node, what, kind string, body cursor) {
	owner := "scope"
	if c.roleOf(body)&newTask != 0 {
		owner = "task"
	}
	if call, ok := body.Parent().Node().(*ast.CallExpr); ok {
		owner += " of " + spelled(call.Fun)
	}
	c.reportf(at, "%s needs the ctx of its Call, which ends with the %s; %s in there", what, owner, diesWithContext[kind])
}

// isUsedAfter reports whether what leaves f by e may be put to use outside f.
func (c *checker) isUsedAfter(f *function, e exit) bool {
	target, stored := c.operandOf(e.target)
	switch {
	case stored && target.root != nil && target.root.Kind() == types.LocalVar:
		return slices.ContainsFunc(c.reads[target.root], func(use cursor) bool {
			return !f.at.Contains(use) && use.Node().Pos() > f.body.Pos() && c.isNeeded(use, nil)
		})
	case isA[*ast.ReturnStmt](e.at.Node()) && f.at.ParentEdgeKind() == edge.CallExpr_Args:
		return c.isNeeded(f.at.Parent(), nil)
	}
	return true
}

// isNeeded reports whether the value of the expression at is put to a use that needs
// its ctx. To close it is not one, and nor is to look at a response's status or header.
func (c *checker) isNeeded(at cursor, seen []*types.Var) bool {
	var holder ast.Expr
	switch parent := at.Parent(); at.ParentEdgeKind() {
	case edge.ExprStmt_X, edge.BinaryExpr_X, edge.BinaryExpr_Y:
		return false
	case edge.IndexExpr_X:
		return parent.ParentEdgeKind() != edge.AssignStmt_Lhs && c.isNeeded(parent, seen)
	case edge.CallExpr_Args:
		return c.callee(parent.Node()) != "len"
	case edge.SelectorExpr_X:
		switch name, t := selected(at), c.info.TypeOf(parent.Node().(ast.Expr)); {
		case name == "Await", name == "Result":
			return c.isNeeded(parent.Parent(), seen)
		case name == "Close", name == "Rollback", underlying[*types.Basic](t) != nil:
			return false
		case name == "Body":
			return c.isNeeded(parent, seen)
		}
		return typeName(c.info.TypeOf(at.Node().(ast.Expr))) != "net/http.Response"
	case edge.AssignStmt_Rhs:
		holder = parent.Node().(*ast.AssignStmt).Lhs[at.ParentEdgeIndex()]
	case edge.RangeStmt_X:
		holder = parent.Node().(*ast.RangeStmt).Value
	default:
		return true
	}
	v := c.variable(holder)
	if id, ok := holder.(*ast.Ident); holder == nil || ok && id.Name == "_" || slices.Contains(seen, v) {
		return false
	}
	return v == nil || v.Kind() != types.LocalVar ||
		slices.ContainsFunc(c.reads[v], func(use cursor) bool { return c.isNeeded(use, append(seen, v)) })
}
