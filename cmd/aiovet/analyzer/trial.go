package analyzer

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/cfg"
)

// maxTrialDepth bounds how many calls deep a trial goes.
const maxTrialDepth = 6

// seesUnwinding are the calls by which deferred code can tell that it is being unwound.
var seesUnwinding = names(`recover aio.Co.Cancelling context.Context.Err`)

// A trial runs code in the abstract, and notes its deeds. It knows of some variables
// whether they are set, which means true or not nil, and follows only the branches
// that agree. The calls that the code makes are taken to succeed.
type trial struct {
	*model
	set    map[*types.Var]truth
	match  truth // whether an error that is set is one that the code looks for by name
	acts   []act
	aware  bool // the code can tell an unwinding from a return
	stack  []*function
	via    ast.Node // the call by which the trial has left the literals that it began in
	walked map[*function]truth
}

// An act is a deed at one place.
type act struct {
	deed deed
	at   ast.Node
	via  ast.Node
}

// A choice is what a function does only if an error or flag is set, and only if not.
type choice struct{ IfSet, IfUnset deed }

func (m *model) newTrial(set map[*types.Var]truth) *trial {
	return &trial{model: m, set: set, match: either, walked: map[*function]truth{}}
}

// choiceBy returns what f does about one of its parameters.
func (m *model) choiceBy(f *function, param *types.Var) choice {
	t := param.Type()
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if !isError(t) && !isBool(t) {
		return choice{}
	}
	unset, set := m.contrast(map[*types.Var]truth{param: exactly(false)}, map[*types.Var]truth{param: exactly(true)}, func(t *trial) { t.run(f) })
	return choice{weightiest(set).deed, weightiest(unset).deed}
}

// contrast tries code with two sets of values, and returns the acts that it makes only
// with the one, and only with the other. It returns none for code that sees an unwinding.
func (m *model) contrast(one, other map[*types.Var]truth, code func(*trial)) (onlyOne, onlyOther []act) {
	try := func(set map[*types.Var]truth, match truth) *trial {
		t := m.newTrial(maps.Clone(set))
		t.match = match
		code(t)
		return t
	}
	first := try(one, either)
	if first.aware {
		return nil, nil
	}
	return first.without(try(other, exactly(false))), try(other, either).without(first)
}

// without returns the acts of t for which other has none to match. An act that both
// come to matches nothing else.
func (t *trial) without(other *trial) []act {
	only := func(a, b *trial) []act {
		return slices.DeleteFunc(slices.Clone(a.acts), func(x act) bool {
			return slices.ContainsFunc(b.acts, func(y act) bool { return x.at == y.at && x.deed == y.deed })
		})
	}
	theirs := only(other, t)
	return slices.DeleteFunc(only(t, other), func(x act) bool {
		return slices.ContainsFunc(theirs, func(y act) bool { return x.deed == y.deed })
	})
}

// weightiest returns the first act that undoes something, or else the first of all.
func weightiest(acts []act) act {
	if len(acts) == 0 {
		return act{}
	}
	return acts[max(0, slices.IndexFunc(acts, func(a act) bool { return a.deed.undoes() }))]
}

// run returns whether f's result is set, if it has just one.
func (t *trial) run(f *function) (result truth) {
	if len(t.stack) == maxTrialDepth || slices.Contains(t.stack, f) {
		return either
	}
	t.stack = append(t.stack, f)
	var last truth // of the node before a branch
	t.walk(f, nil, func(n ast.Node) bool {
		last = t.execute(n)
		if isA[*ast.ReturnStmt](n) {
			result = result.union(last)
		}
		return true
	}, func(b *cfg.Block) []*cfg.Block {
		if len(b.Succs) != 2 || len(b.Nodes) == 0 {
			return b.Succs
		}
		switch stmt := b.Succs[0].Stmt.(type) {
		case *ast.IfStmt:
			return last.choose(b.Succs)
		case *ast.CaseClause:
			at, _ := f.at.FindNode(stmt)
			if s, ok := at.Parent().Parent().Node().(*ast.SwitchStmt); ok {
				if s.Tag != nil {
					last = t.equal(s.Tag, b.Nodes[len(b.Nodes)-1].(ast.Expr))
				}
				return last.choose(b.Succs)
			}
		}
		return b.Succs
	})
	t.stack = t.stack[:len(t.stack)-1]
	return cmp.Or(result, either)
}

