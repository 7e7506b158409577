package analyzer

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/cfg"
)

const useRecover = "use Co.Recover, which lets a cancellation pass"

// checkRecover reports a recover that stands between a suspension and its task.
func (c *checker) checkRecover(f *function) {
	for step, call := range f.calls() {
		e := c.valueEffects(call.Fun)
		if e.Recovers && isDeferred(step) && c.unwindsAfter(f, step) {
			if lit, ok := call.Fun.(*ast.FuncLit); ok {
				c.reportf(c.swallowingRecover(c.byNode[lit]), "recover can swallow the task's cancellation; %s", useRecover)
			} else {
				c.reportf(call, "%s calls recover, which can swallow the task's cancellation; %s", spelled(call.Fun), useRecover)
			}
		}
		for i, arg := range call.Args {
			sig := c.signatureOf(arg)
			if e.Swallows && sig != nil && !c.passesCo(call) && coParam(sig) == nil &&
				c.argumentRole(call, i)&^(here|fenced) == 0 && c.valueEffects(arg).Exposed {
				c.reportf(call, "%s calls recover around a function that suspends, and can swallow the task's cancellation; %s",
					spelled(call.Fun), useRecover)
			}
		}
	}
}

// swallowingRecover returns a call of recover in f after which f can return, if what
// was recovered is a cancellation.
func (m *model) swallowingRecover(f *function) ast.Node {
	for _, step := range f.steps {
		if m.callee(step.Node()) != "recover" || isDeferred(step) || m.ignores.covers(step.Node().Pos()) {
			continue
		}
		s := supposition{m, f, step.Node().(ast.Expr)}
		if !s.panicsInHelper(step.Parent().Node()) && s.returns(s.recovered) {
			return step.Node()
		}
	}
	return nil
}

// A supposition follows f's branches as if the value recovered were a cancellation:
// an error of a private type that is aio.ErrCancelled.
type supposition struct {
	*model
	f         *function
	recovered ast.Expr
}

// returns reports whether f can return normally after from, or from its start.
func (s supposition) returns(from ast.Node) (returns bool) {
	for stmt := range s.f.at.Preorder((*ast.ReturnStmt)(nil)) {
		if from != nil && within(from.Pos(), stmt.Node()) && s.enclosing(stmt) == s.f {
			return true
		}
	}
	s.walk(s.f, from, func(n ast.Node) bool {
		returns = returns || isA[*ast.ReturnStmt](n)
		return !s.panicsInHelper(n)
	}, s.branches)
	return returns
}

// follow carries the supposition into the helper to which n passes the value. It
// goes one call deep, and so cannot recurse.
func (s supposition) follow(n ast.Node) (inner supposition, ok bool) {
	call, ok := n.(*ast.CallExpr)
	if !ok || s.callee(s.recovered) != "recover" {
		return inner, false
	}
	helper, param := s.parameter(call, slices.IndexFunc(call.Args, s.isValue))
	if len(s.reads[param]) == 0 {
		return inner, false
	}
	return supposition{s.model, helper, s.reads[param][0].Node().(ast.Expr)}, true
}

// panicsInHelper reports whether n hands the value to a function that panics with it.
func (s supposition) panicsInHelper(n ast.Node) bool {
	for n := range ast.Preorder(n) {
		if inner, ok := s.follow(n); ok && !inner.returns(nil) {
			return true
		}
	}
	return false
}

// result evaluates f, which is a predicate.
func (s supposition) result() (t truth) {
	s.walk(s.f, nil, func(n ast.Node) bool {
		if ret, ok := n.(*ast.ReturnStmt); ok && len(ret.Results) == 1 {
			t = t.union(s.evaluate(ret.Results[0]))
		} else if ok {
			t = either
		}
		return true
	}, s.branches)
	return t
}

func (s supposition) branches(b *cfg.Block) []*cfg.Block {
	if len(b.Succs) != 2 {
		return b.Succs
	}
	t := either
	switch stmt := b.Succs[0].Stmt.(type) {
	case *ast.IfStmt:
		t = s.evaluate(stmt.Cond)
	case *ast.CaseClause:
		t = s.matches(stmt)
	}
	return t.choose(b.Succs)
}

