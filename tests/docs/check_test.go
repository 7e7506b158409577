package docs

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/aio-go/aio"

// goCommand runs the go command in the examples' module.
func goCommand(t *testing.T, args ...string) string {
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Stderr = "examples", &stderr
	cmd.Env = append(cmd.Environ(), "GOOS=", "GOARCH=") // the host's, even if this test is emulated
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", args[0], err, &stderr)
	}
	return string(out)
}

func importsOf(source string) (paths []string) {
	// A syntax error is reported when the source is checked.
	file, _ := parser.ParseFile(token.NewFileSet(), "", source, parser.ImportsOnly)
	for _, spec := range file.Imports {
		paths = append(paths, strings.Trim(spec.Path.Value, `"`))
	}
	return paths
}

// newImporter compiles the packages, all in one build.
func newImporter(t *testing.T, paths []string) types.Importer {
	root, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	args := append([]string{"list", "-e", "-export", "-deps", "-f", "{{.ImportPath}}\t{{.Export}}\t{{.Dir}}"}, paths...)
	for line := range strings.Lines(goCommand(t, args...)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		exports[fields[0]] = fields[1]
		if strings.HasPrefix(fields[2], root) {
			// go test caches a result until something that the test itself has read changes.
			if _, err := os.ReadDir(fields[2]); err != nil {
				t.Fatal(err)
			}
		}
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		if exports[path] == "" {
			return nil, errors.New("it does not build, or examples/go.mod does not require it")
		}
		return os.Open(exports[path])
	})
}

// A setting is what a fragment can see.
type setting struct {
	importer types.Importer
	imports  []string
	names    map[string]types.Object
}

// check type-checks a file. It returns the setting with the file's declarations added,
// and the errors, apart from those that contain one of excused.
func (s setting) check(source string, excused ...string) (setting, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", source, 0)
	if err != nil {
		return s, err
	}
	own := map[string]bool{}
	for _, decl := range file.Decls {
		for _, name := range declared(decl) {
			own[name] = true
		}
	}
	pkg := types.NewPackage("snippet", file.Name.Name)
	for name, object := range s.names {
		if !own[name] {
			pkg.Scope().Insert(object)
		}
	}
	var errs []error
	config := &types.Config{Importer: s.importer, Error: func(err error) {
		if !slices.ContainsFunc(excused, func(text string) bool { return strings.Contains(err.Error(), text) }) {
			errs = append(errs, err)
		}
	}}
	_ = types.NewChecker(config, fset, pkg, nil).Files([]*ast.File{file}) // errs has them all
	s.names = map[string]types.Object{}
	for _, name := range pkg.Scope().Names() {
		s.names[name] = pkg.Scope().Lookup(name)
	}
	return s, errors.Join(errs...)
}

func declared(decl ast.Decl) (names []string) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Recv == nil {
			return []string{decl.Name.Name}
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name.Name)
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					names = append(names, name.Name)
				}
			}
		}
	}
	return names
}

// at makes the compiler give the position of what follows as that in the page.
func at(path string, line int) string { return fmt.Sprintf("//line %s:%d\n", path, line) }

// declaration matches a function or type that begins in the first column.
var declaration = regexp.MustCompile(`(?m)^(?:func|type) (?:.*[{(,](?: //.*)?\n(?:(?:\t.*|\).*[{(]|)\n)*\}|.*)\n`)

// fragment returns a file that holds the fragment's declarations, and its statements in a function.
func (s setting) fragment(path string, f snippet) string {
	var imports, decls, body strings.Builder
	for _, imported := range slices.Compact(slices.Sorted(slices.Values(s.imports))) {
		fmt.Fprintf(&imports, "import %q\n", imported)
	}
	code, done := f.code+"\n", 0
	move := func(to *strings.Builder, end int) {
		to.WriteString(at(path, f.line+strings.Count(code[:done], "\n")) + code[done:end])
		done = end
	}
	for _, span := range declaration.FindAllStringIndex(code, -1) {
		move(&body, span[0])
		move(&decls, span[1])
	}
	move(&body, len(code))
	return fmt.Sprintf("package snippet\n%s%sfunc _() error {\n%sreturn nil\n}\n", &imports, &decls, &body)
}
