package lint_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aio-go/aio/cmd/aiojobs/internal/lint"
)

// verdicts maps a part of a refusal, or "" for none, to the lines that must get it.
type verdicts map[string][]string

func (v verdicts) check(t *testing.T, shell, store string) {
	t.Helper()
	checker, err := lint.New(shell, false, store)
	if err != nil {
		t.Fatal(err)
	}
	for want, lines := range v {
		for _, line := range lines {
			if err := checker.Check(line); (want == "") != (err == nil) || !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%s: %s: got %v, want %q", shell, line, err, want)
			}
		}
	}
}

func TestLinesOfAScriptAreRefusedUnderEveryShell(t *testing.T) {
	for _, shell := range []string{"sh", "bash", "zsh", "mksh"} {
		verdicts{
			"not a whole command": {
				"for f in *; do", "done", "if true; then", "fi", "else", "}", "f() {", "make &&", "ls |", "echo 'open", `echo "open`,
				"cat <<EOF", "echo $(date", "case $x in", "&& make",
			},
			"changes only": {
				"cd build", "cd", `"cd" build`, `\cd build`, "command cd build", "cd build || exit 1", "cd build 2>/dev/null # go",
				"cd a || { echo no >&2; exit 1; }", "cd a; cd b", "mkdir -p b && cd b", "test -d b && cd b", "if [ -d b ]; then cd b; fi",
				`cd "$(dirname "$0")"`, "{ cd b; }", "export A=1", "make; export A=1", "A=1", "A=1 B=$(date)", `[ -n "$A" ] || A=1`, `: "${A:=1}"`,
				"set -e", "set -eu; umask 077", "unset A", "ulimit -n 99", "alias l=ls", ". ./env", "trap 'rm x' EXIT", "exec >log 2>&1",
				"f() { make; }", "readonly A=1",
			},
			"ends in &": {
				"sleep 9 &", "nohup make >log 2>&1 & # note", "a; b &", "a && b &", "(make &)", "{ make & }", "for i in 1 2; do make & done", "a && { b & }",
			},
			"": {
				"cd build && make", "cd a && make && cd ..", "(cd a; make)", "A=1 make", "A=1; echo $A", "export A=1; make", "a & b & wait",
				"sleep 9 & echo $! >pid", "echo 'a &'", `echo a \&`, "exit 3", "true", "false", ":", "test -e x", ">empty", ": >empty", "exec make",
				"set >vars", "ulimit -a", "umask", ". ./env && make", "f() { make; }; f", "cat caf\xe9", "echo cd", "cd a || mkdir a",
				"for f in *; do gzip \"$f\"; done", "while read -r l; do echo $l; done <x", "find . -exec ls {} \\;", "git show HEAD@{1}",
				`echo '{"a":1,"b":2}'`, "awk '{print $1,$2}'", "make >log 2>&1", "echo a >&2", "echo -n a", "x=$((1+2)); echo $x", "time make",
				"trap 'exit 0' TERM; sleep 9", "make; rc=$?; exit $rc", `"$CC" -o x`, "echo hi #!/bin/sh",
			},
		}.check(t, shell, "")
	}
}

func TestWhatOnlyBashReadsRightNeedsBash(t *testing.T) {
	t.Setenv("UID", "")
	lines := []string{
		"ls &> log", "ls &>> log", "ls >& log", "ls |& cat", "[[ -e x ]] || make", "((1 > 2)) || make", "cp x{,.bak}", "for i in {1..3}; do echo $i; done",
		`echo $'a\n'`, "cat <<< x", "diff <(a) <(b)", "echo ${a/b/c}", "a=(1 2); echo $a", "a+=1; echo $a", "source env; make", "echo -e 'a\\n'",
		"[ a == b ] || make", "echo $RANDOM", "echo $UID", "echo $[1+1]", "function f { a; }; f", "declare -i a; make", "make 10>x",
	}
	verdicts{"give --shell bash": lines, "": {"UID=5; echo $UID"}}.check(t, "/bin/sh", "")
	verdicts{"": lines, "changes only": {"source env", "declare -A m", "((i++))", "let i=1", "pushd b", "a=(1 2)", "shopt -s extglob"}, "ends in &": {"make & disown"}}.check(t, "/opt/bash-5", "")
}

func TestAShellIsKnownByWhatItLinksTo(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "bash"), nil, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("bash", filepath.Join(dir, "sh")); err != nil {
		t.Skip(err)
	}
	for _, here := range []bool{true, false} {
		checker, err := lint.New(filepath.Join(dir, "sh"), here, "")
		if err != nil || (checker.Check("ls &> log") == nil) != here {
			t.Errorf("here=%v: %v", here, err)
		}
	}
	if _, err := lint.New("python3", true, ""); err == nil {
		t.Error("python3 passed for a shell")
	}
}

func TestNoJobMayNameAFileOfTheStore(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	verdicts{
		"belongs to the store": {
			"gzip ./.aiojobs/format", "gzip .aiojobs/jetstream/$G/streams/x", `gzip '.aiojobs'/"lock"`, "gzip " + dir + "/.aiojobs/lock", "rm -r .aiojobs",
			"rm .aiojobs/*", "echo >.aiojobs/format", "dd of=.aiojobs/lock", "sh -c 'gzip .aiojobs/lock'", "gzip a/../.aiojobs/lock", "gzip ~/.aiojobs/lock",
			`gzip "$PWD/.aiojobs/lock"`, "echo $(gzip .aiojobs/lock)",
		},
		"": {
			"gzip .aiojobs.txt", "gzip other/.aiojobs/lock", "tar c --exclude=.aiojobs .", "du -s .aiojobs", "find . -not -path './.aiojobs/*'",
			"rsync --exclude '.aiojobs/*' . b", "echo a # .aiojobs/lock",
		},
	}.check(t, "sh", ".aiojobs")
	verdicts{"belongs to the store": {`gzip "my store/lock"`, `gzip my\ store/lock`}}.check(t, "sh", "my store")
}
