package lint

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func hasHereDocument(file *syntax.File) bool {
	return holds(file, func(r *syntax.Redirect) bool { return r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc })
}

// endsInComment reports whether a line, parsed with its comments, ends in one.
func endsInComment(file *syntax.File, line string) bool {
	return holds(file, func(c *syntax.Comment) bool { return int(c.End().Offset()) >= len(line) })
}

// openEvals puts in the place of each eval the commands that it spells out. It goes one
// level deep, which keeps the time in step with the line's length.
func openEvals(file *syntax.File, parser *syntax.Parser) {
	opened := map[*syntax.Stmt]*syntax.Block{}
	for node := range syntax.Preorder(file) {
		stmt, ok := node.(*syntax.Stmt)
		if !ok {
			continue
		}
		if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && nameOf(call) == "eval" {
			_, code, _ := strings.Cut(strings.Join(spelled(call), " "), "eval ")
			if inner, err := parser.Parse(strings.NewReader(code), ""); err == nil && len(inner.Stmts) > 0 {
				opened[stmt] = &syntax.Block{Stmts: inner.Stmts}
			}
		}
	}
	for stmt, block := range opened {
		stmt.Cmd = block
	}
}

// spelled returns the words of a command without their quotes, and with their variables
// left standing.
func spelled(call *syntax.CallExpr) (list []string) {
	for _, word := range call.Args {
		list = append(list, flatten(word.Parts, func(name string) string { return "${" + name + "}" }))
	}
	return list
}

// nameOf returns the name of a simple command, and nothing for any other.
func nameOf(cmd syntax.Command) string {
	if call, ok := cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		return words(call)[0]
	}
	return ""
}

// holds reports whether node has a part of type T that matches.
func holds[T syntax.Node](node syntax.Node, matches func(T) bool) (found bool) {
	syntax.Walk(node, func(n syntax.Node) bool {
		if part, ok := n.(T); ok && !found {
			found = matches(part)
		}
		return !found
	})
	return found
}

// condition returns the statements that choose whether the body of cmd runs.
func condition(cmd syntax.Command) []*syntax.Stmt {
	switch c := cmd.(type) {
	case *syntax.IfClause:
		return c.Cond
	case *syntax.WhileClause:
		return c.Cond
	}
	return nil
}

// bodies returns the lists of statements in a compound command, after its condition.
func bodies(cmd syntax.Command) [][]*syntax.Stmt {
	switch c := cmd.(type) {
	case *syntax.Block:
		return [][]*syntax.Stmt{c.Stmts}
	case *syntax.Subshell:
		return [][]*syntax.Stmt{c.Stmts}
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return [][]*syntax.Stmt{{c.Stmt}}
		}
	case *syntax.ForClause:
		return [][]*syntax.Stmt{c.Do}
	case *syntax.WhileClause:
		return [][]*syntax.Stmt{c.Do}
	case *syntax.IfClause:
		if c.Else != nil {
			return append([][]*syntax.Stmt{c.Then, c.Else.Cond}, bodies(c.Else)...)
		}
		return [][]*syntax.Stmt{c.Then}
	case *syntax.CaseClause:
		var lists [][]*syntax.Stmt
		for _, item := range c.Items {
			lists = append(lists, item.Stmts)
		}
		return lists
	}
	return nil
}

// words returns the words of a simple command, from its name on. One that needs
// expanding is empty.
func words(call *syntax.CallExpr) []string {
	var list []string
	for _, word := range call.Args {
		list = append(list, flatten(word.Parts, noValue))
	}
	for len(list) > 1 && slices.Contains(prefixes, list[0]) {
		rest := list[1:]
		if len(rest) > 1 && rest[0] == "-p" {
			rest = rest[1:]
		}
		if strings.HasPrefix(rest[0], "-") {
			break
		}
		list = rest
	}
	return list
}

// prefixes run the command after them, and a builtin in the same shell.
var prefixes = []string{"command", "builtin", "time", "noglob"}

func noValue(string) string { return "" }

// flatten removes quotes, and looks up the variables.
func flatten(parts []syntax.WordPart, lookUp func(name string) string) string {
	var b strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			b.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			b.WriteString(part.Value)
		case *syntax.DblQuoted:
			b.WriteString(flatten(part.Parts, lookUp))
		case *syntax.ParamExp:
			if part.Param != nil {
				b.WriteString(lookUp(part.Param.Value))
			}
		}
	}
	return b.String()
}
