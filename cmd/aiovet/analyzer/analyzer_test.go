package analyzer_test

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"
	"golang.org/x/tools/go/packages"

	"github.com/aio-go/aio/cmd/aiovet/analyzer"
)

// The test data is loaded as part of this module, so it sees the real package aio.
const testdata = "./cmd/aiovet/analyzer/testdata/"

func moduleRoot(t *testing.T) string {
	t.Helper()
	root, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestEachTrapIsFoundAndCorrectCodeIsNot(t *testing.T) {
	t.Parallel()
	entries, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	var patterns []string
	for _, entry := range entries {
		patterns = append(patterns, testdata+entry.Name())
	}
	analysistest.Run(t, moduleRoot(t), analyzer.Analyzer, patterns...)
}

func TestFixesGiveTheGoldenFile(t *testing.T) {
	t.Parallel()
	analysistest.RunWithSuggestedFixes(t, moduleRoot(t), analyzer.Analyzer, testdata+"fixes")
}

func TestTheGoldenFileCompiles(t *testing.T) {
	t.Parallel()
	golden, err := os.ReadFile("testdata/fixes/fixes.go.golden")
	if err != nil {
		t.Fatal(err)
	}
	root := moduleRoot(t)
	loaded, err := packages.Load(&packages.Config{
		Mode:    packages.LoadSyntax,
		Dir:     root,
		Overlay: map[string][]byte{filepath.Join(root, testdata, "fixes/fixes.go"): golden},
	}, testdata+"fixes")
	if err != nil || len(loaded) != 1 {
		t.Fatalf("loaded %v: %v", loaded, err)
	}
	for _, err := range loaded[0].Errors {
		t.Error(err)
	}
}
