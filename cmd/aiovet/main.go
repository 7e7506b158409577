// Aiovet finds the mistakes in code that uses aio which the compiler and the
// runtime cannot: a blocking call in a task, a recover that swallows a
// cancellation, cleanup that a cancellation skips, and others.
//
// Usage:
//
//	aiovet [-fix] ./...
//	go vet -vettool=$(which aiovet) ./...
//
// Silence a finding with a comment on or above its line:
//
//	//aiovet:ignore REASON
//
// The file docs/aiovet.md lists the checks.
package main

import (
	"golang.org/x/tools/go/analysis/singlechecker"

	"github.com/aio-go/aio/cmd/aiovet/analyzer"
)

func main() { singlechecker.Main(analyzer.Analyzer) }
