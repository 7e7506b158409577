// Package analyzer holds the checks of the aiovet command, for use in any driver
// of [golang.org/x/tools/go/analysis].
//
// The checks share models of a package. A function's role (roles.go) says where
// it runs: in place, in a new task, on a goroutine. Its effects (effects.go) say
// what calling it does: block, suspend, recover. Three more follow values: what a
// function does about an error (trial.go), what it takes and releases (holds.go), and
// which of its results need a ctx (ties.go). Where one is unknown, a check says nothing.
package analyzer

import (
	"fmt"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// Analyzer reports code that stalls an aio loop, or that a cancellation breaks.
var Analyzer = &analysis.Analyzer{
	Name: "aiovet",
	Doc: `find code that stalls an aio loop, or that a cancellation breaks

Each finding names the safe form. To silence one, write on or above its line:

	//aiovet:ignore REASON`,
	URL:      "https://github.com/aio-go/aio/blob/main/docs/aiovet.md",
	Requires: []*analysis.Analyzer{modelAnalyzer},
	Run:      run,
}

var checks = []struct {
	name string
	run  func(*checker, *function)
}{
	{"blocking", (*checker).checkBlocking},
	{"lock", (*checker).checkLocks},
	{"recover", (*checker).checkRecover},
	{"outcome", (*checker).checkOutcome},
	{"release", (*checker).checkRelease},
	{"outcome", (*checker).checkFragile},
	{"defer", (*checker).checkDeferredSuspension},
	{"dropped", (*checker).checkDropped},
	{"yield", (*checker).checkYield},
	{"capture", (*checker).checkCapture},
	{"cancel", (*checker).checkCancel},
	{"outlive", (*checker).checkOutlive},
	{"misuse", (*checker).checkMisuse},
}

// A checker runs one check on one package.
type checker struct {
	*model
	pass     *analysis.Pass
	check    string
	report   func(analysis.Diagnostic)
	reported map[analysis.Range]bool
}

func run(pass *analysis.Pass) (any, error) {
	m := pass.ResultOf[modelAnalyzer].(*model)
	for _, comment := range m.ignores.unexplained {
		pass.Report(analysis.Diagnostic{
			Pos: comment.Pos(), End: comment.End(), Category: "ignore",
			Message: "this comment gives no reason, so it silences nothing; write " + directive + " REASON",
		})
	}
	for _, check := range checks {
		c := &checker{m, pass, check.name, pass.Report, map[analysis.Range]bool{}}
		for _, f := range m.functions {
			// Package aio builds the safe forms out of the unsafe ones.
			if pass.Pkg.Path() != aioPath || c.isTest(f) {
				check.run(c, f)
			}
		}
	}
	return nil, nil
}

func (c *checker) isTest(f *function) bool {
	return strings.HasSuffix(c.pass.Fset.File(f.body.Pos()).Name(), "_test.go")
}

func (c *checker) reportf(at analysis.Range, format string, args ...any) {
	c.reportFix(at, nil, format, args...)
}

// reportFix reports a finding once, unless it is silenced. fix may be nil.
func (c *checker) reportFix(at analysis.Range, fix *analysis.SuggestedFix, format string, args ...any) {
	if c.reported[at] || c.ignores.covers(at.Pos()) {
		return
	}
	c.reported[at] = true
	d := analysis.Diagnostic{Pos: at.Pos(), End: at.End(), Category: c.check, Message: fmt.Sprintf(format, args...)}
	if fix != nil {
		d.SuggestedFixes = []analysis.SuggestedFix{*fix}
	}
	c.report(d)
}
