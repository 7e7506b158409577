package lint

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	bashBuiltins  = []string{"source", "shopt", "pushd", "popd", "mapfile", "readarray", "disown"}
	bashVariables = []string{"RANDOM", "SRANDOM", "SECONDS", "EPOCHSECONDS", "EPOCHREALTIME", "PIPESTATUS", "BASHPID", "BASH_SOURCE", "UID", "EUID", "HOSTNAME", "OSTYPE"}
	echoFlags     = regexp.MustCompile(`^-[neE]*[eE][neE]*$`)
	descriptor    = regexp.MustCompile(`^([0-9]*|-)$`)
)

// findBashism names the first thing in a line, parsed as bash, that a POSIX shell would
// accept and take for something else.
func findBashism(file *syntax.File, text string) string {
	for node := range syntax.Preorder(file) {
		if feature := bashism(node, text); feature != "" {
			return feature
		}
	}
	return ""
}

func bashism(node syntax.Node, text string) string {
	when := func(found bool, feature string) string {
		if found {
			return feature
		}
		return ""
	}
	switch n := node.(type) {
	case *syntax.TestClause:
		return "`[[`"
	case *syntax.ArithmCmd:
		return "`((`"
	case *syntax.LetClause:
		return "`let`"
	case *syntax.CoprocClause:
		return "`coproc`"
	case *syntax.ProcSubst:
		return "process substitution"
	case *syntax.FuncDecl:
		return when(n.RsrvWord, "`function`")
	case *syntax.DeclClause:
		return when(!slices.Contains([]string{"export", "readonly", "local"}, n.Variant.Value), "`"+n.Variant.Value+"`")
	case *syntax.BinaryCmd:
		return when(n.Op == syntax.PipeAll, "`|&`")
	case *syntax.SglQuoted:
		return when(n.Dollar, "`$'…'`")
	case *syntax.DblQuoted:
		return when(n.Dollar, "`$\"…\"`")
	case *syntax.ArithmExp:
		return when(n.Bracket, "`$[`")
	case *syntax.UnaryArithm:
		return when(n.Op == syntax.Inc || n.Op == syntax.Dec, "`"+n.Op.String()+"`")
	case *syntax.Assign:
		return when(n.Append, "`+=`")
	case *syntax.Redirect:
		if n.N != nil && len(n.N.Value) > 1 {
			return "a descriptor above 9"
		}
		return when(n.Op == syntax.DplOut && !descriptor.MatchString(n.Word.Lit()), "`>&FILE`")
	case *syntax.ParamExp:
		if n.Param != nil && slices.Contains(bashVariables, n.Param.Value) {
			name := n.Param.Value
			return when(os.Getenv(name) == "" && !strings.Contains(text, name+"="), "`$"+name+"`")
		}
	case *syntax.WordIter:
		return when(slices.ContainsFunc(n.Items, hasBraces), braces)
	case *syntax.CallExpr:
		if slices.ContainsFunc(n.Args, hasBraces) {
			return braces
		}
		switch args := words(n); {
		case len(args) == 0:
		case slices.Contains(bashBuiltins, args[0]):
			return "`" + args[0] + "`"
		case args[0] == "echo" && len(args) > 1:
			return when(echoFlags.MatchString(args[1]), "`echo "+args[1]+"`")
		case args[0] == "[" || args[0] == "test":
			return when(len(args) > 3 && slices.Contains(args[2:len(args)-1], "=="), "`==` in a test")
		}
	}
	return ""
}

const braces = "unquoted braces such as `{a,b}` and `{1..9}`"

func hasBraces(word *syntax.Word) bool {
	split := *word // SplitBraces changes its argument
	return syntax.SplitBraces(&split) && slices.ContainsFunc(split.Parts, func(part syntax.WordPart) bool {
		_, is := part.(*syntax.BraceExp)
		return is
	})
}
