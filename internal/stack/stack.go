// Package stack answers questions about the calling goroutine's stack.
package stack

import (
	"bytes"
	"fmt"
	"iter"
	"reflect"
	"runtime"
	"strings"
)

// Module is the import path of the root package.
const Module = "github.com/aio-go/aio"

// The runtime's frames that run deferred calls.
const (
	Panic  = "runtime.gopanic"
	Goexit = "runtime.Goexit"
)

// Functions yields the name of each function on the stack, innermost first. It
// walks little further than the loop reads.
func Functions() iter.Seq[string] {
	return func(yield func(string) bool) {
		var first [12]uintptr
		pcs := first[:]
		for skip := 2; ; {
			n := runtime.Callers(skip, pcs)
			for _, pc := range pcs[:n] {
				if !yield(runtime.FuncForPC(pc - 1).Name()) {
					return
				}
			}
			if n < len(pcs) {
				return
			}
			skip += n
			pcs = make([]uintptr, 4*n)
		}
	}
}

// A Trace is the innermost part of a stack.
type Trace []uintptr

// Here returns the stack of its caller.
func Here() Trace {
	pcs := make([]uintptr, 64)
	return pcs[:runtime.Callers(2, pcs)]
}

// A Site is a place where a program calls the library.
type Site struct {
	Call  string // the library's function, such as "Sleep" or "Queue.Get"
	Place string // the caller's file and line
}

// Site returns the innermost call into the library.
func (t Trace) Site() Site {
	var site Site
	for f := range t.frames() {
		if !inLibrary(f.Function) {
			site.Place = fmt.Sprintf("%s:%d", f.File, f.Line)
			break
		}
		if name := callName(f.Function); name != "" {
			site.Call = name
		}
	}
	return site
}

// String lists the program's own frames, in the layout of a Go traceback.
func (t Trace) String() string {
	var b strings.Builder
	for f := range t.frames() {
		if !inLibrary(f.Function) {
			fmt.Fprintf(&b, "%s\n\t%s:%d\n", f.Function, f.File, f.Line)
		}
	}
	return b.String()
}

func (t Trace) frames() iter.Seq[runtime.Frame] {
	return func(yield func(runtime.Frame) bool) {
		frames := runtime.CallersFrames(t)
		for more := len(t) > 0; more; {
			var f runtime.Frame
			if f, more = frames.Next(); !yield(f) {
				return
			}
		}
	}
}

// split parts "a/b.(*T).M" into "a/b" and "(*T).M".
func split(function string) (pkg, name string) {
	slash := strings.LastIndexByte(function, '/') + 1
	base, name, _ := strings.Cut(function[slash:], ".")
	return function[:slash] + base, name
}

func inLibrary(function string) bool {
	pkg, _ := split(function)
	if strings.HasSuffix(pkg, "_test") {
		return false
	}
	return pkg == Module || pkg == "runtime" || pkg == "iter" ||
		strings.HasPrefix(pkg, Module+"/aio") || strings.HasPrefix(pkg, Module+"/internal/")
}

var decorations = strings.NewReplacer("(*Co).", "", "(*", "", ")", "", "[...]", "")

// callName returns the name that users know function by, or "" if it has none.
func callName(function string) string {
	pkg, name := split(function)
	name = decorations.Replace(name)
	last := name[strings.LastIndexByte(name, '.')+1:]
	if !strings.HasPrefix(pkg, Module) || strings.Contains(pkg, "/internal/") || last == "" || last[0] < 'A' || last[0] > 'Z' {
		return ""
	}
	return name
}

// Entry returns the address of fn's code.
func Entry[F any](fn F) uintptr { return reflect.ValueOf(fn).Pointer() }

// Func returns the short name of the function at entry, and its file and line.
func Func(entry uintptr) (name, place string) {
	f := runtime.FuncForPC(entry)
	file, line := f.FileLine(entry)
	name = strings.TrimSuffix(f.Name(), "-fm")
	return name[strings.LastIndexByte(name, '/')+1:], fmt.Sprintf("%s:%d", file, line)
}

// Goroutine returns the number of the calling goroutine, as tracebacks print it.
func Goroutine() string {
	var header [64]byte
	return string(bytes.Fields(header[:runtime.Stack(header[:], false)])[1])
}
