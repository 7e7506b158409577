package analyzer

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
)

// A role is the set of ways in which a function value is run, seen from the function
// that mentions it. It is empty when the value goes where it cannot be followed.
type role uint16

const (
	inPlace   role = 1 << iota // called or deferred by the same task or goroutine
	protected                  // in place, as a Cleanup
	underOnce                  // in place, while a sync.Once is locked
	someTask                   // by a function that was given a Co
	newTask
	mainTask // beside newTask: its end cancels and joins every other task
	callback // on the loop, outside any task
	goroutine

	// The traits say what lies on the way to such a place.
	fenced      // a scope or task with a ctx of its own
	intercepted // an Intercept
	viaCall     // a Call, which gives it its ctx

	here   = inPlace | protected | underOnce
	traits = fenced | intercepted | viaCall
)

var (
	scopes = names(`aio.Co.Timeout aio.Co.TimeoutAt aio.Co.Group aio.Co.Catch aio.Co.Cleanup
		aio.Co.Finally aio.Co.Recover aio.Co.WithValues aio.Co.Graceful aio.Co.Intercept aio.Co.Defers`)
	fences       = names(`aio.Co.Timeout aio.Co.TimeoutAt aio.Co.Group aio.Co.Graceful`)
	makesCall    = names(`aio.Call aio.CallOrAbandon aio.Co.Call`)
	callsInPlace = names(`slices.* sort.* maps.DeleteFunc sync.Map.Range path/filepath.Walk* io/fs.WalkDir
		runtime/pprof.Do runtime/trace.WithRegion testing.AllocsPerRun`)
	callsBack        = names(`aio.Co.After aio.Co.Watch aio.Task.OnDone aio.Future.OnDone aio.Handle.OnDone aio.WaitQueue.Wait aio.First`)
	callsOnGoroutine = names(`aio.CallOrAbandon time.AfterFunc context.AfterFunc sync.WaitGroup.Go
		runtime.AddCleanup runtime.SetFinalizer net/http.HandleFunc net/http.ServeMux.HandleFunc
		golang.org/x/sync/errgroup.Group.Go golang.org/x/sync/errgroup.Group.TryGo`)
	wrapsInOnce = names(`sync.OnceFunc sync.OnceValue sync.OnceValues`)
	startsLoop  = names(`aio.Run aiotest.Run aiotest.Shuffle aiotest.Sweep* aiosim.*`)
	startsTasks = names(`aio.* aionet.* aioexec.* aiohttp.* aioflow.* aiotest.Target`)
)

// roleOf returns the role of the function-valued expression at, without its traits.
func (m *model) roleOf(at cursor) role { return m.fullRole(at) &^ traits }

func (m *model) fullRole(at cursor) role {
	if m.becomesFlow(at) {
		return newTask | fenced
	}
	kind, i := at.ParentEdge()
	switch parent := at.Parent(); kind {
	case edge.ParenExpr_X:
		return m.fullRole(parent)
	case edge.CallExpr_Fun:
		if parent.ParentEdgeKind() == edge.GoStmt_Call {
			return goroutine
		}
		return inPlace
	case edge.RangeStmt_X:
		return inPlace
	case edge.CallExpr_Args:
		call := parent.Node().(*ast.CallExpr)
		if conversion := m.info.Types[call.Fun].IsType(); conversion && typeName(m.info.TypeOf(call)) == "net/http.HandlerFunc" {
			return goroutine
		} else if conversion || wrapsInOnce.has(m.callee(call)) {
			return m.fullRole(parent)
		}
		r := m.argumentRole(call, i)
		if r&here != 0 && parent.ParentEdgeKind() == edge.GoStmt_Call {
			return r&^here | goroutine
		}
		return r
	case edge.AssignStmt_Rhs:
		return m.variableRole(m.variable(parent.Node().(*ast.AssignStmt).Lhs[i]))
	case edge.ValueSpec_Values:
		return m.variableRole(m.variable(parent.Node().(*ast.ValueSpec).Names[i]))
	}
	return 0
}

