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
			"echo 'a &'", `echo a \&`, "exit 3", "true", "false", ":", "test -e x", ">empty", ": >empty", "exec make",
			"set >vars", "ulimit -a", "umask", ". ./env && make", "f() { make; }; f", "cat caf\xe9", "echo cd", "cd a || mkdir a",
			"for f in *; do gzip \"$f\"; done", "while read -r l; do echo $l; done <x", "find . -exec ls {} \\;", "git show HEAD@{1}",
			`echo '{"a":1,"b":2}'`, "awk '{print $1,$2}'", "make >log 2>&1", "echo a >&2", "echo -n a", "x=$((1+2)); echo $x", "time make",
			"trap 'exit 0' TERM; sleep 9", "make; rc=$?; exit $rc", `"$CC" -o x`, "echo hi #!/bin/sh",
		},
	}.checkEveryShell(t)
}

func (v verdicts) checkEveryShell(t *testing.T) {
	t.Helper()
	for _, shell := range []string{"sh", "bash", "zsh", "mksh"} {
		v.check(t, shell, "")
	}
}

func TestBackgroundWorkMustBeWaitedForOrKilled(t *testing.T) {
	verdicts{
		"no wait after it": {
			"cmd >log 2>&1 & echo $! >pid", "nohup cmd & echo started", "for i in 1 2; do cmd & echo x; done", "a & wait; b & echo x",
			"a & sleep 1", "a & kill -0 $!", "(a &); wait", "a & (wait)", "ls | while read -r l; do a & done; wait", "{ a & } & wait",
			"while true; do a & sleep 1; done", "if a; then b & fi; echo x", "f() { a & }; f", "f() { wait; }; a & b", "eval 'a &'", "p=$(a >log & echo $!); wait $p",
			"trap 'kill $!' INT; a & b", "trap 'rm x' EXIT; a & b", "a & echo wait",
		},
		"": {
			"a & b & wait", "server & client; kill $!", "server & p=$!; client; rc=$?; kill $p; exit $rc", "a & b && wait $!",
			"for i in 1 2; do a & done; wait", "(a & wait)", "ls | { while read -r l; do a & done; wait; }", "f() { a & }; f; f; wait",
			"f() { wait; }; a & f", "trap 'kill $!' EXIT; server & client", "f() { kill $!; }; trap f EXIT; server & client",
			"a & if wait $!; then b; fi", "a & until test -e done; do sleep 1; done", "a & b; jobs -p | xargs kill", "eval 'a &'; wait",
		},
	}.checkEveryShell(t)
	verdicts{"no wait after it": {"coproc sleep 1", "time { a & }"}, "": {"coproc sleep 1; wait"}}.check(t, "bash", "")
	verdicts{"no wait after it": {"a &!", "a &| wait"}}.check(t, "zsh", "")
}

func TestAChangeToTheShellMustBeUsed(t *testing.T) {
	verdicts{
		"changes only": {
			`cd build && echo "in build"`, "cd build; pwd", `cd b && echo "in $PWD" >&2`, `cd b; echo "in $(pwd)"`, "d=b; cd $d; echo $d", "cd b; echo $?",
			"time cd build", "time -p cd build", `eval "cd build"`, `eval cd "$d"`, "chdir /tmp", `eval "$(ssh-agent)"`, "eval `ssh-agent`",
			"conda activate x", "conda deactivate", "conda create -n x && conda activate x", "module load gcc", "nvm use 20", "workon x",
			"python -m venv v && . v/bin/activate", "export A=1; echo $A", "mkdir b && cd b && echo in", "mkdir b; cd b; d=$PWD", "make; cd ../b", "cd ..",
			"cd a; [ $? -eq 0 ] || exit 1", "cd a || echo no >>log", "cd a; test -d b && cd b", "d=$(mktemp -d) || exit 1",
			"d=$(mktemp -d) || { echo no; exit 1; }", "d=$(date); echo started", "set -e; echo started",
		},
		"": {
			"out=$(./job); echo rc $?", "out=$(./job); [ $? -eq 0 ]", "if out=$(./job); then echo ok; else echo fail; fi",
			"cd a && test -f x", "cd a && [ -f x ] && cd ..", `x=$(curl -s a) && test -n "$x"`, "out=$(./job a) || echo fail", "out=$(./job) && echo ok",
			`out=$(./job) || { echo "$out"; exit 1; }`, "cd a && : > f", "cd a && > f", "cd a && echo x >f", "{ cd a; pwd; } >f", "(cd a; pwd)",
			"make -C a; cd ..", "make; cd -", `export A=1; [ -f "$A" ]`, "cd a && echo *.o", `cd a && echo "$(make)"`, "cd a; x=$(./job); echo $x",
			"exec >log; echo a", "i=0; while [ $i -lt 3 ]; do echo $i; i=$((i+1)); done", "n=0; until ./job; do n=$((n+1)); done", "n=1; echo $((n+1))",
			"set -x; make; set +x", "time cd a && make", `eval "cd a && make"`, `eval "$CMD"`, `eval "$(ssh-agent)" && git push`,
			"conda activate x && make && conda deactivate", "conda install x", "module list", "make; . ./report", "echo a", "pwd", "time", "{ :; }",
		},
	}.checkEveryShell(t)
}

func TestABackslashContinuesALineButNotAComment(t *testing.T) {
	verdicts{
		"a backslash at the end": {`rm -r \`, `echo a#b \`, `echo '#' \`, `echo "a # \`, `echo \\\`, "echo `a # b` \\"},
		"changes only":           {`cd a # C:\dir\`},
		"":                       {`echo a # C:\dir\`, `echo a; #\`, `echo \\`},
	}.checkEveryShell(t)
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
