// Package stack answers questions about the calling goroutine's stack.
package stack

import (
	"bytes"
	"fmt"
	"iter"
	"path"
	"reflect"
	"runtime"
	"strings"
)

// Module is the root package's path, as the names of its functions have it.
var Module = func() string {
	own, _ := split(Frame(Entry(Here)))
	return path.Dir(path.Dir(own))
}()

// The runtime's frames that run deferred calls.
var (
	Panic  = panicFrame()
	Goexit = Frame(Entry(runtime.Goexit))
)

// The packages of the frames that lie under a task's.
var (
	runtimePackage = reflect.TypeFor[runtime.Frame]().PkgPath()
	iterPackage    = reflect.TypeFor[iter.Seq[bool]]().PkgPath()
)

// Frame returns the name that Functions yields for the function at entry.
func Frame(entry uintptr) string { return runtime.FuncForPC(entry).Name() }

// panicFrame asks a deferred call who runs it, since no value names that function.
func panicFrame() (name string) {
	defer func() {
		_ = recover()
		name = Frame(deferredBy() - 1)
	}()
	panic("trial")
}

// deferredBy returns where its caller, a deferred call, returns to.
func deferredBy() uintptr {
	var pcs [1]uintptr
	runtime.Callers(3, pcs[:])
	return pcs[0]
}

// InPull reports whether frame is one under a coroutine of iter.Pull.
func InPull(frame string) bool {
	pkg, _ := split(frame)
	return pkg == iterPackage
}

// Functions yields the name of each function on the stack, innermost first. It
// walks little further than the loop reads.
func Functions() iter.Seq[string] {
	return func(yield func(string) bool) {
		var first [12]uintptr
		pcs := first[:]
		for skip := 2; ; {
			n := runtime.Callers(skip, pcs)
			for _, pc := range pcs[:n] {
				if !yield(Frame(pc - 1)) {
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
		// A method of an unexported type is a user's call only if there is no other.
		if name := callName(f.Function); exported(name) || site.Call == "" {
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

// InLibrary reports whether the function at entry is aio's own.
func InLibrary(entry uintptr) bool { return inLibrary(Frame(entry)) }

func inLibrary(function string) bool {
	pkg, _ := split(function)
	if strings.HasSuffix(pkg, "_test") {
		return false
	}
	return pkg == Module || pkg == runtimePackage || pkg == iterPackage ||
		strings.HasPrefix(pkg, Module+"/aio") || strings.HasPrefix(pkg, Module+"/internal/")
}

var decorations = strings.NewReplacer("(*Co).", "", "(*", "", ")", "", "[...]", "")

// callName returns the name that users know function by, or "" if it has none.
func callName(function string) string {
	pkg, name := split(function)
	name = decorations.Replace(name)
	last := name[strings.LastIndexByte(name, '.')+1:]
	if !strings.HasPrefix(pkg, Module) || strings.Contains(pkg, "/internal/") || !exported(last) {
		return ""
	}
	return name
}

func exported(name string) bool { return name != "" && 'A' <= name[0] && name[0] <= 'Z' }

// Entry returns the address of fn's code.
func Entry[F any](fn F) uintptr { return reflect.ValueOf(fn).Pointer() }

// Name returns the short name of the function at entry.
func Name(entry uintptr) string {
	name := strings.TrimSuffix(Frame(entry), "-fm")
	return name[strings.LastIndexByte(name, '/')+1:]
}

// NameOf returns the name that a task would have if it ran fn itself.
func NameOf[F any](fn F) string { return Name(Entry(fn)) }

// Place returns the file and line of the function at entry.
func Place(entry uintptr) string {
	file, line := runtime.FuncForPC(entry).FileLine(entry)
	return fmt.Sprintf("%s:%d", file, line)
}

// Goroutine returns the number of the calling goroutine, as tracebacks print it.
func Goroutine() string {
	var header [64]byte
	return string(bytes.Fields(header[:runtime.Stack(header[:], false)])[1])
}
