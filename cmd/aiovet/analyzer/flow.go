package analyzer

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/cfg"
)

var neverReturns = names(`panic os.Exit runtime.Goexit log.Fatal* log.Panic* log.Logger.Fatal* log.Logger.Panic*
	testing.common.Fatal* testing.common.FailNow testing.common.Skip testing.common.Skipf testing.common.SkipNow
	testing.TB.Fatal* testing.TB.FailNow`)

// walk visits the statements and conditions of f that can run after the node from,
// or from f's start if that is nil. A path ends where visit returns false. branches,
// if not nil, chooses among a block's successors.
func (m *model) walk(f *function, from ast.Node, visit func(ast.Node) bool, branches func(*cfg.Block) []*cfg.Block) {
	if f.graph == nil {
		f.graph = cfg.New(f.body, func(call *ast.CallExpr) bool { return !neverReturns.has(m.callee(call)) })
	}
	seen := map[*cfg.Block]bool{}
	var enter func(b *cfg.Block, first int)
	enter = func(b *cfg.Block, first int) {
		for _, n := range b.Nodes[first:] {
			if !visit(n) {
				return
			}
		}
		successors := b.Succs
		if branches != nil {
			successors = branches(b)
		}
		for _, next := range successors {
			if !seen[next] {
				seen[next] = true
				enter(next, 0)
			}
		}
	}
	if from == nil {
		enter(f.graph.Blocks[0], 0)
		return
	}
	for _, b := range f.graph.Blocks {
		if i := slices.IndexFunc(b.Nodes, func(n ast.Node) bool { return within(from.Pos(), n) }); i >= 0 {
			enter(b, i+1)
			return
		}
	}
}

// stepsAfter returns the steps that walk comes to. A path ends at a step for which
// stop, if not nil, is true.
func (m *model) stepsAfter(f *function, from ast.Node, stop func(cursor) bool) []cursor {
	var reached []cursor
	m.walk(f, from, func(n ast.Node) bool {
		for _, step := range f.stepsIn(n) {
			if stop != nil && stop(step) {
				return false
			}
			reached = append(reached, step)
		}
		return true
	}, nil)
	return reached
}

// stepsIn returns the steps in a node of f's graph, in the order in which they run.
func (f *function) stepsIn(n ast.Node) (steps []cursor) {
	for _, step := range f.steps {
		if within(anchor(step).Pos(), n) {
			steps = append(steps, step)
		}
	}
	slices.SortStableFunc(steps, func(a, b cursor) int { return int(anchor(a).End() - anchor(b).End()) })
	return steps
}

// anchor returns the part of a step that stands for it in the control-flow graph.
func anchor(step cursor) ast.Node {
	if loop, ok := step.Node().(*ast.RangeStmt); ok {
		return loop.X
	}
	return step.Node()
}

// failedError returns the error that is not nil when at runs, if at is on an error
// path of its function. Otherwise it returns nil.
func (m *model) failedError(at cursor) (err ast.Expr) {
	for ; err == nil && at.Node() != nil && m.byNode[at.Node()] == nil; at = at.Parent() {
		switch parent := at.Parent().Node(); at.ParentEdgeKind() {
		case edge.IfStmt_Body:
			err = m.comparedError(parent.(*ast.IfStmt).Cond, token.NEQ)
		case edge.IfStmt_Else:
			err = m.comparedError(parent.(*ast.IfStmt).Cond, token.EQL)
		case edge.CaseClause_Body:
			if list := parent.(*ast.CaseClause).List; len(list) == 1 {
				err = m.comparedError(list[0], token.NEQ)
			}
		case edge.BlockStmt_List:
			for _, earlier := range parent.(*ast.BlockStmt).List[:at.ParentEdgeIndex()] {
				if exit, ok := earlier.(*ast.IfStmt); ok && err == nil && endsInReturn(exit.Body) {
					err = m.comparedError(exit.Cond, token.EQL)
				}
			}
		}
	}
	return err
}

// comparedError returns an error that cond, or a part of it, compares with nil by op.
func (m *model) comparedError(cond ast.Expr, op token.Token) ast.Expr {
	switch e, ok := ast.Unparen(cond).(*ast.BinaryExpr); {
	case !ok:
	case e.Op == token.LOR, e.Op == token.LAND && op == token.NEQ:
		return cmp.Or(m.comparedError(e.X, op), m.comparedError(e.Y, op))
	case e.Op == op && m.info.Types[e.Y].IsNil() && isError(m.info.TypeOf(e.X)):
		return e.X
	}
	return nil
}

func endsInReturn(block *ast.BlockStmt) bool {
	return len(block.List) > 0 && isA[*ast.ReturnStmt](block.List[len(block.List)-1])
}
