package analyzer

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
)

const (
	channelSend    = "a channel send"
	channelReceive = "a channel receive"
	channelRange   = "a range over a channel"
	channelSelect  = "a select without default"
)

var channelAdvice = map[string]string{
	channelSend:    "use aio.Send",
	channelReceive: "use aio.Recv",
	channelRange:   "call aio.Recv in a loop",
	channelSelect:  "use aio.Recv or aio.Send under Co.Timeout or aio.First, or " + useCall,
}

// channelOperation describes step if it may wait on a channel, and else returns "".
func (m *model) channelOperation(step cursor) string {
	switch n := step.Node().(type) {
	case *ast.SendStmt:
		if !isSelectCase(step) && !m.hasRoom(step, n.Chan) && !m.lengthChecked(step, n.Chan) {
			return channelSend
		}
	case *ast.UnaryExpr:
		if n.Op == token.ARROW && !isSelectCase(step) && !m.lengthChecked(step, n.X) && !m.closedBefore(step, n.X) {
			return channelReceive
		}
	case *ast.RangeStmt:
		if underlying[*types.Chan](m.info.TypeOf(n.X)) != nil && !m.closedBefore(step, n.X) {
			return channelRange
		}
	case *ast.SelectStmt:
		if !slices.ContainsFunc(n.Body.List, func(s ast.Stmt) bool { return s.(*ast.CommClause).Comm == nil }) {
			return channelSelect
		}
	}
	return ""
}

func isSelectCase(op cursor) bool {
	if isA[*ast.UnaryExpr](op.Node()) {
		op = op.UnparenEnclosing().Parent()
		if isA[*ast.SendStmt](op.Node()) {
			return false
		}
	}
	return op.ParentEdgeKind() == edge.CommClause_Comm
}

// hasRoom reports whether ch looks made to hold whatever is sent here: it is a
// buffered variable that no loop can overfill, or a field for a single reply.
func (m *model) hasRoom(send cursor, ch ast.Expr) bool {
	v := m.variable(ch)
	if v == nil || len(m.writes[v]) == 0 || v.Kind() == types.PackageVar {
		return false
	}
	for _, b := range m.writes[v] {
		made, ok := m.origin(b.value).(*ast.CallExpr)
		if !ok || m.callee(made) != "make" || len(made.Args) < 2 || m.equals(made.Args[1], 0) {
			return false
		}
		if v.IsField() && !m.equals(made.Args[1], 1) || m.loopOverfills(send, ch, made.Args[1]) {
			return false
		}
	}
	return true
}

// loopOverfills reports whether send is in a loop that uses the same ch each time
// round, and whose length has nothing to do with capacity.
func (m *model) loopOverfills(send cursor, ch, capacity ast.Expr) bool {
	for isA[*ast.SelectorExpr](ch) {
		ch = ch.(*ast.SelectorExpr).X
	}
	holder := m.variable(ch)
	for loop := range send.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		if holder == nil || within(holder.Pos(), loop.Node()) {
			return false
		}
		var length ast.Expr
		switch loop := loop.Node().(type) {
		case *ast.RangeStmt:
			length = loop.X
		case *ast.ForStmt:
			if cond, ok := loop.Cond.(*ast.BinaryExpr); ok {
				length = cond.Y
			}
		}
		if !leavesLoop(send) && (length == nil || !m.fits(length, capacity)) {
			return true
		}
	}
	return false
}

// leavesLoop reports whether a return follows stmt in the same block and function.
func leavesLoop(stmt cursor) bool {
	for scope := range stmt.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil), (*ast.FuncLit)(nil)) {
		next, ok := stmt.NextSibling()
		return ok && isA[*ast.ReturnStmt](next.Node()) && !isA[*ast.FuncLit](scope.Node())
	}
	return false
}

// fits reports whether a loop up to or over length goes round at most capacity times.
func (m *model) fits(length, capacity ast.Expr) bool {
	n, room := m.info.Types[length].Value, m.info.Types[capacity].Value
	if n != nil && room != nil && n.Kind() == constant.Int && room.Kind() == constant.Int {
		return constant.Compare(n, token.LEQ, room)
	}
	text, limit := types.ExprString(length), types.ExprString(capacity)
	return limit == text || types.ExprString(m.origin(capacity)) == "len("+text+")"
}

func (m *model) equals(e ast.Expr, n int64) bool {
	value := m.info.Types[e].Value
	return value != nil && value.Kind() == constant.Int && constant.Compare(value, token.EQL, constant.MakeInt64(n))
}

// lengthChecked reports whether op is under an if or a loop that looks at len(ch).
func (m *model) lengthChecked(op cursor, ch ast.Expr) bool {
	for outer := range op.Enclosing((*ast.IfStmt)(nil), (*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		var header ast.Expr
		switch n := outer.Node().(type) {
		case *ast.IfStmt:
			header = n.Cond
		case *ast.ForStmt:
			header = n.Cond
		case *ast.RangeStmt:
			header = n.X
		}
		if header == nil {
			continue
		}
		for n := range ast.Preorder(header) {
			if m.appliesBuiltin(n, "len", ch) {
				return true
			}
		}
	}
	return false
}

// closedBefore reports whether an earlier statement on the way to op closes ch.
func (m *model) closedBefore(op cursor, ch ast.Expr) bool {
	for at := op; !isA[*ast.FuncLit](at.Node()) && !isA[*ast.FuncDecl](at.Node()); at = at.Parent() {
		if at.ParentEdgeKind() != edge.BlockStmt_List {
			continue
		}
		for before, ok := at.PrevSibling(); ok; before, ok = before.PrevSibling() {
			if stmt, ok := before.Node().(*ast.ExprStmt); ok && m.appliesBuiltin(stmt.X, "close", ch) {
				return true
			}
		}
	}
	return false
}

func (m *model) appliesBuiltin(n ast.Node, builtin string, to ast.Expr) bool {
	return m.callee(n) == builtin && types.ExprString(n.(*ast.CallExpr).Args[0]) == types.ExprString(to)
}
