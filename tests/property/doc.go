// Package property holds the test that generates programs from the features that
// CPython cannot vouch for, and checks aio's promises on each. README.md lists the
// checks, and the planted faults that they are known to catch.
package property
