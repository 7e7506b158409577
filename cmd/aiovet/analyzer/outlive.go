package analyzer

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
)

// diesWithContext gives the safe form for each type whose values stop working when
// the context that they were made with ends.
var diesWithContext = map[string]string{
	"net/http.Response": "read the body inside the function, and return the data",
	"net/http.Request":  "send the request inside the function",
	"io.ReadCloser":     "read it inside the function, and return the data",
	"database/sql.Rows": "scan the rows inside the function, and return the data",
	"database/sql.Row":  "scan the row inside the function, and return the data",
	"database/sql.Tx":   "finish the transaction inside the function, or begin it with context.WithoutCancel",
	"os/exec.Cmd":       "wait for the command inside the function, or use package aioexec",
	"context.Context":   "use it only inside the function, or detach it with context.WithoutCancel",
}

var finishes = names(`Close Commit Rollback Run Wait Output CombinedOutput Scan`)

// checkOutlive reports a value that leaves the function of a Call, and needs its ctx.
func (c *checker) checkOutlive(f *function) {
	const message = "%s needs the ctx of aio.Call, which ends when Call returns; %s"
	for step, call := range f.calls() {
		if name := c.callee(call); name != "aio.Call" && name != "aio.CallOrAbandon" || len(call.Args) < 2 {
			continue
		}
		fn := c.resolve(call.Args[1])
		if fn == nil || c.onlyHeaderUsed(step) {
			continue
		}
		for _, e := range c.leaving(fn) {
			switch kind := c.boundKind(e, fn); {
			case kind == "":
			case fn.parent != nil:
				c.reportf(e, message, "this "+short(kind), diesWithContext[kind])
			default:
				c.reportf(call.Args[1], message, "the "+short(kind)+" that "+spelled(call.Args[1])+" returns", diesWithContext[kind])
			}
		}
	}
}

// leaving returns the values that fn returns, or stores in a variable outside it.
func (c *checker) leaving(fn *function) (values []ast.Expr) {
	for at := range fn.at.Preorder((*ast.ReturnStmt)(nil), (*ast.AssignStmt)(nil)) {
		switch n := at.Node().(type) {
		case *ast.ReturnStmt:
			if len(n.Results) > 0 && c.enclosing(at) == fn {
				values = append(values, n.Results[0])
			}
		case *ast.AssignStmt:
			v := c.variable(n.Lhs[0])
			if v != nil && !v.IsField() && (!fn.declares(v) || v.Kind() == types.ResultVar) && !c.isFinished(fn, v) {
				values = append(values, n.Rhs[0])
			}
		}
	}
	return values
}

// boundKind returns the type of what, in e, depends on Call's ctx, or else "". e is in
// the last of chain, a series of functions through which the ctx has been passed.
func (c *checker) boundKind(e ast.Expr, chain ...*function) string {
	fn := chain[len(chain)-1]
	first := func(list []ast.Expr, chain ...*function) string {
		for _, e := range list {
			if kind := c.boundKind(e, chain...); kind != "" {
				return kind
			}
		}
		return ""
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v := c.variable(e)
		for _, b := range slices.Backward(c.writes[v]) {
			if b.value.End() <= e.Pos() && b.result == 0 && !c.isFinished(fn, v) {
				return c.boundKind(b.value, chain...)
			}
		}
		if v != nil && v.Kind() == types.ParamVar && fn.declares(v) && diesWithContext[typeName(v.Type())] != "" {
			return typeName(v.Type())
		}
	case *ast.SelectorExpr:
		if e.Sel.Name == "Body" {
			return c.boundKind(e.X, chain...)
		}
	case *ast.UnaryExpr:
		return c.boundKind(e.X, chain...)
	case *ast.KeyValueExpr:
		return c.boundKind(e.Value, chain...)
	case *ast.CompositeLit:
		return first(e.Elts, chain...)
	case *ast.CallExpr:
		t := c.info.TypeOf(e)
		if results, ok := t.(*types.Tuple); ok && results.Len() > 0 {
			t = results.At(0).Type()
		}
		kind, name, given := typeName(t), c.callee(e), first(e.Args, chain...)
		switch helper := c.resolve(e.Fun); {
		case given == "" || name == "context.WithoutCancel" || slices.Contains(chain, helper):
		case helper != nil:
			return first(c.leaving(helper), append(slices.Clip(chain), helper)...)
		case diesWithContext[kind] != "":
			return kind
		case streamWrappers.has(name) && kind != "" && !isError(t):
			return given
		}
	}
	return ""
}

// isFinished reports whether fn itself closes, commits or waits for what v holds on
// its main path, and so leaves only a record of it.
func (c *checker) isFinished(fn *function, v *types.Var) bool {
	return slices.ContainsFunc(c.reads[v], func(use cursor) bool {
		if selected(use) == "Body" {
			use = use.Parent()
		}
		for at := use; fn.at.Contains(at) && at != fn.at; at = at.Parent() {
			if at.ParentEdgeKind() == edge.IfStmt_Body && !within(v.Pos(), at.Node()) && endsInReturn(at.Node().(*ast.BlockStmt)) {
				return false
			}
		}
		return fn.at.Contains(use) && finishes.has(selected(use))
	})
}

// onlyHeaderUsed reports whether the result of call is a response whose body is
// only ever closed.
func (c *checker) onlyHeaderUsed(call cursor) bool {
	assign, ok := call.Parent().Node().(*ast.AssignStmt)
	if !ok {
		return false
	}
	v := c.variable(assign.Lhs[0])
	return v != nil && v.Kind() == types.LocalVar && typeName(v.Type()) == "net/http.Response" &&
		!slices.ContainsFunc(c.reads[v], func(use cursor) bool {
			return selected(use) == "" && !isA[*ast.BinaryExpr](use.Parent().Node()) || selected(use) == "Body" && selected(use.Parent()) != "Close"
		})
}
