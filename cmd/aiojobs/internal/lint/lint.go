// Package lint finds the lines of a jobs file that would not do what they seem to say,
// given that each runs by itself in a shell of its own.
package lint

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// dialects has the shells by the start of their names, which may end in a version.
var dialects = []struct {
	name string
	lang syntax.LangVariant
}{
	{"bash", syntax.LangBash}, {"zsh", syntax.LangZsh},
	{"mksh", syntax.LangMirBSDKorn}, {"ksh", syntax.LangMirBSDKorn},
	{"dash", syntax.LangPOSIX}, {"ash", syntax.LangPOSIX},
}

// A Checker checks commands for one shell.
type Checker struct {
	shell  string
	parser *syntax.Parser
	bash   *syntax.Parser // if the shell is a plain POSIX one, to see what the author meant
	store  *storeGuard
}

// New returns a checker for a shell. If the shell is here, on this machine, its links
// tell what it is; a sh elsewhere is held to POSIX. Store is the directory whose files
// no job may name, or empty.
func New(shell string, here bool, store string) (*Checker, error) {
	name := filepath.Base(shell)
	names := []string{name}
	if path, err := exec.LookPath(shell); here && err == nil {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			names = []string{filepath.Base(target), name}
		}
	}
	lang, known := dialect(names)
	if !known && name != "sh" {
		return nil, fmt.Errorf("--shell must be sh, dash, ash, bash, ksh, mksh or zsh, or the path of one, and not %s", shell)
	}
	c := &Checker{shell: shell, parser: syntax.NewParser(syntax.Variant(lang), syntax.KeepComments(true))}
	if lang == syntax.LangPOSIX {
		c.bash = syntax.NewParser(syntax.Variant(syntax.LangBash))
	}
	var err error
	if store != "" {
		c.store, err = newStoreGuard(store)
	}
	return c, err
}

func dialect(names []string) (lang syntax.LangVariant, known bool) {
	for _, name := range names {
		for _, d := range dialects {
			if strings.HasPrefix(name, d.name) {
				return d.lang, true
			}
		}
	}
	return syntax.LangPOSIX, false
}

// Check returns what is wrong with a command, if anything.
func (c *Checker) Check(command string) error {
	// A shell takes any bytes, and the parser only UTF-8.
	text := strings.ToValidUTF8(command, "_")
	if bare := strings.TrimRight(text, `\`); (len(text)-len(bare))%2 == 1 {
		if file, err := c.parser.Parse(strings.NewReader(bare), ""); err != nil || !endsInComment(file, bare) {
			return errors.New("a backslash at the end; a job cannot go on to the next line, so join the two")
		}
		text = bare
	}
	text += "\n"
	file, err := c.parser.Parse(strings.NewReader(text), "")
	if foreign, ok := errors.AsType[syntax.LangError](err); ok {
		return c.misread(foreign.Feature)
	}
	var bashism error
	if c.bash != nil {
		if meant, bashErr := c.bash.Parse(strings.NewReader(text), ""); bashErr == nil {
			if feature := findBashism(meant, text); feature != "" {
				bashism = c.misread(feature)
			} else if err != nil {
				return c.misread("this syntax")
			}
		}
	}
	if bad, ok := errors.AsType[syntax.ParseError](err); ok {
		err = fmt.Errorf("not a whole command: at column %d, %s. Each line is a job by itself", bad.Pos.Col(), bad.Text)
	}
	if err != nil {
		return cmp.Or(bashism, err)
	}
	if hasHereDocument(file) {
		return errors.New("not a whole command: a here-document needs the lines after it. Each line is a job by itself")
	}
	misuse := c.store.check(file) // of the line as it was written
	openEvals(file, c.parser)
	if abandonsWork(file) {
		return errors.New("it ends in &, or has an & with no wait after it in the same shell, so it would count as done before it had run; " +
			"leave the & out, since jobs run side by side anyway, or wait for the work, or kill it")
	}
	if what := idleChange(file.Stmts); what != "" {
		return fmt.Errorf("%s changes only this line's own shell, and no other job; join it with && to each command that needs it, or put the steps in a script", what)
	}
	return cmp.Or(bashism, misuse)
}

func (c *Checker) misread(feature string) error {
	cure := "give --shell bash"
	if c.bash == nil {
		cure = "give another --shell"
	}
	return fmt.Errorf("%s may misread %s; %s, or write it another way", c.shell, feature, cure)
}