// becomesFlow reports whether the function at is converted to an aioflow.Flow, or is
// returned or assigned as one.
func (m *model) becomesFlow(at cursor) bool {
	var t types.Type
	switch kind, i := at.ParentEdge(); kind {
	case edge.CallExpr_Args:
		if fun := m.info.Types[at.Parent().Node().(*ast.CallExpr).Fun]; fun.IsType() {
			t = fun.Type
		}
	case edge.ReturnStmt_Results:
		if f := m.enclosing(at); f != nil {
			t = f.sig.Results().At(i).Type()
		}
	case edge.ValueSpec_Values:
		t = m.info.TypeOf(at.Parent().Node().(*ast.ValueSpec).Names[i])
	}
	return typeName(t) == "aioflow.Flow"
}

// argumentRole returns how call runs its i'th argument.
func (m *model) argumentRole(call *ast.CallExpr, i int) role {
	sig := m.signatureOf(call.Args[i])
	if sig == nil {
		return 0
	}
	switch name := m.callee(call); {
	case name == "aio.Co.Cleanup", name == "aio.Co.Finally" && i == 2, name == "aio.Defers.Add":
		return protected | fenced
	case name == "aiosync.NewPool":
		return someTask | fenced // the value outlives the task that opens it
	case fences.has(name), name == "aioflow.Flow.Each":
		return inPlace | fenced
	case name == "aio.Co.Intercept":
		return inPlace | intercepted
	case makesCall.has(name) && i < 2:
		return goroutine | viaCall
	case name == "sync.Once.Do", wrapsInOnce.has(name):
		return underOnce
	case scopes.has(name), callsInPlace.has(name), name == "aiosync.Cond.Wait":
		return inPlace
	case startsLoop.has(name) && coParam(sig) != nil:
		return newTask | mainTask | fenced
	case startsTasks.has(name) && coParam(sig) != nil && m.funcObject(call.Fun).Exported():
		return newTask | fenced
	case callsBack.has(name):
		return callback
	case callsOnGoroutine.has(name):
		return goroutine
	}
	if _, param := m.parameter(call, i); param != nil {
		return m.variableRole(param)
	}
	if params := m.imported[m.funcObject(call.Fun)].Params; i < len(params) {
		return params[i]
	}
	return 0
}

// variableRole returns how the function in a local variable or parameter is run.
func (m *model) variableRole(v *types.Var) role {
	if v == nil || v.Kind() != types.LocalVar && v.Kind() != types.ParamVar || underlying[*types.Signature](v.Type()) == nil {
		return 0
	}
	r, known := m.varRoles[v]
	if known {
		return r
	}
	m.varRoles[v] = 0 // a recursive use adds nothing
	for _, use := range m.reads[v] {
		r |= m.roleOutward(m.fullRole(use), m.enclosing(use), v)
	}
	m.varRoles[v] = r
	return r
}

// roleOutward restates r, a role within f, as seen from the function that declares v.
func (m *model) roleOutward(r role, f *function, v *types.Var) role {
	for ; f != nil && !f.declares(v) && r != 0; f = f.parent {
		outer := m.fullRole(f.at)
		if r&here == 0 {
			r |= outer & fenced
			continue
		}
		if f.co != nil {
			outer |= someTask
		}
		if outer&inPlace != 0 {
			outer = outer&^inPlace | r&here
		}
		r = r&^here | outer
	}
	return r
}

// onLoop reports whether f is known to run on a loop, in a task or as a callback.
func (m *model) onLoop(f *function) bool {
	if f == nil {
		return false
	}
	if f.onLoop == nil {
		f.onLoop = new(m.inferOnLoop(f))
	}
	return *f.onLoop
}

func (m *model) inferOnLoop(f *function) bool {
	r := m.roleOf(f.at)
	switch {
	case f.co != nil, r&(someTask|newTask|callback) != 0:
		return true
	case r == goroutine:
		return false
	}
	return r&here != 0 && m.onLoop(f.parent) ||
		slices.ContainsFunc(f.steps, func(step cursor) bool { return m.passesCo(step.Node()) })
}

// passesCo reports whether n is a call with a Co as its receiver or an argument.
func (m *model) passesCo(n ast.Node) bool {
	call, ok := n.(*ast.CallExpr)
	if !ok {
		return false
	}
	if fn := m.funcObject(call.Fun); fn != nil && fn.Signature().Recv() != nil && isCo(fn.Signature().Recv().Type()) {
		return true
	}
	return slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return isCo(m.info.TypeOf(arg)) })
}
