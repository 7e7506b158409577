package analyzer

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"

	"github.com/aio-go/aio"
)

var (
	cancels     = names(`aio.Task.Cancel aio.Task.CancelCause aio.Handle.Cancel aio.Handle.CancelCause`)
	keepsNoTask = names(`aio.* len`)
)

// checkCancel reports a function that cancels a task of its own making and returns,
// so that the task's cleanup runs after the caller has moved on.
func (c *checker) checkCancel(f *function) {
	for _, step := range f.steps {
		if !cancels.has(c.callee(step.Node())) || receiver(step.Node().(*ast.CallExpr)) == nil {
			continue
		}
		owner, last := f, step
		if f.at.ParentEdgeKind() == edge.CallExpr_Fun && isDeferred(f.at.Parent()) && !f.effects.Suspends {
			owner, last = f.parent, f.at.Parent()
		}
		task := receiver(step.Node().(*ast.CallExpr))
		if c.isMain(owner) || !c.isPrivateTask(owner, task, map[*types.Var]bool{}) || c.isWaitedFor(owner, last, task) {
			continue
		}
		c.reportFix(step.Node(), c.cancelFix(f, step, task), "Cancel only asks, and nothing waits for %s before the function returns; "+
			"use Co.CancelAndWait, or start it with Group.Background", types.ExprString(task))
	}
}

// isMain reports whether f is a loop's main task, whose end joins all the others.
func (c *checker) isMain(f *function) bool {
	uses := c.usesOf(f)
	return f.co != nil && len(uses) > 0 && !slices.ContainsFunc(uses, func(use cursor) bool { return c.roleOf(use)&mainTask == 0 })
}

// isPrivateTask reports whether e holds only tasks that f has started outside any
// group, and that nobody else can know of.
func (c *checker) isPrivateTask(f *function, e ast.Expr, seen map[*types.Var]bool) bool {
	all := func(list []ast.Expr) bool {
		return !slices.ContainsFunc(list, func(e ast.Expr) bool { return !c.isPrivateTask(f, e, seen) })
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.CompositeLit:
		return all(e.Elts)
	case *ast.CallExpr:
		switch c.callee(e) {
		case "aio.Co.Go":
			return true
		case "aio.Spawn":
			return isCo(c.info.TypeOf(e.Args[0]))
		case "aio.Task.Named":
			return c.isPrivateTask(f, receiver(e), seen)
		case "aio.Wait":
			return len(e.Args) > 2 && all(e.Args[2:])
		case "make":
			return true
		case "append":
			return all(e.Args)
		}
	case *ast.Ident:
		v := c.variable(e)
		if v == nil || seen[v] {
			return v != nil
		}
		seen[v] = true
		return v.Kind() == types.LocalVar && f.declares(v) && len(c.writes[v]) > 0 &&
			!slices.ContainsFunc(c.reads[v], func(use cursor) bool { return c.escapes(f, use) }) &&
			!slices.ContainsFunc(c.writes[v], func(b binding) bool { return !c.isPrivateTask(f, b.value, seen) })
	}
	return false
}

// escapes reports whether a use of a task may let something other than f wait for it.
func (c *checker) escapes(f *function, use cursor) bool {
	for inner := c.enclosing(use); inner != f; inner = inner.parent {
		if c.roleOf(inner.at)&here == 0 {
			return true
		}
	}
	switch use.ParentEdgeKind() {
	case edge.SelectorExpr_X:
		return selected(use) == "OnDone"
	case edge.CallExpr_Args:
		call := use.Parent().Node()
		if c.callee(call) == "append" {
			return use.ParentEdgeIndex() > 0
		}
		return !keepsNoTask.has(c.callee(call))
	}
	return use.ParentEdgeKind() != edge.RangeStmt_X
}

// isWaitedFor reports whether task has ended when f comes to cancel, or f may wait
// for it afterwards. A deferred Cancel of a task that is awaited is a safety net.
func (c *checker) isWaitedFor(f *function, cancel cursor, task ast.Expr) bool {
	suspends := func(step cursor) bool { return c.effectsOf(step).Suspends }
	if slices.ContainsFunc(f.steps, func(step cursor) bool { return isDeferred(step) && suspends(step) }) {
		return true
	}
	var joins []cursor
	for _, use := range c.reads[c.variable(task)] {
		if selected(use) == "Await" {
			joins = append(joins, use.Parent().Parent())
		} else if c.joinsItsArguments(use.Parent().Node()) {
			joins = append(joins, use.Parent())
		}
	}
	if isDeferred(cancel) {
		return len(joins) > 0
	}
	unjoined := c.stepsAfter(f, nil, func(step cursor) bool { return slices.Contains(joins, step) })
	return !slices.Contains(unjoined, cancel) || slices.ContainsFunc(c.stepsAfter(f, cancel.Node(), nil), suspends)
}

func (c *checker) joinsItsArguments(n ast.Node) bool {
	switch c.callee(n) {
	case "aio.Co.CancelAndWait", "aio.WaitFor":
		return true
	case "aio.Wait":
		args := n.(*ast.CallExpr).Args
		return len(args) > 2 && (c.equals(args[1], int64(aio.AllDone)) || len(args) == 3 && !n.(*ast.CallExpr).Ellipsis.IsValid())
	}
	return false
}

// cancelFix turns t.Cancel(); return nil into return co.CancelAndWait(t).
func (c *checker) cancelFix(f *function, cancel cursor, task ast.Expr) *analysis.SuggestedFix {
	co := c.coName(cancel)
	next, ok := cancel.Parent().NextSibling()
	if co == "" || !ok || cancel.ParentEdgeKind() != edge.ExprStmt_X || len(cancel.Node().(*ast.CallExpr).Args) > 0 {
		return nil
	}
	ret, ok := next.Node().(*ast.ReturnStmt)
	if !ok || len(ret.Results) != 1 || !c.info.Types[ret.Results[0]].IsNil() || !isError(f.sig.Results().At(0).Type()) {
		return nil
	}
	return fix("Use Co.CancelAndWait",
		insert(task.Pos(), "return "+co+".CancelAndWait("), replace(task.End(), cancel.Node().End(), ")"),
		replace(c.endOfCodeBefore(ret, cancel.Node()), ret.End(), ""))
}
