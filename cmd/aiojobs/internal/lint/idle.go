package lint

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A step is a command that holds no others.
type step struct {
	name   string
	effect effect
	args   []string
	reads  bool // it expands a variable
	status bool // it expands $?
	runs   bool // it substitutes the output of a command
}

type effect int

const (
	works   effect = iota
	changes        // its own shell, and nothing else
	tests          // gives a status, which may be what the job is for
	reports        // says how the line is getting on
	steers         // only which other steps run
)

const assignment = "an assignment"

// idleChange names a change to the shell that nothing in the line makes use of.
func idleChange(stmts []*syntax.Stmt) string {
	var (
		idle           []step // the changes since the last step that could use one
		worked, tested bool
		moved          bool // a change of directory was used
	)
	for _, s := range steps(nil, stmts...) {
		switch {
		case s.effect == changes:
			idle = append(idle, s)
		case s.effect == works, s.effect == tests, s.effect == reports && s.shows(idle),
			s.status && len(idle) > 0 && idle[len(idle)-1].captures():
			moved = moved || slices.ContainsFunc(idle, step.moves)
			worked, tested = worked || s.effect != tests, true
			idle = nil
		}
	}
	for _, s := range slices.Backward(idle) {
		switch {
		case s.goesBack() && (worked || tested && moved):
		case s.moves() && worked && moved: // a second move may be the way back too
		case worked && !s.moves() && !s.prepares(): // it tidies up, or keeps a count
		case strings.Contains(s.name, " "):
			return s.name
		default:
			return "`" + s.name + "`"
		}
	}
	return ""
}

// shows reports whether a report is what the idle changes before it were for.
func (s step) shows(idle []step) bool {
	if len(idle) == 0 {
		return s.reads
	}
	last := idle[len(idle)-1]
	return last.name == "exec" || s.reads && !last.moves() && !last.prepares() && !last.sources()
}

func (s step) captures() bool { return s.name == assignment && s.runs }

func (s step) moves() bool { return s.name == "cd" || s.name == "chdir" || s.name == "pushd" }

func (s step) sources() bool { return s.name == "." || s.name == "source" || s.name == "eval" }

func (s step) goesBack() bool {
	return s.name == "popd" || s.moves() && len(s.args) == 1 && (s.args[0] == "-" || s.args[0] != "" && path.Base(path.Clean(s.args[0])) == "..")
}

// prepares reports whether a change is only ever made for the commands after it.
func (s step) prepares() bool {
	if s.sources() {
		return len(s.args) > 0 && strings.HasPrefix(path.Base(s.args[0]), "activate")
	}
	return s.name == "export" || s.name == "workon" || len(s.args) > 0 && slices.Contains(enters[s.name], s.args[0])
}

// steps adds the steps of stmts to all, in the order in which they are written.
func steps(all []step, stmts ...*syntax.Stmt) []step {
	for _, stmt := range stmts {
		start := len(all)
		if binary, ok := stmt.Cmd.(*syntax.BinaryCmd); ok {
			all = steps(all, binary.X)
			middle := len(all)
			all = steps(all, binary.Y)
			join(binary.Op, &all[middle-1], all[middle:])
			continue
		}
		all = steps(all, condition(stmt.Cmd)...)
		middle := len(all)
		for _, list := range bodies(stmt.Cmd) {
			all = steps(all, list...)
		}
		if middle > start {
			join(syntax.AndStmt, &all[middle-1], all[middle:])
		}
		if len(all) == start {
			all = append(all, stepOf(stmt.Cmd))
		}
		// What is written to a file is a result, and nobody expects a subshell's changes to last.
		if _, apart := stmt.Cmd.(*syntax.Subshell); apart || slices.ContainsFunc(stmt.Redirs, writesFile) {
			for i := start; i < len(all); i++ {
				if all[i].effect == reports || !apart && all[i].name == ":" || !apart && all[i].name == "true" {
					all[i].effect = works
				}
			}
		}
	}
	return all
}

