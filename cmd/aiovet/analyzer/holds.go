package analyzer

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
)

// An operand is a variable and the fields that are selected from it. One that begins
// with a package's variable has no root, and that variable's full name in its path.
type operand struct {
	root *types.Var
	path string
}

// A grip is what a call does to its hold on something.
type grip struct {
	Kind     holdKind
	Releases bool // rather than takes
	Late     bool // an unwinding can come first, and skip it
	Partial  bool // only on some paths
}

type holdKind uint8

const (
	locked  holdKind = 1 << iota // a lock, a permit or a lease
	counted                      // an item of a queue, or of a WaitGroup
	opened                       // whatever has to be closed or rolled back
	created                      // a temporary file, which has to be removed
)

// A hold is a taking or a release of an operand.
type hold struct {
	grip
	operand
	at *ast.CallExpr // where it is done, as far as that is in one declaration
}

// An exportedHold is a hold on a function's input, or on a package's variable.
type exportedHold struct {
	Grip   grip
	Input  int
	Global bool
	Path   string
}

const (
	maxHolds = 16 // for one function
	maxPath  = 4  // selections
)

var (
	takesLock    = regexp.MustCompile(`^(?i:(try)?(r?lock|acquire))$`)
	releasesLock = regexp.MustCompile(`^(?i:r?unlock|release)$`)
	closes       = regexp.MustCompile(`^(?i:close|closeNow|closeWithError|rollback)$`)
	discards     = regexp.MustCompile(`^(?i:abort|discard|destroy|kill|cleanup)$`)
	removes      = names(`os.Remove os.RemoveAll`)
	countsUp     = names(`aiosync.Queue.Get aiosync.Queue.TryGet aiosync.Queue.All sync.WaitGroup.Add`)
	countsDown   = names(`aiosync.Queue.TaskDone sync.WaitGroup.Done`)
)

func (m *model) operandOf(e ast.Expr) (o operand, ok bool) {
	switch e := ast.Unparen(e).(type) {
	case *ast.StarExpr:
		return m.operandOf(e.X)
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return m.operandOf(e.X)
		}
	case *ast.IndexExpr:
		o, ok = m.operandOf(e.X)
		return operand{o.root, o.path + "[]"}, ok
	case *ast.SelectorExpr:
		if m.info.Selections[e] == nil {
			return m.operandOf(e.Sel)
		}
		o, ok = m.operandOf(e.X)
		return operand{o.root, o.path + "." + e.Sel.Name}, ok
	case *ast.Ident:
		v := m.variable(e)
		if v != nil && v.Kind() == types.PackageVar {
			return operand{path: packageKey(v.Pkg()) + ":" + v.Name()}, true
		}
		return operand{root: v}, v != nil
	}
	return o, false
}

// overlaps reports whether releasing one of o and other may release the other.
func (o operand) overlaps(other operand) bool {
	a, b := o.path+".", other.path+"."
	return o.root == other.root && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}

// pairs reports whether h and other are about the same hold. What is opened can be
// released by any name.
func (h hold) pairs(other hold) bool {
	if kinds := h.Kind | other.Kind; kinds == opened || kinds == opened|locked {
		return h.overlaps(other.operand)
	}
	return h.Kind == other.Kind && h.operand == other.operand
}

// holdsAt returns what a step takes and releases: by its name, in its callee, and in
// the functions that it is given.
func (m *model) holdsAt(step cursor) []hold {
	call, ok := step.Node().(*ast.CallExpr)
	if !ok {
		return nil
	}
	holds := m.namedHolds(call)
	if holds == nil {
		holds = m.holdsOfValue(call.Fun, call, call.Args)
	}
	for i, arg := range call.Args {
		if m.signatureOf(arg) == nil {
			continue
		}
		given := m.namedHolds(&ast.CallExpr{Fun: arg})
		for _, h := range append(given, m.holdsOfValue(arg, call, nil)...) {
			if !h.at.Rparen.IsValid() {
				h.at = call
			}
			r := m.argumentRole(call, i)
			h.Late = h.Late && r&protected == 0 // only its own bound can cut a cleanup short
			if h.Releases || r&(here|viaCall) != 0 {
				holds = append(holds, h)
			}
		}
	}
	return holds
}

// namedHolds returns what call takes or releases, to go by its name.
func (m *model) namedHolds(call *ast.CallExpr) (holds []hold) {
	var g grip
	switch name, bare := qualified(m.funcObject(call.Fun)), bareName(call); {
	case countsUp.has(name), countsDown.has(name):
		g = grip{Kind: counted, Releases: countsDown.has(name)}
	case takesLock.MatchString(bare), releasesLock.MatchString(bare):
		g = grip{Kind: locked, Releases: releasesLock.MatchString(bare)}
	case removes.has(name):
		g = grip{Kind: created, Releases: true}
	case closes.MatchString(bare),
		discards.MatchString(bare) && (len(call.Args) == 0 || m.passesCo(call) || m.holdsResource(call.Args[0])):
		g = grip{Kind: opened, Releases: true}
	default:
		return nil
	}
	subjects := []ast.Expr{receiver(call)}
	switch {
	case isA[*ast.Ident](call.Fun) && m.variable(call.Fun) != nil && m.resolve(call.Fun) == nil:
		subjects = []ast.Expr{call.Fun}
	case isA[*ast.Ident](call.Fun):
		return nil
	case g.Kind == created && len(call.Args) == 1:
		subjects = call.Args
		if name, ok := call.Args[0].(*ast.CallExpr); ok {
			subjects = []ast.Expr{receiver(name)}
		}
	case g.Releases && len(call.Args) > 0 && m.holdsResource(call.Args[0]):
		subjects = append([]ast.Expr{call.Args[0]}, subjects...)
	}
	for _, subject := range subjects {
		if o, ok := m.operandOf(subject); ok {
			holds = append(holds, hold{g, o, call})
		}
	}
	return holds
}

