package analyzer

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
)

// checkRelease reports an Unlock, Release or Close that an unwinding skips, or that
// one brings about twice.
func (c *checker) checkRelease(f *function) {
	if !c.onLoop(f) && !f.effects.Exposed && !f.supposed {
		return
	}
	for _, step := range f.steps {
		holds := c.holdsAt(step)
		for _, h := range holds {
			if !within(h.at.Pos(), step.Node()) {
				h.at = step.Node().(*ast.CallExpr)
			}
			switch {
			case !h.Releases:
				c.checkRetaken(f, step, h)
			case h.Partial, c.endsWithCtx(h.operand):
			case h.Late && slices.ContainsFunc(holds, func(other hold) bool { return other.pairs(h) && !other.Late }):
			default:
				c.checkErrorPath(f, step, h)
				c.checkSkipped(f, step, h)
			}
		}
	}
}

// checkErrorPath reports a release that is made because a call has failed, if that
// call can unwind instead.
func (c *checker) checkErrorPath(f *function, release cursor, h hold) {
	err := c.failedError(release)
	if err == nil || h.Kind == counted || c.takings(f, h) != nil && h.Kind == locked || c.reportsBy(release, err) {
		return
	}
	source := err
	if b, ok := c.lastBinding(err); ok {
		source = b.value
	}
	madeLater := h.root != nil && f.declares(h.root) && h.root.Pos() > source.Pos() ||
		slices.ContainsFunc(c.writes[h.root], func(b binding) bool { return b.value == source })
	for _, step := range f.stepsIn(source) {
		if !madeLater && c.mayUnwind(f, step) && !c.isLent(f, h.root) && !c.isProtected(f) && !c.isGuarded(f, source, h) {
			c.reportf(h.at, "%s is called only if %s returns an error, and a cancellation unwinds past it; "+
				"defer it under a flag that success sets, or use Co.Finally", spelled(h.at.Fun), describe(step))
		}
	}
}

// reportsBy reports whether release is how its function passes err on: it is given
// err, and the function then returns nil.
func (c *checker) reportsBy(release cursor, err ast.Expr) bool {
	next, ok := release.Parent().NextSibling()
	if !ok {
		return false
	}
	ret, ok := next.Node().(*ast.ReturnStmt)
	return ok && len(ret.Results) == 1 && c.info.Types[ret.Results[0]].IsNil() &&
		slices.ContainsFunc(release.Node().(*ast.CallExpr).Args, func(arg ast.Expr) bool { return c.variable(arg) == c.variable(err) })
}

// checkSkipped reports a release of what f has taken, if f can unwind in between.
func (c *checker) checkSkipped(f *function, release cursor, h hold) {
	at, _ := release.FindNode(h.at)
	// A helper may do much else, so it is not the thing to defer.
	inHelper := c.namedHolds(h.at) == nil
	for _, take := range c.takings(f, h) {
		if c.isGuarded(f, take, h) {
			continue
		}
		switch step := c.unwindingBefore(f, take, release, h); {
		case step != nil && (c.isPrivate(f, h) || h.Kind == counted && c.errorSkips(f, *step, h)):
		case step != nil && (isDeferred(release) || isDeferred(at)):
			c.reportf(h.at, "a cancellation in %s unwinds before %s is deferred; defer it first", describe(*step), spelled(h.at.Fun))
		case step != nil && inHelper:
			c.reportf(h.at, "a cancellation in %s skips the release in %s; defer %s right after %s",
				describe(*step), spelled(h.at.Fun), h.cure(), spelled(take.Fun))
		case step != nil:
			c.reportf(h.at, "a cancellation in %s skips %s; defer it, or use Co.Finally", describe(*step), spelled(h.at.Fun))
		case !h.Late || h.Kind&(locked|counted) == 0 || !slices.Contains(c.stepsAfter(f, take, nil), release):
		case inHelper:
			c.reportf(h.at, "a cancellation skips the release in %s, which follows a suspension; defer it in there", spelled(h.at.Fun))
		default:
			c.reportf(h.at, "a cancellation skips %s, which follows a suspension; defer it, or use Co.Finally", spelled(h.at.Fun))
		}
	}
}

// cure is how a message names the call that would release h.
func (h hold) cure() string {
	if h.Kind == opened && h.root != nil && h.path == "" && hasMethod(h.root.Type(), "Close") {
		return h.root.Name() + ".Close()"
	}
	return "a release"
}

// errorSkips reports whether f can return after step without releasing h. It has then
// chosen to leave h held when it fails.
func (c *checker) errorSkips(f *function, step cursor, h hold) (skips bool) {
	c.walk(f, anchor(step), func(n ast.Node) bool {
		if slices.ContainsFunc(f.stepsIn(n), func(s cursor) bool { return slices.ContainsFunc(c.holdsAt(s), h.pairs) }) {
			return false
		}
		skips = skips || isA[*ast.ReturnStmt](n)
		return true
	}, nil)
	return skips
}

