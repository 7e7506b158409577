package lint

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A shell follows the background work of one shell process. No other can wait for it.
type shell struct {
	functions map[string]shell // what a call of each leaves behind
	running   bool             // it has started work, and not waited since
	waited    bool             // it has waited for its work, or killed it
	trapped   bool             // it will do so as it exits
	lost      bool             // some work is out of the reach of any wait
}

// abandonsWork reports whether a line can end with work still in the background.
func abandonsWork(file *syntax.File) bool {
	sh := shell{functions: map[string]shell{}}
	sh.subshell(file.Stmts...)
	return sh.lost
}

func (sh *shell) subshell(stmts ...*syntax.Stmt) {
	sub := shell{functions: sh.functions}
	sub.run(stmts...)
	sh.lost = sh.lost || sub.lost || sub.running && !sub.trapped
}

func (sh *shell) run(stmts ...*syntax.Stmt) {
	for _, stmt := range stmts {
		if stmt.Background || stmt.Coprocess || stmt.Disown {
			sh.subshell(&syntax.Stmt{Cmd: stmt.Cmd})
			sh.running, sh.lost = true, sh.lost || stmt.Disown
		} else {
			sh.command(stmt.Cmd)
		}
	}
}

func (sh *shell) command(cmd syntax.Command) {
	switch c := cmd.(type) {
	case *syntax.Subshell:
		sh.subshell(c.Stmts...)
		return
	case *syntax.BinaryCmd:
		if c.Op == syntax.AndStmt || c.Op == syntax.OrStmt {
			sh.run(c.X, c.Y)
		} else {
			sh.subshell(c.X)
			sh.subshell(c.Y)
			sh.settle(kills(c.Y.Cmd))
		}
	case *syntax.CoprocClause:
		sh.running = true
	case *syntax.FuncDecl:
		body := shell{functions: sh.functions}
		body.run(c.Body)
		if c.Name != nil {
			sh.functions[c.Name.Value] = body
		}
	case *syntax.WhileClause:
		sh.settle(slices.ContainsFunc(c.Do, func(s *syntax.Stmt) bool { return nameOf(s.Cmd) == "sleep" })) // it polls
	case *syntax.CallExpr:
		sh.call(c)
	}
	sh.run(condition(cmd)...)
	for _, list := range bodies(cmd) {
		sh.run(list...)
	}
}

var shellWord = regexp.MustCompile(`[\w-]+`)

func (sh *shell) call(call *syntax.CallExpr) {
	syntax.Walk(call, func(node syntax.Node) bool {
		sub, ok := node.(*syntax.CmdSubst)
		if ok {
			sh.subshell(sub.Stmts...)
		}
		return !ok
	})
	name := nameOf(call)
	body := sh.functions[name]
	sh.settle(name == "wait" || kills(call) || body.waited)
	sh.running, sh.lost, sh.trapped = sh.running || body.running, sh.lost || body.lost, sh.trapped || body.trapped
	if args := words(call); name == "trap" && len(args) > 2 {
		onExit := slices.ContainsFunc(args[2:], func(signal string) bool { return signal == "0" || strings.EqualFold(signal, "EXIT") })
		sh.trapped = sh.trapped || onExit && slices.ContainsFunc(shellWord.FindAllString(args[1], -1), func(word string) bool {
			return word == "wait" || slices.Contains(killers, word) || sh.functions[word].waited
		})
	}
}

func (sh *shell) settle(waits bool) {
	if waits {
		sh.running, sh.waited = false, true
	}
}

var killers = []string{"kill", "pkill", "killall"}

// kills reports whether cmd may stop work of this line.
func kills(cmd syntax.Command) bool {
	call, ok := cmd.(*syntax.CallExpr)
	if !ok {
		return false
	}
	args := words(call)
	if nameOf(call) == "xargs" {
		return slices.Contains(args, "kill")
	}
	return slices.Contains(killers, nameOf(call)) && !slices.Contains(args, "-0")
}
