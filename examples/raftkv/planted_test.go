package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// Each bug is an edit of the store's source. All go into one test binary, in
// which the variable planted, from the environment, turns one on.
var bugs = []struct{ name, file, old, new, symptom string }{
	{
		name: "early-reply", file: "replica.go",
		old:     "if ready.MustSync {",
		new:     `if ready.MustSync && planted != "early-reply" {`,
		symptom: `not linearizable|Was the raft log corrupted, truncated, or lost`,
	},
	{
		name: "deposed-leader", file: "replica.go",
		old:     "raft.ReadOnlySafe,",
		new:     `map[bool]raft.ReadOnlyOption{false: raft.ReadOnlySafe, true: raft.ReadOnlyLeaseBased}[planted == "deposed-leader"],`,
		symptom: `get . = .*impossible`,
	},
	{
		name: "double-retry", file: "store.go",
		old:     "if s.has(c) {",
		new:     `if s.has(c) && planted != "double-retry" {`,
		symptom: `get . = .*impossible`,
	},
	{
		name: "short-read", file: "wire.go",
		old:     "_, err = c.ReadFull(co, body)",
		new:     `if planted == "short-read" && head[0] == kindCommand { _, err = c.Read(co, body) } else { _, err = c.ReadFull(co, body) }`,
		symptom: `a malformed command`,
	},
	{
		name: "skipped-cleanup", file: "replica.go",
		old:     "return co.Finally(loop,",
		new:     `if planted == "skipped-cleanup" { _ = loop(); return r.wal.sync(co) }; return co.Finally(loop,`,
		symptom: `was shut down with \d+ entries applied`,
	},
	{
		name: "no-redial", file: "link.go",
		old:     "if !succeeded {",
		new:     `if !succeeded && planted != "no-redial" {`,
		symptom: `not served within|has not caught up`,
	},
}

// buildWithBugs compiles these tests with the edits laid over the source, and returns the binary.
func buildWithBugs(t *testing.T) string {
	dir := t.TempDir()
	sources := map[string]string{"planted.go": `package main; import "os"; var planted = os.Getenv("PLANTED")`}
	for _, bug := range bugs {
		if sources[bug.file] == "" {
			source, err := os.ReadFile(bug.file)
			must(t, err)
			sources[bug.file] = string(source)
		}
		if n := strings.Count(sources[bug.file], bug.old); n != 1 {
			t.Fatalf("%s has %q %d times, so the bug %s needs a new edit", bug.file, bug.old, n, bug.name)
		}
		sources[bug.file] = strings.Replace(sources[bug.file], bug.old, bug.new, 1)
	}
	replace := map[string]string{}
	for file, source := range sources {
		replace[file] = filepath.Join(dir, file)
		must(t, os.WriteFile(replace[file], []byte(source), 0o600))
	}
	text, err := json.Marshal(map[string]any{"Replace": replace})
	must(t, err)
	overlay, binary := filepath.Join(dir, "overlay.json"), filepath.Join(dir, "planted.exe")
	must(t, os.WriteFile(overlay, text, 0o600))
	if out, err := exec.Command("go", "test", "-c", "-vet=off", "-overlay", overlay, "-o", binary).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return binary
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// runSeeds runs TestChaos in another process, and returns what it prints.
func runSeeds(t *testing.T, binary, env string, flags ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), binary, append(flags, "-test.run=^TestChaos$")...)
	cmd.Env = append(os.Environ(), env)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestPlantedBugsAreFound(t *testing.T) {
	binary := buildWithBugs(t)
	if !testing.Verbose() { // nobody is shown the timelines' paths, so leave none behind
		dir := t.TempDir()
		t.Setenv("TMPDIR", dir)
		t.Setenv("TMP", dir)
	}
	for _, bug := range bugs {
		t.Run(bug.name, func(t *testing.T) {
			out, err := runSeeds(t, binary, "PLANTED="+bug.name, "-seeds=1000")
			t.Log(out)
			if err == nil || !regexp.MustCompile(bug.symptom).MatchString(out) {
				t.Errorf("the run ended with %v, and did not say %q", err, bug.symptom)
			}
		})
	}
}

// The second binary has no bug turned on, and no race detector. So under -race
// this compares runs with and without it.
func TestSeedsRepeatExactly(t *testing.T) {
	var first []string
	for _, binary := range []string{os.Args[0], buildWithBugs(t)} {
		for _, cores := range []int{1, max(2, runtime.NumCPU())} {
			out, err := runSeeds(t, binary, fmt.Sprint("GOMAXPROCS=", cores), "-seeds=10", "-digests")
			if err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			got := regexp.MustCompile(`digest \w+`).FindAllString(out, -1)
			if first == nil {
				first = got
			}
			if !slices.Equal(got, first) {
				t.Fatalf("%s on %d cores gave\n%q\nbut the first run gave\n%q", binary, cores, got, first)
			}
		}
	}
	distinct := len(slices.Compact(slices.Sorted(slices.Values(first))))
	if distinct < 10 || distinct < len(first) {
		t.Errorf("%d seeds gave %d different digests", len(first), distinct)
	}
	t.Logf("%d seeds repeated", len(first))
}