func (s supposition) matches(clause *ast.CaseClause) truth {
	at, _ := s.f.at.FindNode(clause)
	t := exactly(false)
	for _, e := range clause.List {
		one := either
		switch stmt := at.Parent().Parent().Node().(type) {
		case *ast.TypeSwitchStmt:
			for guard := range ast.Preorder(stmt.Assign) {
				if assert, ok := guard.(*ast.TypeAssertExpr); ok && s.isValue(assert.X) {
					one = exactly(s.hasType(e))
				}
			}
		case *ast.SwitchStmt:
			if stmt.Tag == nil {
				one = s.evaluate(e)
			} else if s.isValue(stmt.Tag) {
				one = exactly(false)
			}
		}
		t = t.or(one)
	}
	return t
}

func (s supposition) evaluate(cond ast.Expr) truth {
	if value := s.info.Types[cond].Value; value != nil && value.Kind() == constant.Bool {
		return exactly(constant.BoolVal(value))
	}
	switch e := s.origin(cond).(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return s.evaluate(e.X).not()
		}
	case *ast.BinaryExpr:
		switch x, y := s.evaluate(e.X), s.evaluate(e.Y); e.Op {
		case token.LAND:
			return x.and(y)
		case token.LOR:
			return x.or(y)
		case token.EQL, token.NEQ, token.GTR:
			if s.isValue(e.X) || s.isValue(e.Y) || s.callee(e.X) == "aio.Co.Cancelling" && s.equals(e.Y, 0) {
				return exactly(e.Op != token.EQL)
			}
		}
	case *ast.CallExpr:
		if inner, ok := s.follow(e); ok {
			return inner.result()
		}
		if name := s.callee(e); (name == "errors.Is" || name == "errors.As") && len(e.Args) == 2 && s.isValue(e.Args[0]) {
			v := s.variable(e.Args[1])
			return exactly(v != nil && cancellations.has(packageKey(v.Pkg())+"."+v.Name()))
		}
	case *ast.Ident:
		if b, ok := s.lastBinding(e); ok && b.result == 1 {
			if assert, ok := b.value.(*ast.TypeAssertExpr); ok && s.isValue(assert.X) {
				return exactly(s.hasType(assert.Type))
			}
			if s.callee(b.value) == "errors.AsType" && s.isValue(b.value.(*ast.CallExpr).Args[0]) {
				return exactly(false)
			}
		}
	}
	return either
}

var cancellations = names(`aio.ErrCancelled context.Canceled`)

// isValue reports whether e is the recovered value, perhaps asserted to be an error.
func (s supposition) isValue(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.TypeAssertExpr:
		return s.hasType(e.Type) && s.isValue(e.X)
	case *ast.Ident:
		if b, ok := s.lastBinding(e); ok {
			return b.result == 0 && s.isValue(b.value)
		}
		v := s.variable(e)
		return v != nil && (v == s.variable(s.recovered) || s.isSwitchedValue(v))
	}
	return ast.Unparen(e) == s.recovered
}

// isSwitchedValue reports whether v is the x of a switch x := value.(type).
func (s supposition) isSwitchedValue(v *types.Var) bool {
	at, ok := s.f.at.FindByPos(v.Pos(), v.Pos()+1)
	if !ok || at.ParentEdgeKind() != edge.AssignStmt_Lhs || at.Parent().ParentEdgeKind() != edge.TypeSwitchStmt_Assign {
		return false
	}
	return s.isValue(at.Parent().Node().(*ast.AssignStmt).Rhs[0].(*ast.TypeAssertExpr).X)
}

// hasType reports whether a cancellation can be asserted to the type e.
func (s supposition) hasType(e ast.Expr) bool {
	iface := underlying[*types.Interface](s.info.TypeOf(e))
	if iface == nil {
		return false
	}
	for method := range iface.Methods() {
		if method.Name() != "Error" && method.Name() != "Unwrap" {
			return false
		}
	}
	return true
}
