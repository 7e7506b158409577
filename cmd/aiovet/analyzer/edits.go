package analyzer

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/analysis"
)

func fix(message string, edits ...analysis.TextEdit) *analysis.SuggestedFix {
	return &analysis.SuggestedFix{Message: message, TextEdits: edits}
}

func replace(from, to token.Pos, text string) analysis.TextEdit {
	return analysis.TextEdit{Pos: from, End: to, NewText: []byte(text)}
}

func insert(at token.Pos, text string) analysis.TextEdit { return replace(at, at, text) }

// endOfCodeBefore returns where to cut from so that n goes with its line: the end of
// the line above, or of previous if that is on n's own line.
func (c *checker) endOfCodeBefore(n, previous ast.Node) token.Pos {
	lines := c.pass.Fset.File(n.Pos())
	return max(lines.LineStart(lines.PositionFor(n.Pos(), false).Line)-1, previous.End())
}

// lookup returns what name means at pos, or nil.
func (c *checker) lookup(name string, pos token.Pos) types.Object {
	_, obj := c.pass.Pkg.Scope().Innermost(pos).LookupParent(name, pos)
	return obj
}

// coName returns the name of the Co with which step could suspend. It returns "" if
// there is none, or if step is deferred, where suspending is a trap of its own.
func (c *checker) coName(step cursor) string {
	f := c.enclosing(step)
	for range step.Enclosing((*ast.DeferStmt)(nil)) {
		return ""
	}
	for f != nil && f.co == nil {
		if r := c.roleOf(f.at); r == 0 || r&^(inPlace|protected) != 0 {
			return ""
		}
		f = f.parent
	}
	if f == nil || c.lookup(f.co.Name(), step.Node().Pos()) != f.co {
		return ""
	}
	return f.co.Name()
}

// importName returns the name by which a package can be used at at, or "".
func (c *checker) importName(at cursor, path string) string {
	for file := range at.Enclosing((*ast.File)(nil)) {
		for _, spec := range file.Node().(*ast.File).Imports {
			name := c.info.PkgNameOf(spec)
			if name != nil && name.Imported().Path() == path && c.lookup(name.Name(), at.Node().Pos()) == name {
				return name.Name()
			}
		}
	}
	return ""
}
