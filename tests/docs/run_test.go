package docs

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A program is a whole file that shows its output.
type program struct {
	where  string
	source string
	output string
}

var (
	testFunction = regexp.MustCompile(`(?m)^func (Test\w*)\(`)
	fileName     = regexp.MustCompile(`\A// (\w+\.go)\n`)
	duration     = regexp.MustCompile(`\(\d+\.\d\ds\)`)
)

// amend returns source with function in place of the one of the same name.
func amend(source, function string) (string, bool) {
	head := regexp.MustCompile(`\Afunc (\(.*?\) )?\w+[(\[]`).FindString(function)
	for _, old := range declaration.FindAllString(source, -1) {
		if head != "" && strings.HasPrefix(old, head) {
			return strings.Replace(source, old, function, 1), true
		}
	}
	return "", false
}

// runner is the main package. Its first argument chooses the program.
const runner = `package main

import (
	"os"
	"testing"
%s)

func main() {
	tests := map[string][]testing.InternalTest{
%s}[os.Args[1]]
	os.Args = os.Args[:1]
	testing.Main(func(_, _ string) (bool, error) { return true, nil }, tests, nil, nil)
}
`

// entry is the second file of each program's package.
const entry = `package snippet

import (
	"os"
	"testing"
	"testing/synctest"
)

func onVirtualTime(main func()) func(*testing.T) {
	return func(t *testing.T) {
		synctest.Test(t, func(*testing.T) { main() })
		os.Exit(0)
	}
}

var Tests = []testing.InternalTest{%s}
`

// build links all the programs into one binary, since linking is what takes the time.
func build(t *testing.T, programs []program) string {
	dir := t.TempDir()
	write := func(name string, data []byte) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	overlay := map[string]string{}
	add := func(name, source string) {
		overlay["snippets/"+name] = write(fmt.Sprint(len(overlay), ".go"), []byte(source))
	}
	var imports, table string
	for i, p := range programs {
		name, tests := "main.go", ""
		if named := fileName.FindStringSubmatch(p.source); named != nil {
			name = named[1]
		}
		for _, test := range testFunction.FindAllStringSubmatch(p.source, -1) {
			tests += fmt.Sprintf("{Name: %q, F: %[1]s},", test[1])
		}
		if tests == "" {
			tests = `{Name: "main", F: onVirtualTime(main)}`
		}
		add(fmt.Sprintf("p%d/program.go", i), at("/"+name, 1)+packageClause.ReplaceAllString(p.source, "package snippet"))
		add(fmt.Sprintf("p%d/entry.go", i), fmt.Sprintf(entry, tests))
		imports += fmt.Sprintf("p%d \"%s/examples/snippets/p%[1]d\"\n", i, module)
		table += fmt.Sprintf("%q: p%d.Tests,\n", p.where, i)
	}
	add("main.go", fmt.Sprintf(runner, imports, table))
	data, err := json.Marshal(map[string]map[string]string{"Replace": overlay})
	if err != nil {
		t.Fatal(err)
	}
	binary := filepath.Join(dir, "snippets.exe")
	goCommand(t, "build", "-buildvcs=false", "-overlay", write("overlay.json", data), "-o", binary, "./snippets")
	return binary
}

func (p program) run(t *testing.T, binary string) {
	cmd := exec.CommandContext(t.Context(), binary, p.where)
	cmd.Dir = t.TempDir()
	out, err := cmd.CombinedOutput()
	if err != nil && !strings.Contains(p.output, "FAIL") {
		t.Errorf("%s: %v", p.where, err)
	}
	got := duration.ReplaceAllString(string(out), "(0.00s)")
	pattern := strings.ReplaceAll(regexp.QuoteMeta(p.output), "…", ".*")
	if !regexp.MustCompile(`\A` + pattern + `\z`).MatchString(got) {
		t.Errorf("%s prints\n%s\nbut the page shows\n%s\nCorrect one of them. Write … for a part of a line that varies.", p.where, got, p.output)
	}
}
