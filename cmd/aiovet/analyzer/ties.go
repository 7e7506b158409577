package analyzer

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
)

// diesWithContext gives the safe form for each type whose values stop working when
// the context that they were made with ends.
var diesWithContext = map[string]string{
	"net/http.Response":                            "read the body",
	"net/http.Request":                             "send the request",
	"io.ReadCloser":                                "read it",
	"database/sql.Rows":                            "scan the rows",
	"database/sql.Row":                             "scan the row",
	"database/sql.Tx":                              "finish the transaction",
	"os/exec.Cmd":                                  "wait for the command",
	"context.Context":                              "use it only",
	"github.com/jackc/pgx/v5.Rows":                 "scan the rows",
	"google.golang.org/grpc.ClientStream":          "finish the stream",
	"google.golang.org/grpc.ServerStreamingClient": "finish the stream",
	"google.golang.org/grpc.ClientStreamingClient": "finish the stream",
	"google.golang.org/grpc.BidiStreamingClient":   "finish the stream",
}

var finishes = names(`Close Commit Rollback Run Wait Output CombinedOutput Scan`)

// A tie says that a value needs a ctx: that of the function from, which was given it
// as the parameter param, or else that of the Calls which from makes.
type tie struct {
	kind  string // a key of diesWithContext, or "" for no tie
	from  *function
	param *types.Var
}

// ties is what a function's callers know of the values that leave it, each by its kind.
type ties struct {
	ToArgument string // its first result needs the ctx that it is given
	ToScope    string // its first result needs the ctx of the caller's scope
	Stored     string // and so does what it stores in its input StoredIn
	StoredIn   int
}

// An exit is a value that leaves a function.
type exit struct {
	at     cursor
	value  ast.Expr
	target ast.Expr // what it is stored in, or nil if it is returned or sent
}

// fence returns the function whose end is that of t's ctx, or nil if none is in sight.
func (m *model) fence(t tie) *function {
	if t.kind == "" || t.param != nil && m.fullRole(t.from.at)&viaCall == 0 {
		return nil
	}
	f := t.from
	for f != nil && m.fullRole(f.at)&fenced == 0 {
		f = f.parent
	}
	return f
}

func (m *model) tiesOfValue(fun ast.Expr) ties {
	if f := m.resolve(fun); f != nil {
		return m.tiesOf(f)
	}
	return m.imported[m.funcObject(fun)].Ties
}

func (m *model) tiesOf(f *function) ties {
	if f.ties != nil {
		return *f.ties
	}
	f.ties = new(ties) // a recursive call adds nothing
	var all ties
	if !m.meetsContext(f) {
		return all
	}
	for _, e := range m.exits(f) {
		t := m.tieOf(e.value, e.at)
		if t.kind == "" || !f.at.Contains(t.from.at) {
			continue
		}
		target, _ := m.operandOf(e.target)
		input, stored := f.input(target.root)
		ret, _ := e.at.Node().(*ast.ReturnStmt)
		returned := ret != nil && ret.Results[0] == e.value || f.sig.Results().Len() > 0 && target.root == f.sig.Results().At(0)
		switch fence := m.fence(t); {
		case t.param != nil && t.from == f:
			if returned {
				all.ToArgument = t.kind
			}
		case t.param != nil && m.fullRole(t.from.at)&viaCall == 0, fence != nil && fence != f && f.at.Contains(fence.at):
		case returned:
			all.ToScope = t.kind
		case stored:
			all.Stored, all.StoredIn = t.kind, input
		}
	}
	*f.ties = all
	return all
}

// meetsContext reports whether f mentions a Co or what can need a ctx. Most functions
// of a dependency do not, and need no closer look.
func (m *model) meetsContext(f *function) bool {
	for id := range f.at.Preorder((*ast.Ident)(nil)) {
		if v := m.variable(id.Node().(*ast.Ident)); v != nil && (isCo(v.Type()) || diesWithContext[typeName(v.Type())] != "") {
			return true
		}
	}
	return false
}

var handsOver = names(`aiosync.Queue.Put aiosync.Queue.TryPut aio.Future.SetResult aio.Send`)

// exits returns what f returns, stores outside itself, or sends as its last act.
func (m *model) exits(f *function) (exits []exit) {
	store := func(at cursor, target, value ast.Expr) {
		o, ok := m.operandOf(target)
		local := o.root != nil && f.declares(o.root) && o.root.Kind() != types.ResultVar &&
			(o.root.Kind() == types.LocalVar || isA[*ast.Ident](target))
		if ok && !local && !isError(m.info.TypeOf(target)) && !m.isFinished(f, m.variable(target)) {
			exits = append(exits, exit{at, value, target})
		}
	}
	for at := range f.at.Preorder((*ast.ReturnStmt)(nil), (*ast.AssignStmt)(nil), (*ast.CallExpr)(nil)) {
		switch n := at.Node().(type) {
		case *ast.ReturnStmt:
			for _, result := range n.Results {
				if m.enclosing(at) == f {
					exits = append(exits, exit{at, result, nil})
				}
			}
		case *ast.AssignStmt:
			for i, value := range n.Rhs {
				store(at, n.Lhs[i], value)
			}
		case *ast.CallExpr:
			if t := m.tiesOfValue(n.Fun); t.Stored != "" && argument(n, t.StoredIn) != nil {
				store(at, &ast.StarExpr{X: argument(n, t.StoredIn)}, n.Fun)
			}
			if handsOver.has(m.callee(n)) && m.enclosing(at) == f &&
				!slices.ContainsFunc(m.stepsAfter(f, n, nil), func(step cursor) bool { return m.effectsOf(step).Suspends }) {
				exits = append(exits, exit{at, n.Args[len(n.Args)-1], nil})
			}
		}
	}
	return exits
}

