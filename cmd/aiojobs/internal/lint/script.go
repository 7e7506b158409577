package lint

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file knows the lines that make sense only in a script.

func hasHereDocument(file *syntax.File) bool {
	for node := range syntax.Preorder(file) {
		if r, ok := node.(*syntax.Redirect); ok && (r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc) {
			return true
		}
	}
	return false
}

// bodies returns the lists of statements with which a compound command can end.
func bodies(cmd syntax.Command) [][]*syntax.Stmt {
	switch c := cmd.(type) {
	case *syntax.Block:
		return [][]*syntax.Stmt{c.Stmts}
	case *syntax.Subshell:
		return [][]*syntax.Stmt{c.Stmts}
	case *syntax.ForClause:
		return [][]*syntax.Stmt{c.Do}
	case *syntax.WhileClause:
		return [][]*syntax.Stmt{c.Do}
	case *syntax.IfClause:
		if c.Else != nil {
			return append([][]*syntax.Stmt{c.Then}, bodies(c.Else)...)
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

func endsInBackground(stmts []*syntax.Stmt) bool {
	if len(stmts) == 0 {
		return false
	}
	last := stmts[len(stmts)-1]
	if last.Background || last.Coprocess || last.Disown {
		return true
	}
	if binary, ok := last.Cmd.(*syntax.BinaryCmd); ok {
		return binary.Op != syntax.Pipe && endsInBackground([]*syntax.Stmt{binary.Y})
	}
	if stepOf(last.Cmd).name == "disown" {
		return endsInBackground(stmts[:len(stmts)-1])
	}
	return slices.ContainsFunc(bodies(last.Cmd), endsInBackground)
}

// A step is a command that holds no others.
type step struct {
	name   string
	effect effect
}

type effect int

const (
	works   effect = iota
	changes        // its own shell, and nothing else
	steers         // only which other steps run
)

// idleChange names a change to the shell that nothing in the line makes use of.
func idleChange(stmts []*syntax.Stmt) string {
	all := slices.DeleteFunc(steps(stmts), func(s step) bool { return s.effect == steers })
	if len(all) == 0 {
		return ""
	}
	last, before := all[len(all)-1], all[:len(all)-1]
	switch {
	case last.effect != changes:
	case !slices.ContainsFunc(before, func(s step) bool { return s.effect == works }),
		last.name == "export",
		// A second cd only goes back, which does no harm.
		(last.name == "cd" || last.name == "pushd") && !slices.Contains(before, last):
		if strings.Contains(last.name, " ") {
			return last.name
		}
		return "`" + last.name + "`"
	}
	return ""
}

func steps(stmts []*syntax.Stmt) (all []step) {
	for _, stmt := range stmts {
		switch c := stmt.Cmd.(type) {
		case *syntax.BinaryCmd:
			first, second := steps([]*syntax.Stmt{c.X}), steps([]*syntax.Stmt{c.Y})
			all = append(all, first...)
			complains := !slices.ContainsFunc(second, func(s step) bool { return s.effect != steers && s.name != "echo" && s.name != "printf" })
			if c.Op != syntax.OrStmt || !complains {
				all = append(all, second...)
			}
			continue
		case *syntax.IfClause:
			all = append(all, steps(c.Cond)...)
		case *syntax.WhileClause:
			all = append(all, steps(c.Cond)...)
		}
		lists := bodies(stmt.Cmd)
		if lists == nil {
			all = append(all, stepOf(stmt.Cmd))
		}
		for _, list := range lists {
			all = append(all, steps(list)...)
		}
	}
	return all
}

func stepOf(cmd syntax.Command) step {
	switch c := cmd.(type) {
	case *syntax.FuncDecl:
		return step{"defining a function", changes}
	case *syntax.LetClause:
		return step{"let", changes}
	case *syntax.TestClause:
		return step{"[[", steers}
	case *syntax.ArithmCmd:
		if assigns(c) {
			return step{"an assignment", changes}
		}
		return step{"((", steers}
	case *syntax.DeclClause:
		if slices.ContainsFunc(c.Args, func(a *syntax.Assign) bool { return a.Name != nil }) {
			return step{c.Variant.Value, changes}
		}
	case *syntax.CallExpr:
		args := words(c)
		if len(args) == 0 || args[0] == ":" && assigns(c) {
			return step{"an assignment", changes}
		}
		return step{args[0], effectOf(args[0], args[1:])}
	}
	return step{}
}

func effectOf(name string, args []string) effect {
	operand := slices.ContainsFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	switch name {
	case "true", "false", ":", "test", "[", "exit", "return":
		return steers
	case "cd", "pushd", "popd", "unset", "unalias", "shift", "source", ".", "setopt", "unsetopt":
		return changes
	case "export", "readonly", "local", "declare", "typeset", "alias", "umask", "ulimit", "trap", "shopt":
		if operand { // without one, they print
			return changes
		}
	case "set":
		if len(args) > 0 {
			return changes
		}
	case "exec":
		if len(args) == 0 {
			return changes
		}
	}
	return works
}

// assigns reports whether an expansion or a sum in node sets a variable.
func assigns(node syntax.Node) bool {
	for n := range syntax.Preorder(node) {
		switch n := n.(type) {
		case *syntax.ParamExp:
			if n.Exp != nil && (n.Exp.Op == syntax.AssignUnset || n.Exp.Op == syntax.AssignUnsetOrNull) {
				return true
			}
		case *syntax.UnaryArithm:
			if n.Op == syntax.Inc || n.Op == syntax.Dec {
				return true
			}
		case *syntax.BinaryArithm:
			if op := n.Op.String(); strings.HasSuffix(op, "=") && !slices.Contains([]string{"==", "!=", "<=", ">="}, op) {
				return true
			}
		}
	}
	return false
}
