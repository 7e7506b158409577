package analyzer_test

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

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
	var packages []string
	for _, entry := range entries {
		packages = append(packages, testdata+entry.Name())
	}
	analysistest.Run(t, moduleRoot(t), analyzer.Analyzer, packages...)
}

func TestFixesGiveTheGoldenFile(t *testing.T) {
	t.Parallel()
	analysistest.RunWithSuggestedFixes(t, moduleRoot(t), analyzer.Analyzer, testdata+"fixes")
}
