package analyzer

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

const directive = "//aiovet:ignore"

// ignores is what the directives of a package say.
type ignores struct {
	spans       []span
	unexplained []*ast.Comment
}

type span struct{ from, to token.Pos }

func (ig ignores) covers(pos token.Pos) bool {
	return slices.ContainsFunc(ig.spans, func(s span) bool { return s.from <= pos && pos < s.to })
}

func findIgnores(fset *token.FileSet, root cursor) (ig ignores) {
	for file := range root.Children() {
		for _, group := range file.Node().(*ast.File).Comments {
			for _, comment := range group.List {
				switch words := strings.Fields(comment.Text); {
				case words[0] != directive:
				case len(words) == 1:
					ig.unexplained = append(ig.unexplained, comment)
				default:
					ig.spans = append(ig.spans, silencedBy(fset.File(comment.Pos()), file, group, comment))
				}
			}
		}
	}
	return ig
}

// silencedBy returns the comment's own line if it follows code, and otherwise the
// whole of whatever begins right below its group: a statement, a function, the file.
func silencedBy(lines *token.File, file cursor, group *ast.CommentGroup, comment *ast.Comment) span {
	lineOf := func(pos token.Pos) int { return lines.PositionFor(pos, false).Line }
	ownLine := span{lines.LineStart(lineOf(comment.Pos())), comment.Pos()}
	var below span
	for at := range file.Preorder() {
		n := at.Node()
		if isA[*ast.CommentGroup](n) || isA[*ast.Comment](n) {
			continue
		}
		if ownLine.from <= n.Pos() && n.Pos() < ownLine.to || ownLine.from < n.End() && n.End() <= ownLine.to {
			return ownLine
		}
		if below == (span{}) && lineOf(n.Pos()) == lineOf(group.End())+1 {
			below = span{n.Pos(), n.End()}
		}
	}
	return below
}
