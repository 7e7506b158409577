package aio_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/aio-go/aio"

func within(name, root string) bool { return name == root || strings.HasPrefix(name, root+"/") }

// inLibrary reports whether a directory of the module holds a library package.
func inLibrary(dir string) bool {
	return dir == "." || strings.HasPrefix(dir, "aio") || within(dir, "internal")
}

func mayImport(dir, imported string) bool {
	host, _, _ := strings.Cut(imported, "/")
	switch {
	case !strings.Contains(host, "."):
		return imported != "C" && (imported != "unsafe" || !within(dir, "aiosync"))
	case within(dir, "aiosync"):
		return imported == module
	case within(imported, module):
		return inLibrary(path.Clean("." + strings.TrimPrefix(imported, module)))
	}
	return within(imported, "golang.org/x/sys")
}

// The files are parsed, not built, so that those of every platform are checked.
func TestLibraryImportsOnlyTheStandardLibraryAndSys(t *testing.T) {
	checked := map[string]bool{}
	t.Chdir("../..")
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (!inLibrary(name) || entry.Name() == "testdata"):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		checked[path.Dir(name)] = true
		for _, spec := range file.Imports {
			if imported, _ := strconv.Unquote(spec.Path.Value); !mayImport(path.Dir(name), imported) {
				t.Errorf("%s imports %s", name, imported)
			}
		}
		return nil
	})
	want(t, "error", err, nil)
	for _, dir := range []string{".", "aiosync", "internal/coro"} {
		want(t, dir+" was checked", checked[dir], true)
	}
}
