package analyzer

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/inspect"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/cfg"
)

// modelAnalyzer is apart from Analyzer because only it needs to run on dependencies.
var modelAnalyzer = &analysis.Analyzer{
	Name:       "aiomodel",
	Doc:        "work out which functions block, suspend or recover",
	Requires:   []*analysis.Analyzer{inspect.Analyzer},
	FactTypes:  []analysis.Fact{new(summary)},
	ResultType: reflect.TypeFor[*model](),
	Run:        buildModel,
}

type cursor = inspector.Cursor

// A model is what the checks know about a package.
type model struct {
	info      *types.Info
	functions []*function // in source order
	byNode    map[ast.Node]*function
	declared  map[*types.Func]*function
	imported  map[*types.Func]summary
	mentions  map[*types.Func][]cursor
	reads     map[*types.Var][]cursor  // the identifier, or the selector of a field
	writes    map[*types.Var][]binding // to variables and fields
	varRoles  map[*types.Var]role
	bound     map[ast.Expr]tie // by the value of a binding
	ignores   ignores
}

// A function is a declaration with a body, or a literal.
type function struct {
	at      cursor
	object  *types.Func // nil for a literal
	parent  *function
	typ     *ast.FuncType
	body    *ast.BlockStmt
	sig     *types.Signature
	co      *types.Var // its *aio.Co parameter, if it has one
	steps   []cursor   // its own calls and channel operations, not those of its literals
	effects effects

	supposed bool // for the moment, the functions that it is given are taken to unwind

	// These are nil until they are asked for.
	graph  *cfg.CFG
	onLoop *bool
	holds  *[]hold
	ties   *ties
}

// A binding gives a variable a value: the result'th of an expression, or with
// ranged, each of its elements.
type binding struct {
	at     cursor
	value  ast.Expr
	result int
	ranged bool
}

func buildModel(pass *analysis.Pass) (any, error) {
	m := &model{
		info:     pass.TypesInfo,
		byNode:   map[ast.Node]*function{},
		declared: map[*types.Func]*function{},
		imported: map[*types.Func]summary{},
		mentions: map[*types.Func][]cursor{},
		reads:    map[*types.Var][]cursor{},
		writes:   map[*types.Var][]binding{},
		bound:    map[ast.Expr]tie{},
		varRoles: map[*types.Var]role{},
	}
	if isStandard(pass) {
		return m, nil
	}
	root := pass.ResultOf[inspect.Analyzer].(*inspector.Inspector).Root()
	m.ignores = findIgnores(pass.Fset, root)
	for at := range root.Preorder() {
		switch n := at.Node().(type) {
		case *ast.FuncDecl:
			if obj, ok := m.info.Defs[n.Name].(*types.Func); ok && n.Body != nil {
				m.declared[obj] = m.addFunction(at, n.Type, n.Body, obj.Signature())
				m.declared[obj].object = obj
			}
		case *ast.FuncLit:
			m.addFunction(at, n.Type, n.Body, m.info.TypeOf(n).(*types.Signature))
		case *ast.Ident:
			m.addMention(pass, at, n)
		case *ast.CallExpr, *ast.SendStmt, *ast.UnaryExpr, *ast.RangeStmt, *ast.SelectStmt:
			if f := m.enclosing(at); f != nil && at.ParentEdgeKind() != edge.GoStmt_Call {
				f.steps = append(f.steps, at)
			}
		}
	}
	m.inferEffects()
	if pass.Pkg.Path() != aioPath { // which is known from tables
		m.exportSummaries(pass)
	}
	return m, nil
}

func (m *model) exportSummaries(pass *analysis.Pass) {
	for _, f := range m.functions {
		if f.object == nil || !f.object.Exported() {
			continue
		}
		s := summary{Effects: f.effects, Holds: m.exportHolds(f), Fragile: m.isFragile(f), Ties: m.tiesOf(f)}
		known := s.Effects != effects{} || s.Holds != nil || s.Fragile || s.Ties != ties{}
		for param := range f.sig.Params().Variables() {
			r, c := m.variableRole(param), m.choiceBy(f, param)
			s.Params, s.Choices = append(s.Params, r), append(s.Choices, c)
			s.Locks = append(s.Locks, m.lockAround(f, param))
			known = known || r != 0 || c != choice{}
		}
		if known {
			pass.ExportObjectFact(f.object, &s)
		}
	}
}