func (t *trial) execute(n ast.Node) truth {
	switch n := n.(type) {
	case *ast.AssignStmt:
		t.assign(n.Lhs, n.Rhs)
	case *ast.ValueSpec:
		for i, name := range n.Names {
			if t.set[t.variable(name)] = exactly(false); len(n.Values) > 0 {
				t.assign([]ast.Expr{name}, []ast.Expr{n.Values[min(i, len(n.Values)-1)]})
			}
		}
	case *ast.SendStmt:
		if t.holdsResource(n.Value) {
			t.note("put", n)
		}
	case *ast.ReturnStmt:
		if len(n.Results) == 1 {
			return t.evaluate(n.Results[0])
		}
		t.evaluateParts(n)
	case ast.Expr:
		return t.evaluate(n)
	default:
		t.evaluateParts(n)
	}
	return either
}

func (t *trial) assign(targets, values []ast.Expr) {
	for i, target := range targets {
		value := values[min(i, len(values)-1)]
		t.note(t.storeDeed(target, value), target)
		set := t.evaluate(value)
		if star, ok := target.(*ast.StarExpr); ok {
			target = star.X
		}
		if v := t.variable(target); v != nil {
			if t.set[v] = set; len(values) < len(targets) {
				t.set[v] = t.unknown(v.Type())
			}
		}
	}
}

// unknown is the value of a result that the trial cannot work out.
func (t *trial) unknown(result types.Type) truth {
	if isError(result) {
		return exactly(false)
	}
	return either
}

func (t *trial) note(d deed, at ast.Node) {
	if d != "" {
		t.acts = append(t.acts, act{d, at, cmp.Or(t.via, at)})
	}
}

// evaluate returns whether e is set, and notes the deeds of its calls.
func (t *trial) evaluate(e ast.Expr) truth {
	if known, ok := t.literal(e); ok {
		return known
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident, *ast.SelectorExpr:
		return cmp.Or(t.set[t.variable(e)], either)
	case *ast.StarExpr:
		return t.evaluate(e.X)
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return t.evaluate(e.X).not()
		}
		if e.Op == token.AND {
			return t.evaluate(e.X)
		}
	case *ast.BinaryExpr:
		switch e.Op {
		case token.LAND:
			return t.evaluate(e.X).and(t.evaluate(e.Y))
		case token.LOR:
			return t.evaluate(e.X).or(t.evaluate(e.Y))
		case token.EQL:
			return t.equal(e.X, e.Y)
		case token.NEQ:
			return t.equal(e.X, e.Y).not()
		}
	case *ast.FuncLit:
		t.run(t.byNode[e])
		return exactly(true)
	case *ast.CallExpr:
		return t.call(e)
	}
	t.evaluateParts(e)
	return either
}

// literal returns whether e is set, if that is plain from e itself.
func (m *model) literal(e ast.Expr) (set truth, ok bool) {
	tv, v, name := m.info.Types[e], m.variable(e), m.callee(e)
	switch {
	case tv.IsNil():
		return exactly(false), true
	case tv.Value != nil && tv.Value.Kind() == constant.Bool:
		return exactly(constant.BoolVal(tv.Value)), true
	case v != nil && v.Kind() == types.PackageVar && isError(v.Type()), name == "errors.New", name == "fmt.Errorf":
		return exactly(true), true
	}
	return either, false
}

func (t *trial) evaluateParts(whole ast.Node) {
	ast.Inspect(whole, func(n ast.Node) bool {
		if n != whole && (isA[*ast.CallExpr](n) || isA[*ast.FuncLit](n)) {
			t.evaluate(n.(ast.Expr))
			return false
		}
		return true
	})
}