// takings returns the calls by which f takes what h releases.
func (c *checker) takings(f *function, h hold) (calls []*ast.CallExpr) {
	for step, call := range f.calls() {
		// A suspension under a sync.Mutex is a finding of its own.
		if !isDeferred(step) && !lockKinds[0].take.has(c.callee(call)) && slices.ContainsFunc(c.holdsAt(step), func(other hold) bool {
			return !other.Releases && other.Kind == h.Kind && other.pairs(h)
		}) {
			calls = append(calls, call)
		}
	}
	if calls != nil || h.root == nil || h.root.Kind() == types.PackageVar || h.Kind == counted || h.path != "" && h.path != ".Body" {
		return calls
	}
	for _, b := range c.writes[h.root] {
		call, isCall := b.value.(*ast.CallExpr)
		isFunc := underlying[*types.Signature](h.root.Type()) != nil
		if isCall && c.enclosing(b.at) == f && (c.opens(b) || isFunc) && f.declares(h.root) && !c.isStored(h.root) {
			calls = append(calls, call)
		}
	}
	return calls
}

// isStored reports whether v is put where other code may come to release it.
func (c *checker) isStored(v *types.Var) bool {
	return slices.ContainsFunc(c.reads[v], func(use cursor) bool {
		switch use.ParentEdgeKind() {
		case edge.AssignStmt_Rhs, edge.KeyValueExpr_Value, edge.CompositeLit_Elts, edge.SendStmt_Value, edge.IndexExpr_Index:
			return true
		}
		return c.callee(use.Parent().Node()) == "append"
	})
}

// isGuarded reports whether f, or a function around it, has seen to the release of h
// before at: by a deferred call, or by a function that it has handed to a scope.
func (c *checker) isGuarded(f *function, at ast.Node, h hold) bool {
	for ; f != nil; f = f.parent {
		for step, call := range f.calls() {
			handed := slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return c.signatureOf(arg) != nil })
			if call.Pos() <= at.Pos() && (isDeferred(step) || handed) && slices.ContainsFunc(c.holdsAt(step), func(other hold) bool {
				return other.Releases && other.pairs(h) && (isDeferred(step) || !within(at.Pos(), call) || !other.Late)
			}) {
				return true
			}
		}
	}
	return false
}

// isPrivate reports whether nothing is left to miss h once f has been unwound: it is
// a lock or queue of f's own, or f is the main task.
func (c *checker) isPrivate(f *function, h hold) bool {
	if c.isMain(f) {
		return true
	}
	if h.Kind&(opened|created) != 0 || h.root == nil || h.root.Kind() != types.LocalVar || !f.declares(h.root) {
		return false
	}
	return !slices.ContainsFunc(c.writes[h.root], func(b binding) bool {
		return !makesPrimitive.has(c.callee(b.value))
	})
}

var makesPrimitive = names(`new aiosync.New*`)

// isLent reports whether v is what aio hands to f, and releases when f has ended.
func (c *checker) isLent(f *function, v *types.Var) bool {
	_, isInput := f.input(v)
	return isInput && slices.ContainsFunc(c.usesOf(f), func(use cursor) bool { return lends.has(c.callee(use.Parent().Node())) })
}

var lends = names(`aionet.Serve aioexec.Stream aiosync.Pool.Use aiosql.Tx aiohttp.Fetch`)

// endsWithCtx reports whether the end of a Call's ctx releases o, as it does rows.
func (c *checker) endsWithCtx(o operand) bool {
	if o.root == nil || diesWithContext[typeName(o.root.Type())] == "" {
		return false
	}
	return len(c.writes[o.root]) == 0 && typeName(o.root.Type()) != "io.ReadCloser" ||
		slices.ContainsFunc(c.writes[o.root], func(b binding) bool { return c.tieOf(b.value, b.at).kind != "" })
}

// checkRetaken reports a wait for a lock whose release has already been deferred.
func (c *checker) checkRetaken(f *function, take cursor, h hold) {
	if h.Kind != locked || !c.mayUnwind(f, take) {
		return
	}
	count := func(step cursor, releases bool) bool {
		return slices.ContainsFunc(c.holdsAt(step), func(other hold) bool { return other.Releases == releases && other.pairs(h) })
	}
	for step, call := range f.calls() {
		if !isDeferred(step) || !releasesLock.MatchString(bareName(call)) || !count(step, true) || call.Pos() > take.Node().Pos() {
			continue
		}
		var held int // at take, to go by the order of the source
		for other := range f.calls() {
			switch {
			case other.Node().Pos() >= take.Node().Pos() || isDeferred(other):
			case count(other, false):
				held++
			case count(other, true):
				held--
			}
		}
		if held <= 0 && slices.Contains(c.stepsAfter(f, call, nil), take) {
			c.reportf(take.Node(), "if %s is cancelled, the deferred %s releases what is not held; "+
				"give each stretch under the lock a function and a defer of its own", describe(take), spelled(call.Fun))
		}
	}
}
