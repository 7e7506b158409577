package analyzer

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
)

const useDo = "take co.Loop() beforehand, and hand the work over with aio.Do"

// loopBound are the methods that only a loop's own tasks and callbacks may call.
var loopBound = names(`aio.Task.* aio.Future.* aio.Handle.* aio.Awaitable.* aio.Group.*
	aio.Deadline.* aio.Defers.* aio.WaitQueue.* aiosync.* aioio.Reader.* aioio.Writer.* aiohttp.Writer.*
	aionet.Conn.Close aionet.Listener.Close aionet.PacketConn.Close`)

// checkCapture reports a Co that is used outside its task, and what else belongs to
// a loop and is used on a goroutine.
func (c *checker) checkCapture(f *function) {
	for at := range f.at.Preorder((*ast.Ident)(nil), (*ast.SelectorExpr)(nil)) {
		switch n := at.Node().(type) {
		case *ast.Ident:
			if v, ok := c.info.Uses[n].(*types.Var); ok && isCo(v.Type()) && c.enclosing(at) == f {
				c.checkCoUse(f, at, v)
			}
		case *ast.SelectorExpr:
			if c.info.Selections[n] != nil && loopBound.has(qualified(c.funcObject(n))) && c.enclosing(at) == f {
				c.checkHandleUse(f, at, n)
			}
		}
	}
}

func (c *checker) checkCoUse(f *function, use cursor, co *types.Var) {
	if isA[*ast.BinaryExpr](use.Parent().Node()) || !c.isFixed(co) {
		return
	}
	crossed, r := c.boundary(f, co)
	var called ast.Expr // what co is given to, or is the receiver of
	switch parent := use.Parent(); use.ParentEdgeKind() {
	case edge.SelectorExpr_X:
		called = parent.Node().(ast.Expr)
		r |= c.roleOf(parent) &^ here
	case edge.CallExpr_Args:
		called = parent.Node().(*ast.CallExpr).Fun
		r |= c.roleOf(parent.ChildAt(edge.CallExpr_Fun, -1)) &^ here
	}
	switch {
	case r&goroutine != 0:
		c.reportf(use.Node(), "%s belongs to its task, but is used on a goroutine; %s", co.Name(), useDo)
	case selected(use) == "Name", selected(use) == "Cancelling":
	case r&newTask != 0 && crossed != nil:
		c.reportFix(use.Node(), c.ownCoFix(crossed, use.Node(), co), "%s belongs to another task; use the Co that is passed to this task's function", co.Name())
	case r&callback != 0 && called != nil && (c.valueEffects(called).Suspends || scopes.has(qualified(c.funcObject(called)))):
		c.reportf(use.Node(), "%s needs a task, and a callback is outside any; start a task with %s.Go", spelled(called), co.Name())
	}
}

// isFixed reports whether v is a variable that keeps the value it was declared with.
func (c *checker) isFixed(v *types.Var) bool {
	writes := c.writes[v]
	return v.Kind() == types.ParamVar && len(writes) == 0 ||
		v.Kind() == types.LocalVar && len(writes) == 1 && writes[0].at.Node().Pos() == v.Pos()
}

// boundary returns the function between f and the declaration of v that runs
// elsewhere, and its role. A callback counts only if there is nothing worse.
func (c *checker) boundary(f *function, v *types.Var) (crossed *function, r role) {
	for ; f != nil && !f.declares(v); f = f.parent {
		switch outer := c.roleOf(f.at); {
		case outer&(newTask|goroutine) != 0:
			return f, outer
		case outer == protected && c.addedByChild(f, v):
			return f, newTask
		case outer&callback != 0 && crossed == nil:
			crossed, r = f, outer
		}
	}
	return crossed, r
}

// addedByChild reports whether f is a cleanup that the task of co adds to the Defers
// of another task, which is the one to run it.
func (c *checker) addedByChild(f *function, co *types.Var) bool {
	add := f.at.Parent().Node()
	if c.callee(add) != "aio.Defers.Add" {
		return false
	}
	defers := c.variable(receiver(add.(*ast.CallExpr)))
	for f = f.parent; defers != nil && f != nil && !f.declares(defers); f = f.parent {
		if f.co == co {
			return c.roleOf(f.at)&newTask != 0
		}
	}
	return false
}

// ownCoFix makes use, a mention of another task's Co, refer to the Co of task.
func (c *checker) ownCoFix(task *function, use ast.Node, other *types.Var) *analysis.SuggestedFix {
	const message = "Use this task's own Co"
	if task.co == nil || other.Kind() != types.ParamVar {
		return nil
	}
	switch name := task.co.Name(); {
	case name == "_":
		return fix(message, replace(task.co.Pos(), task.co.Pos()+1, other.Name()))
	case name == "" && task.sig.Params().Len() == 1:
		return fix(message, insert(task.typ.Params.List[0].Pos(), other.Name()+" "))
	case c.lookup(name, use.Pos()) == task.co:
		return fix(message, replace(use.Pos(), use.End(), name))
	}
	return nil
}

// checkHandleUse reports a method of something that belongs to a loop, if it runs on
// a goroutine. One that takes a Co is left to checkCoUse.
func (c *checker) checkHandleUse(f *function, at cursor, method *ast.SelectorExpr) {
	r := c.roleOf(at)
	for ; r == inPlace && f.parent != nil && f.co == nil; f = f.parent {
		// A goroutine that runs a loop of its own may look at what that has left.
		if c.everCalls(f.at, "aio.Run") {
			return
		}
		r = c.roleOf(f.at)
	}
	if r == goroutine && coParam(c.funcObject(method).Signature()) == nil {
		c.reportf(method, "%s is called on a goroutine, and races with its loop; %s", spelled(method), useDo)
	}
}