func (t *trial) equal(a, b ast.Expr) truth {
	x, y := t.evaluate(a), t.evaluate(b)
	switch {
	case isA[*types.Pointer](t.info.TypeOf(a)) && (isError(t.info.TypeOf(a).(*types.Pointer).Elem())):
		return either // the trial knows only what it points to
	case x == either || y == either:
		return either
	case x.yes && y.yes && !isBool(t.info.TypeOf(a)):
		return t.match
	}
	return exactly(x == y)
}

func (t *trial) call(call *ast.CallExpr) truth {
	name, result := t.callee(call), t.unknown(t.info.TypeOf(call))
	if t.aware = t.aware || seesUnwinding.has(name); t.onlyTells(call) {
		return result
	}
	args := make([]truth, len(call.Args))
	for i, arg := range call.Args {
		if args[i] = t.evaluate(arg); isError(t.info.TypeOf(call)) && isError(t.info.TypeOf(arg)) {
			result = result.or(args[i]) // a wrapper
		}
	}
	if name == "errors.Is" || name == "errors.As" {
		return args[0].and(t.match)
	}
	if computes.has(name) || t.info.Types[call.Fun].IsType() || t.tidiesItsOwn(call) {
		return result
	}
	t.note(verbOf(call), call)
	callee := t.resolve(call.Fun)
	if callee == nil {
		t.callUnseen(call, args)
		return result
	}
	if returned := t.enter(callee, call, args); returned != either {
		return returned
	}
	return result
}

// tidiesItsOwn reports whether call is a method of what a helper has opened for itself.
func (t *trial) tidiesItsOwn(call *ast.CallExpr) bool {
	v := t.variable(receiver(call))
	return t.via != nil && v != nil && v.Kind() == types.LocalVar && t.stack[len(t.stack)-1].declares(v) &&
		verbOf(call) == "close" && t.isOpened(v)
}

// enter runs callee. One that is told nothing is run only once.
func (t *trial) enter(callee *function, call *ast.CallExpr, args []truth) truth {
	told := false
	for i := range min(len(args), callee.sig.Params().Len()) {
		t.set[callee.sig.Params().At(i)] = args[i]
		told = told || args[i] != either
	}
	if result, ok := t.walked[callee]; ok && !told {
		return result
	}
	if t.via == nil && !isA[*ast.FuncLit](ast.Unparen(call.Fun)) {
		t.via = call
		defer func() { t.via = nil }()
	}
	result := t.run(callee)
	if !told {
		t.walked[callee] = result
	}
	return result
}

// callUnseen notes the deeds of a function whose body is not in this package.
func (t *trial) callUnseen(call *ast.CallExpr, args []truth) {
	known := t.imported[t.funcObject(call.Fun)]
	switch {
	case verbOf(call) != "":
	case slices.ContainsFunc(known.Holds, func(h exportedHold) bool { return h.Grip.Releases && !h.Grip.Partial && h.Grip.Kind == opened }):
		t.note("close", call)
	default:
		t.note(deed(bareName(call)), call)
	}
	choices := known.Choices
	guess := choices == nil && settles.MatchString(bareName(call)) && (t.isOpaque(call.Fun) || t.callee(call) == "io.PipeWriter.CloseWithError")
	for i, set := range args {
		var c choice
		switch {
		case i < len(choices):
			c = choices[i]
		case guess && isError(t.info.TypeOf(call.Args[i])):
			c = choice{IfSet: "discard"}
		case guess && isA[*ast.BinaryExpr](call.Args[i]):
			c = choice{"keep", "discard"}
		}
		// A choice is made without regard to the other arguments, so a flag that is
		// known, such as "finished", may overrule it.
		for j := range min(len(args), len(choices)) {
			if j != i && choices[j] != (choice{}) && args[j] != either && isBool(t.info.TypeOf(call.Args[j])) && t.variable(call.Args[j]) != nil {
				c = choice{}
			}
		}
		if set.yes {
			t.note(c.IfSet, call.Args[i])
		}
		if set.no {
			t.note(c.IfUnset, call.Args[i])
		}
	}
}