// tieOf returns the tie of e, which is in the statement or call at.
func (m *model) tieOf(e ast.Expr, at cursor) tie {
	first := func(list ...ast.Expr) tie {
		for _, e := range list {
			if t := m.tieOf(e, at); t.kind != "" {
				return t
			}
		}
		return tie{}
	}
	if call, ok := at.Node().(*ast.CallExpr); ok && call.Fun == e {
		return tie{kind: m.tiesOfValue(e).Stored, from: m.enclosing(at)}
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return m.variableTie(e, at)
	case *ast.SelectorExpr:
		if e.Sel.Name == "Body" || diesWithContext[typeName(m.info.TypeOf(e))] != "" && typeName(m.info.TypeOf(e.X)) != "net/http.Response" {
			return first(e.X)
		}
	case *ast.UnaryExpr:
		return first(e.X)
	case *ast.KeyValueExpr:
		return first(e.Value)
	case *ast.CompositeLit:
		return first(e.Elts...)
	case *ast.CallExpr:
		if bareName(e) == "IO" && m.passesCo(e) {
			return first(receiver(e))
		}
		return m.resultTie(e, at, first(e.Args...))
	}
	return tie{}
}

func (m *model) variableTie(id *ast.Ident, at cursor) tie {
	v, f := m.variable(id), m.enclosing(at)
	if v == nil || f == nil || isError(v.Type()) {
		return tie{}
	}
	if t := m.fieldTie(id, f); t.kind != "" {
		return t
	}
	if b, ok := m.lastBinding(id); ok {
		if b.result != 0 {
			return tie{}
		}
		t, known := m.bound[b.value]
		if !known {
			t = m.tieOf(b.value, b.at)
			m.bound[b.value] = t
		}
		if t.kind == "" || m.isFinished(f, v) {
			return tie{}
		}
		return t
	}
	for f != nil && !f.declares(v) {
		f = f.parent
	}
	if kind := typeName(v.Type()); f != nil && v.Kind() == types.ParamVar && diesWithContext[kind] != "" {
		return tie{kind, f, v}
	}
	return tie{}
}

// fieldTie returns the tie of what f has put in a field of the local variable id.
func (m *model) fieldTie(id *ast.Ident, f *function) tie {
	v := m.variable(id)
	if v.Kind() != types.LocalVar {
		return tie{}
	}
	for _, use := range m.reads[v] {
		field, ok := use.Parent().Node().(*ast.SelectorExpr)
		if !ok || !f.at.Contains(use) || m.variable(field) == nil || diesWithContext[typeName(m.info.TypeOf(field))] == "" {
			continue
		}
		if b, ok := bindingAt(use.Parent(), m.variable(field)); ok && b.value.End() <= id.Pos() {
			if t := m.tieOf(b.value, b.at); t.kind != "" && !m.isFinished(f, m.variable(field)) {
				return t
			}
		}
	}
	return tie{}
}

// resultTie returns the tie of call's first result, given the first of its arguments'.
func (m *model) resultTie(call *ast.CallExpr, at cursor, given tie) tie {
	result := m.info.TypeOf(call)
	if results, ok := result.(*types.Tuple); ok && results.Len() > 0 {
		result = results.At(0).Type()
	}
	if result == nil || isError(result) || underlying[*types.Basic](result) != nil {
		return tie{}
	}
	name, callee := m.callee(call), m.tiesOfValue(call.Fun)
	made := callee.ToScope
	for i, arg := range call.Args {
		switch r := m.argumentRole(call, i); {
		case r&fenced != 0 || !m.passesOn(arg, result):
		case r&viaCall != 0:
			made = cmp.Or(made, m.tiesOfValue(arg).ToArgument)
		case r&here != 0:
			made = cmp.Or(made, m.tiesOfValue(arg).ToScope)
		}
	}
	switch kind := typeName(result); {
	case made != "" && m.enclosing(at) != nil:
		return tie{kind: made, from: m.enclosing(at)}
	case given.kind == "" || name == "context.WithoutCancel":
		return tie{}
	case callee.ToArgument != "", m.resolve(call.Fun) != nil:
		given.kind = callee.ToArgument
	case name == "append", name == "aioio.NewReader", streamWrappers.has(name) && kind != "":
	case diesWithContext[kind] != "":
		given.kind = kind
	default:
		return tie{}
	}
	return given
}

// passesOn reports whether the first result of the function value fun is of type t.
func (m *model) passesOn(fun ast.Expr, t types.Type) bool {
	sig := m.signatureOf(fun)
	return sig != nil && sig.Results().Len() > 0 && types.Identical(sig.Results().At(0).Type(), t)
}

// isFinished reports whether fn itself closes, commits or waits for what v holds on
// its main path, and so leaves only a record of it.
func (m *model) isFinished(fn *function, v *types.Var) bool {
	return slices.ContainsFunc(m.reads[v], func(use cursor) bool {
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