// holdsOfValue returns the holds of the function value fun, which call runs with args.
func (m *model) holdsOfValue(fun ast.Expr, call *ast.CallExpr, args []ast.Expr) (holds []hold) {
	exported := m.imported[m.funcObject(fun)].Holds
	if f := m.resolve(fun); f != nil {
		exported = m.exportHolds(f)
		for _, h := range m.holdsOf(f) {
			if h.root != nil && !f.declares(h.root) {
				holds = append(holds, h)
			}
		}
	}
	for _, e := range exported {
		o, ok := operand{}, e.Global
		if !ok {
			o, ok = m.operandOf(argument(&ast.CallExpr{Fun: fun, Args: args}, e.Input))
		}
		if o.path += e.Path; ok && strings.Count(e.Path, ".") <= maxPath {
			holds = append(holds, hold{e.Grip, o, call})
		}
	}
	return holds
}

func (m *model) exportHolds(f *function) (exported []exportedHold) {
	for _, h := range m.holdsOf(f) {
		if i, ok := f.input(h.root); ok || h.root == nil {
			exported = append(exported, exportedHold{h.grip, i, !ok, h.path})
		}
	}
	return exported
}

// holdsOf returns what f takes and leaves held, and what it releases without taking.
func (m *model) holdsOf(f *function) []hold {
	if f.holds != nil {
		return *f.holds
	}
	f.holds = new([]hold) // a recursive call adds nothing
	var all, net []hold
	for _, step := range f.steps {
		for _, h := range m.holdsAt(step) {
			h.Partial = h.Partial || m.isConditional(step)
			h.Late = h.Releases && (h.Late || m.unwindingBefore(f, nil, step, h) != nil)
			all = append(all, h)
		}
	}
	for _, h := range all {
		balanced := slices.ContainsFunc(all, func(other hold) bool {
			return other.Releases != h.Releases && other.Kind == h.Kind && other.pairs(h) && (h.Releases || h.Partial || !other.Partial)
		})
		if !balanced && len(net) < maxHolds && !slices.ContainsFunc(net, func(other hold) bool { return other.grip == h.grip && other.operand == h.operand }) {
			net = append(net, h)
		}
	}
	*f.holds = net
	return net
}

// isConditional reports whether step is in a branch, other than one which only tests
// that there is something to release.
func (m *model) isConditional(step cursor) bool {
	for at := step; m.byNode[at.Node()] == nil; at = at.Parent() {
		switch at.ParentEdgeKind() {
		case edge.IfStmt_Else, edge.CaseClause_Body, edge.CommClause_Body:
			return true
		case edge.IfStmt_Body:
			test, ok := at.Parent().Node().(*ast.IfStmt).Cond.(*ast.BinaryExpr)
			if !ok || !m.info.Types[test.Y].IsNil() {
				return true
			}
		}
	}
	return m.failedError(step) != nil
}

// unwindingBefore returns a step that can unwind f between from, or f's start if that
// is nil, and release, while h is held. It returns nil if there is none.
func (m *model) unwindingBefore(f *function, from ast.Node, release cursor, h hold) *cursor {
	if !slices.ContainsFunc(f.steps, func(step cursor) bool { return m.mayUnwind(f, step) }) {
		return nil
	}
	changesHands := func(step cursor) bool {
		return slices.ContainsFunc(m.holdsAt(step), h.pairs) || h.path == "" && slices.ContainsFunc(m.writes[h.root], func(b binding) bool {
			return from != nil && b.value == step.Node()
		})
	}
	for _, step := range m.stepsAfter(f, from, changesHands) {
		if isDeferred(step) || !m.mayUnwind(f, step) {
			continue
		}
		reached := slices.ContainsFunc(f.stepsIn(statementOf(step)), func(s cursor) bool { return s == release })
		m.stepsAfter(f, anchor(step), func(s cursor) bool {
			reached = reached || s == release
			return changesHands(s)
		})
		if reached {
			return &step
		}
	}
	return nil
}

// statementOf returns the simple statement that at is in, or else at's own node.
func statementOf(at cursor) ast.Node {
	for outer := at; ; outer = outer.Parent() {
		switch n := outer.Node().(type) {
		case *ast.ReturnStmt, *ast.AssignStmt, *ast.ExprStmt:
			return n
		case ast.Stmt:
			return anchor(at)
		}
	}
}

// isOpened reports whether v is given its value by a call that can fail.
func (m *model) isOpened(v *types.Var) bool { return slices.ContainsFunc(m.writes[v], m.opens) }

func (m *model) opens(b binding) bool {
	results, ok := m.info.TypeOf(b.value).(*types.Tuple)
	return ok && isA[*ast.CallExpr](b.value) && isError(results.At(results.Len()-1).Type()) && b.result < results.Len()-1
}
