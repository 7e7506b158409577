// Package docs tests the Go in README.md, CONTRIBUTING.md and docs/*.md.
//
// A block that begins with a package clause is a whole file. The next text block of
// its section, if there is one, is its output: its main is run on virtual time, or
// else its tests are run. In an output, "…" stands for any part of one line.
//
// A single function that is followed directly by a text block amends the latest whole
// file, in place of the function of that name, and the result is run in the same way.
//
// Any other block is a fragment: declarations, statements of a function that returns
// an error, or both. It is type-checked, but may leave a variable unused. It sees the
// declarations of the page's earlier fragments, the names in testdata/PAGE.go and
// testdata/common.go, the packages that those import, and all of aio's packages.
// The aio forms in the tables of docs/from-*.md are checked as fragments too.
//
// Imports are resolved in the examples' module, which has the third-party libraries.
package docs
