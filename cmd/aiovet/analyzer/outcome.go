package analyzer

import (
	"go/ast"
	"go/types"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ast/edge"
)

// checkOutcome reports a deferred call that takes an unwinding for success. It tries
// the call twice, with f's variables as a cancellation leaves them and as an error at
// the same place would. The first may do nothing more, and undo nothing less.
func (c *checker) checkOutcome(f *function) {
	for step, call := range f.calls() {
		if !isDeferred(step) || !c.unwindsAfter(f, step) {
			continue
		}
		unwound, failed := map[*types.Var]truth{}, map[*types.Var]truth{}
		var misleading []*types.Var
		for _, v := range c.assignedIn(f, call) {
			if unwound[v], failed[v] = c.endings(f, step, v); unwound[v] != failed[v] {
				misleading = append(misleading, v)
			}
		}
		if misleading == nil {
			continue
		}
		extra, skipped := c.contrast(unwound, failed, func(t *trial) { t.call(call) })
		wrong := weightiest(skipped)
		if len(extra) > 0 {
			wrong = extra[0]
		} else if !wrong.deed.undoes() {
			continue
		}
		at, v := c.culprit(misleading, wrong.via, call)
		state := "nil"
		if isBool(v.Type()) {
			state = strconv.FormatBool(unwound[v].yes)
		}
		c.reportf(at, "a cancellation unwinds with %s still %s, so this deferred call takes it for success; "+
			"use Co.Finally, whose cleanup is given the outcome", v.Name(), state)
	}
}

// culprit returns the first mention of one of vars in the first of places that has
// one, or else the last place.
func (c *checker) culprit(vars []*types.Var, places ...ast.Node) (ast.Node, *types.Var) {
	for _, place := range places {
		for n := range ast.Preorder(place) {
			if id, ok := n.(*ast.Ident); ok && slices.Contains(vars, c.variable(id)) {
				return id, c.variable(id)
			}
		}
	}
	return places[len(places)-1], vars[len(vars)-1]
}

// assignedIn returns f's results, and the variables and fields that f declares or
// assigns outside the deferred call.
func (c *checker) assignedIn(f *function, deferred *ast.CallExpr) []*types.Var {
	vars := slices.Collect(f.sig.Results().Variables())
	for at := range f.at.Preorder((*ast.Ident)(nil)) {
		v := c.variable(at.Node().(*ast.Ident))
		if at.ParentEdgeKind() == edge.SelectorExpr_Sel {
			at = at.Parent()
		}
		kind := at.ParentEdgeKind()
		if v != nil && (kind == edge.AssignStmt_Lhs || kind == edge.ValueSpec_Names) && !within(at.Node().Pos(), deferred) &&
			!slices.Contains(vars, v) && (!f.declares(v) || c.declarer(f, v) == f) {
			vars = append(vars, v)
		}
	}
	return vars
}

// declarer returns the innermost function, f or one in it, that declares v.
func (c *checker) declarer(f *function, v *types.Var) *function {
	at, _ := f.at.FindByPos(v.Pos(), v.Pos())
	return c.enclosing(at)
}

// endings returns whether v is set when the deferred call runs: after a cancellation,
// and after an error.
func (c *checker) endings(f *function, deferred cursor, v *types.Var) (unwound, failed truth) {
	var ordinary []binding
	changes := v.Kind() == types.ResultVar && f.declares(v)
	for _, b := range c.writes[v] {
		if !f.at.Contains(b.at) || deferred.Contains(b.at) {
			continue
		}
		later := b.at.Node().Pos() > deferred.Node().Pos()
		changes = changes || later
		set, plain := c.literal(b.value)
		switch writer := c.enclosing(b.at); {
		case c.isHandler(writer):
			return either, either
		case c.failedError(b.at) != nil:
			if plain && later {
				failed = failed.union(set)
			}
		case writer != f && isDeferred(writer.at.Parent()):
			if plain && later {
				return either, either
			}
		default:
			ordinary = append(ordinary, b)
			if set := c.givenErrors(b.value, true); later && set != c.givenErrors(b.value, false) {
				failed = failed.union(set)
			}
		}
	}
	switch {
	case !c.stands(f, deferred, nil, ordinary):
	case isError(v.Type()), f.declares(v) && v.Kind() != types.ParamVar && v.Kind() != types.RecvVar:
		unwound = exactly(false)
	case failed != truth{}:
		unwound = failed.not() // or f would have no need to set it
	default:
		unwound = either
	}
	for _, b := range ordinary {
		if c.stands(f, deferred, b.at.Node(), ordinary) {
			unwound = unwound.union(c.givenErrors(b.value, false))
		}
	}
	switch {
	case isError(v.Type()) && changes:
		return exactly(!unwound.no), exactly(true)
	case isError(v.Type()), unwound == truth{}:
		return either, either
	case isBool(v.Type()) && unwound != either && failed != truth{}:
		return unwound, failed
	}
	return unwound, unwound
}

// givenErrors returns whether e is set, if the errors that it tests all are, or are not.
func (c *checker) givenErrors(e ast.Expr, set bool) truth {
	if known, ok := c.literal(e); ok || !isBool(c.info.TypeOf(e)) {
		return known
	}
	errors := map[*types.Var]truth{}
	for n := range ast.Preorder(e) {
		if id, ok := n.(*ast.Ident); ok && c.variable(id) != nil && isError(c.variable(id).Type()) {
			errors[c.variable(id)] = exactly(set)
		}
	}
	return c.newTrial(errors).evaluate(e)
}

// stands reports whether a cancellation can come to the deferred call while a variable
// has the value of one assignment, or its first value if that is nil.
func (c *checker) stands(f *function, deferred cursor, assignment ast.Node, all []binding) (stands bool) {
	guarded := c.stepsAfter(f, deferred.Node(), nil)
	c.walk(f, assignment, func(n ast.Node) bool {
		stands = stands || slices.ContainsFunc(f.stepsIn(n), func(step cursor) bool {
			return slices.Contains(guarded, step) && c.mayUnwind(f, step)
		})
		return !slices.ContainsFunc(all, func(b binding) bool { return within(b.at.Node().Pos(), n) && c.enclosing(b.at) == f })
	}, nil)
	return stands
}

// isHandler reports whether f is run by a scope that tells it of an unwinding.
func (m *model) isHandler(f *function) bool {
	return m.roleOf(f.at) == protected && f.sig.Params().Len() > 0 ||
		m.callee(f.at.Parent().Node()) == "aio.Co.Catch" && f.at.ParentEdgeIndex() == 1
}
