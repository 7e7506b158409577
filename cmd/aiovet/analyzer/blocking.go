package analyzer

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
)

// checkBlocking reports what waits on the loop without suspending.
func (c *checker) checkBlocking(f *function) {
	if !c.onLoop(f) {
		return
	}
	for _, step := range f.steps {
		call, isCall := step.Node().(*ast.CallExpr)
		if isCall {
			c.checkBlockingCallbacks(call)
		}
		op, name := c.effectsOf(step).Blocks, c.callee(step.Node())
		switch {
		case op == "":
		case !isCall:
			c.reportFix(step.Node(), c.channelFix(step), "%s blocks the loop; %s", op, cmp.Or(channelAdvice[op], useCall))
		case op == short(name):
			c.reportFix(call, c.sleepFix(step, call), "%s blocks the loop; %s", op, cmp.Or(adviceFor(name), useCall))
		case c.valueEffects(call.Fun).Blocks != "":
			c.reportf(call, "%s blocks the loop in %s; %s", spelled(call.Fun), op, useCall)
		default:
			c.reportf(call, "the function passed to %s blocks the loop in %s; %s", spelled(call.Fun), op, useCall)
		}
	}
}

// checkBlockingCallbacks reports a declared function that blocks and is made a
// callback. A literal is reported from inside.
func (c *checker) checkBlockingCallbacks(call *ast.CallExpr) {
	for i, arg := range call.Args {
		if op := c.valueEffects(arg).Blocks; op != "" && c.argumentRole(call, i)&callback != 0 {
			c.reportf(arg, "the callback %s blocks the loop in %s; start a task, and %s", spelled(arg), op, useCall)
		}
	}
}

func (c *checker) sleepFix(step cursor, call *ast.CallExpr) *analysis.SuggestedFix {
	co := c.coName(step)
	if co == "" || c.callee(call) != "time.Sleep" || !isA[*ast.SelectorExpr](call.Fun) {
		return nil
	}
	return fix("Use Co.Sleep", replace(call.Fun.Pos(), call.Fun.End(), co+".Sleep"))
}

func (c *checker) channelFix(step cursor) *analysis.SuggestedFix {
	co, aio := c.coName(step), c.importName(step, aioPath)
	if co == "" || aio == "" {
		return nil
	}
	switch n := step.Node().(type) {
	case *ast.SendStmt:
		// Inference needs the value to have the very type of the channel's elements.
		ch, value := underlying[*types.Chan](c.info.TypeOf(n.Chan)), c.info.Types[n.Value]
		if ch == nil || !value.IsNil() && !types.Identical(ch.Elem(), value.Type) {
			return nil
		}
		return fix("Use aio.Send", insert(n.Pos(), aio+".Send("+co+", "),
			replace(n.Chan.End(), n.Value.Pos(), ", "), insert(n.End(), ")"))
	case *ast.UnaryExpr:
		edits := []analysis.TextEdit{replace(n.Pos(), n.X.Pos(), aio+".Recv("+co+", "), insert(n.End(), ")")}
		switch step.ParentEdgeKind() {
		case edge.ExprStmt_X:
			if after, ok := n.X.(*ast.CallExpr); ok && c.callee(after) == "time.After" {
				return fix("Use Co.Sleep", replace(n.Pos(), after.Fun.End(), co+".Sleep"))
			}
			return fix("Use aio.Recv", edits...)
		case edge.AssignStmt_Rhs:
			assign := step.Parent().Node().(*ast.AssignStmt)
			if len(assign.Rhs) > 1 || assign.Tok != token.ASSIGN && assign.Tok != token.DEFINE {
				return nil
			}
			if len(assign.Lhs) == 1 {
				edits = append(edits, insert(assign.Lhs[0].End(), ", _"))
			}
			return fix("Use aio.Recv", edits...)
		}
	}
	return nil
}