// isStandard reports whether the package is in the standard library, which is known
// from a table: to go by its source, nearly all of it may block.
func isStandard(pass *analysis.Pass) bool {
	first, _, _ := strings.Cut(pass.Pkg.Path(), "/")
	inModule := pass.Module != nil && pass.Module.Path != "" && pass.Module.Path != "std"
	return !inModule && !strings.Contains(first, ".") && !strings.HasPrefix(first, "command-line-arguments")
}

func (m *model) addFunction(at cursor, typ *ast.FuncType, body *ast.BlockStmt, sig *types.Signature) *function {
	f := &function{at: at, parent: m.enclosing(at), typ: typ, body: body, sig: sig, co: coParam(sig)}
	m.functions = append(m.functions, f)
	m.byNode[at.Node()] = f
	return f
}

func (m *model) addMention(pass *analysis.Pass, at cursor, id *ast.Ident) {
	if at.ParentEdgeKind() == edge.SelectorExpr_Sel {
		at = at.Parent()
	}
	switch obj := m.info.ObjectOf(id).(type) {
	case *types.Func:
		obj = obj.Origin()
		var s summary
		if obj.Pkg() != pass.Pkg && pass.ImportObjectFact(obj, &s) {
			m.imported[obj] = s
		} else if m.info.Defs[id] == nil {
			m.mentions[obj] = append(m.mentions[obj], at)
		}
	case *types.Var:
		obj = obj.Origin()
		if b, ok := bindingAt(at, obj); ok {
			m.writes[obj] = append(m.writes[obj], b)
		} else if m.info.Defs[id] == nil {
			m.reads[obj] = append(m.reads[obj], at)
		}
	}
}

// bindingAt returns what v is given, if this mention of it gives it a value.
func bindingAt(at cursor, v *types.Var) (binding, bool) {
	var values []ast.Expr
	kind, i := at.ParentEdge()
	switch parent := at.Parent().Node(); kind {
	case edge.AssignStmt_Lhs:
		values = parent.(*ast.AssignStmt).Rhs
	case edge.ValueSpec_Names:
		values = parent.(*ast.ValueSpec).Values
	case edge.KeyValueExpr_Key:
		return binding{at: at, value: parent.(*ast.KeyValueExpr).Value}, v.IsField()
	case edge.RangeStmt_Key, edge.RangeStmt_Value:
		return binding{at: at, value: parent.(*ast.RangeStmt).X, ranged: true}, true
	}
	switch len(values) {
	case 0:
		return binding{}, false
	case 1:
		return binding{at: at, value: values[0], result: i}, true
	}
	return binding{at: at, value: values[i]}, true
}

// enclosing returns the innermost function around at, or nil.
func (m *model) enclosing(at cursor) *function {
	for outer := range at.Parent().Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		return m.byNode[outer.Node()]
	}
	return nil
}

// usesOf returns the expressions in this package that stand for f.
func (m *model) usesOf(f *function) []cursor {
	if f.object == nil {
		return []cursor{f.at}
	}
	return m.mentions[f.object]
}

// variable returns the variable or field that e names, or nil.
func (m *model) variable(e ast.Expr) *types.Var {
	if sel, ok := ast.Unparen(e).(*ast.SelectorExpr); ok {
		e = sel.Sel
	}
	if id, ok := ast.Unparen(e).(*ast.Ident); ok {
		if v, ok := m.info.ObjectOf(id).(*types.Var); ok {
			return v.Origin()
		}
	}
	return nil
}

// lastBinding returns the assignment to e's variable that is nearest before e.
func (m *model) lastBinding(e ast.Expr) (binding, bool) {
	for _, b := range slices.Backward(m.writes[m.variable(e)]) {
		if b.value.End() <= e.Pos() {
			return b, true
		}
	}
	return binding{}, false
}