// join corrects the steps on the two sides of an operator.
func join(op syntax.BinCmdOperator, first *step, second []step) {
	prints := func(s step) bool { return s.name == "echo" || s.name == "printf" }
	if slices.ContainsFunc(second, func(s step) bool { return s.effect != steers && !prints(s) }) {
		return
	}
	switch exits := slices.ContainsFunc(second, func(s step) bool { return s.name == "exit" }); {
	case first.captures() && !exits && slices.ContainsFunc(second, prints):
		// The command was run for its status. With an exit, the line guards the rest of a script.
		first.effect = works
	case op == syntax.OrStmt && first.effect == changes:
		for i := range second { // a complaint, wherever it goes
			second[i].effect = max(second[i].effect, reports)
		}
	}
}

func writesFile(r *syntax.Redirect) bool {
	target := flatten(r.Word.Parts, noValue)
	return slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll}, r.Op) &&
		!slices.Contains([]string{"/dev/null", "/dev/stdout", "/dev/stderr"}, target)
}

func stepOf(cmd syntax.Command) (s step) {
	switch c := cmd.(type) {
	case *syntax.FuncDecl:
		return step{name: "defining a function", effect: changes}
	case *syntax.LetClause:
		return step{name: "let", effect: changes}
	case *syntax.TestClause:
		s = step{name: "[[", effect: tests}
	case *syntax.ArithmCmd:
		if s = (step{name: "((", effect: tests}); assigns(c) {
			s = step{name: assignment, effect: changes}
		}
	case *syntax.DeclClause:
		if slices.ContainsFunc(c.Args, func(a *syntax.Assign) bool { return a.Name != nil }) {
			return step{name: c.Variant.Value, effect: changes}
		}
	case *syntax.CallExpr:
		if args := words(c); len(args) == 0 || args[0] == ":" && assigns(c) {
			s = step{name: assignment, effect: changes}
		} else {
			s = step{name: args[0], effect: effectOf(args[0], args[1:]), args: args[1:]}
		}
	}
	if s.effect == works {
		return s
	}
	s.status = holds(cmd, isStatus)
	s.reads = holds(cmd, func(p *syntax.ParamExp) bool { return !isStatus(p) }) || holds(cmd, func(*syntax.ArithmExp) bool { return true })
	s.runs = holds(cmd, func(c *syntax.CmdSubst) bool { return len(c.Stmts) != 1 || nameOf(c.Stmts[0].Cmd) != "pwd" })
	switch {
	case s.effect == reports && (s.runs || hasPattern(cmd)):
		s.effect = works
	case s.effect == tests && !s.reads && !s.runs && s.status:
		s.effect = steers
	}
	return s
}

func isStatus(p *syntax.ParamExp) bool { return p.Param != nil && p.Param.Value == "?" }

// hasPattern reports whether a word of cmd stands for the files that match it.
func hasPattern(cmd syntax.Command) bool {
	return holds(cmd, func(word *syntax.Word) bool {
		return slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
			lit, ok := part.(*syntax.Lit)
			return ok && strings.ContainsAny(lit.Value, "*?")
		})
	})
}

// Some tools are functions of the shell, so that these subcommands can change it.
var (
	enters = map[string][]string{
		"conda": {"activate"}, "mamba": {"activate"}, "micromamba": {"activate"}, "pyenv": {"activate", "shell"}, "rbenv": {"shell"},
		"nvm": {"use"}, "rvm": {"use"}, "sdk": {"use"}, "module": {"load", "add", "use", "swap", "switch"}, "spack": {"load"},
	}
	leaves = []string{"deactivate", "unload", "purge"}
)

func effectOf(name string, args []string) effect {
	operand := slices.ContainsFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	switch name {
	case "true", "false", ":", "exit", "return":
		return steers
	case "test", "[":
		return tests
	case "echo", "printf", "print", "pwd", "dirs":
		return reports
	case "cd", "chdir", "pushd", "popd", "unset", "unalias", "shift", "source", ".", "setopt", "unsetopt", "deactivate":
		return changes
	case "eval": // of what a command prints, which like a sourced file is there to set things
		if strings.TrimSpace(strings.Join(args, "")) == "" {
			return changes
		}
	case "export", "readonly", "local", "declare", "typeset", "alias", "umask", "ulimit", "trap", "shopt", "workon":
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
	if entries, ok := enters[name]; ok && len(args) > 0 && (slices.Contains(entries, args[0]) || slices.Contains(leaves, args[0])) {
		return changes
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
