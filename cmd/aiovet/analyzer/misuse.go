package analyzer

import (
	"go/ast"
	"go/constant"
	"slices"
)

var makesQueue = names(`aiosync.NewQueue aiosync.NewPriorityQueue`)

// checkMisuse reports calls that panic. A test that makes one shows that by itself.
func (c *checker) checkMisuse(f *function) {
	if c.isTest(f) {
		return
	}
	for _, call := range f.calls() {
		switch name := c.callee(call); {
		case makesQueue.has(name) && c.isBelowOne(call.Args[0]):
			c.reportf(call, "%s panics, since there is no unbuffered queue; pass 1 or more, or aiosync.Unbounded", spelled(call.Fun))
		case name == "aio.Group.SetLimit" && !c.isBelowOne(call.Args[0]):
			c.checkLimited(f, call)
		}
	}
}

func (c *checker) isBelowOne(e ast.Expr) bool {
	value := c.info.Types[e].Value
	return value != nil && constant.Sign(value) <= 0
}

// checkLimited reports the children that are started without waiting, after limit.
func (c *checker) checkLimited(f *function, limit *ast.CallExpr) {
	group := c.variable(receiver(limit))
	if group == nil {
		return
	}
	// starts reports whether use starts a child in group, or hands group to a function that does.
	var starts func(use cursor, seen []*function) bool
	starts = func(use cursor, seen []*function) bool {
		call, ok := use.Parent().Node().(*ast.CallExpr)
		if !ok {
			return selected(use) == "Go"
		}
		helper, param := c.parameter(call, slices.Index(call.Args, use.Node().(ast.Expr)))
		if helper == nil || slices.Contains(seen, helper) {
			return c.callee(call) == "aio.Spawn"
		}
		return slices.ContainsFunc(c.reads[param], func(use cursor) bool { return starts(use, append(seen, helper)) })
	}
	for _, step := range c.stepsAfter(f, limit, func(step cursor) bool { return c.callee(step.Node()) == "aio.Group.SetLimit" }) {
		for _, use := range c.reads[group] {
			if isA[*ast.CallExpr](step.Node()) && step.Contains(use) && starts(use, nil) {
				c.reportf(use.Node(), "%s has a limit, so Go and Spawn panic; use Group.Submit, which waits for room", group.Name())
			}
		}
	}
}