// origin follows local variables that are assigned once, back to their value.
func (m *model) origin(e ast.Expr) ast.Expr {
	for {
		e = ast.Unparen(e)
		v := m.variable(e)
		if v == nil || v.Kind() != types.LocalVar || len(m.writes[v]) != 1 {
			return e
		}
		b := m.writes[v][0]
		// Going only backward, or to a literal, cannot go round in a circle.
		if b.ranged || b.result != 0 || b.value.End() > e.Pos() && !isA[*ast.FuncLit](b.value) {
			return e
		}
		e = b.value
	}
}

// funcObject returns the declared function or method that e stands for, or nil.
func (m *model) funcObject(e ast.Expr) *types.Func {
	switch e := m.origin(e).(type) {
	case *ast.IndexExpr:
		return m.funcObject(e.X)
	case *ast.IndexListExpr:
		return m.funcObject(e.X)
	case *ast.SelectorExpr:
		return m.funcObject(e.Sel)
	case *ast.Ident:
		if fn, ok := m.info.Uses[e].(*types.Func); ok {
			return fn.Origin()
		}
	}
	return nil
}

// resolve returns the function of this package that e stands for, or nil.
func (m *model) resolve(e ast.Expr) *function {
	if lit, ok := m.origin(e).(*ast.FuncLit); ok {
		return m.byNode[lit]
	}
	return m.declared[m.funcObject(e)]
}

// signatureOf returns the type of e if that is a function, or nil.
func (m *model) signatureOf(e ast.Expr) *types.Signature {
	return underlying[*types.Signature](m.info.TypeOf(e))
}

// parameter returns the function of this package that call calls, and the parameter
// that receives its i'th argument. It returns nils if there is none.
func (m *model) parameter(call *ast.CallExpr, i int) (*function, *types.Var) {
	if f := m.resolve(call.Fun); f != nil && 0 <= i && i < f.sig.Params().Len() {
		return f, f.sig.Params().At(i)
	}
	return nil, nil
}

// callee names what e calls as [qualified] does, or a built-in by its bare name.
// It returns "" if e is not such a call.
func (m *model) callee(e ast.Node) string {
	call, ok := e.(*ast.CallExpr)
	if !ok {
		return ""
	}
	if id, ok := ast.Unparen(call.Fun).(*ast.Ident); ok && isA[*types.Builtin](m.info.Uses[id]) {
		return id.Name
	}
	return qualified(m.funcObject(call.Fun))
}

// everCalls reports whether one of the named functions is called anywhere under at.
func (m *model) everCalls(at cursor, names ...string) bool {
	for call := range at.Preorder((*ast.CallExpr)(nil)) {
		if slices.Contains(names, m.callee(call.Node())) {
			return true
		}
	}
	return false
}

// calls yields those of f's steps that are calls.
func (f *function) calls() iter.Seq2[cursor, *ast.CallExpr] {
	return func(yield func(cursor, *ast.CallExpr) bool) {
		for _, step := range f.steps {
			if call, ok := step.Node().(*ast.CallExpr); ok && !yield(step, call) {
				return
			}
		}
	}
}

func (f *function) declares(v *types.Var) bool { return within(v.Pos(), f.at.Node()) }

// input returns the position of v among f's parameters, with -1 for the receiver.
func (f *function) input(v *types.Var) (i int, ok bool) {
	i = slices.Index(slices.Collect(f.sig.Params().Variables()), v)
	return i, i >= 0 || v != nil && v == f.sig.Recv()
}

// argument returns what call passes as its callee's i'th input, or nil.
func argument(call *ast.CallExpr, i int) ast.Expr {
	switch {
	case i < 0:
		return receiver(call)
	case i < len(call.Args):
		return call.Args[i]
	}
	return nil
}

func within(pos token.Pos, n ast.Node) bool { return n.Pos() <= pos && pos < n.End() }

func isA[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

// receiver returns x for a call x.f(), and otherwise nil.
func receiver(call *ast.CallExpr) ast.Expr {
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		return sel.X
	}
	return nil
}

// selected returns the name that is selected from the expression at, or "".
func selected(at cursor) string {
	if at.ParentEdgeKind() == edge.SelectorExpr_X {
		return at.Parent().Node().(*ast.SelectorExpr).Sel.Name
	}
	return ""
}

func isDeferred(step cursor) bool { return step.ParentEdgeKind() == edge.DeferStmt_Call }
