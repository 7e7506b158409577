package aio_test

import (
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// toolkit is the files of the root package that a user could have written.
var toolkit = []string{"completed.go", "defers.go", "every.go", "first.go", "graceful.go", "map.go"}

func TestToolkitUsesOnlyExportedNamesOfTheKernel(t *testing.T) {
	t.Chdir("../..")
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	fset := token.NewFileSet()
	var files []*ast.File
	for _, name := range pkg.GoFiles {
		file, err := parser.ParseFile(fset, name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
	root, err := (&types.Config{Importer: importer.ForCompiler(fset, "source", nil)}).Check(module, fset, files, info)
	if err != nil {
		t.Fatal(err)
	}
	inToolkit := func(pos token.Pos) bool { return slices.Contains(toolkit, fset.Position(pos).Filename) }
	for use, object := range info.Uses {
		switch {
		case object.Pkg() != root || inToolkit(use.Pos()) == inToolkit(object.Pos()):
		case inToolkit(object.Pos()):
			t.Errorf("%v: the kernel uses %s of the toolkit", fset.Position(use.Pos()), use.Name)
		case !object.Exported():
			t.Errorf("%v: the toolkit uses %s of the kernel", fset.Position(use.Pos()), use.Name)
		}
	}
	for _, name := range toolkit {
		want(t, name+" exists", slices.Contains(pkg.GoFiles, name), true)
	}
}

func TestEachLayerImportsOnlyWhatItMayKnow(t *testing.T) {
	for layer, allowed := range map[string][]string{
		"sched":   {"timerheap"},
		"cancel":  {"failure", "list"},
		"failure": {"list"},
		"driver":  {"sched"},
		"observe": {"stack"},
	} {
		pkg, err := build.ImportDir(filepath.Join("../../internal", layer), 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, imported := range pkg.Imports {
			if within(imported, module) && !slices.Contains(allowed, strings.TrimPrefix(imported, module+"/internal/")) {
				t.Errorf("%s imports %s", layer, imported)
			}
		}
	}
}
