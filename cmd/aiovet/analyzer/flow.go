package analyzer

import (
	"go/ast"
	"slices"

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
		for _, step := range f.steps {
			if !within(anchor(step).Pos(), n) {
				continue
			}
			if stop != nil && stop(step) {
				return false
			}
			reached = append(reached, step)
		}
		return true
	}, nil)
	return reached
}

// anchor returns the part of a step that stands for it in the control-flow graph.
func anchor(step cursor) ast.Node {
	if loop, ok := step.Node().(*ast.RangeStmt); ok {
		return loop.X
	}
	return step.Node()
}

func endsInReturn(block *ast.BlockStmt) bool {
	return len(block.List) > 0 && isA[*ast.ReturnStmt](block.List[len(block.List)-1])
}
