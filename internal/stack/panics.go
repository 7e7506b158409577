package stack

import (
	"unsafe"
)

// An Anchor is a local variable that marks a frame.
type Anchor struct{ _ uintptr }

// MaybeTwoPanics reports whether more than one panic may be running deferred
// calls between anchor's frame and its caller, which is a deferred call.
//
// Walking the stack costs several times as much as the panic itself. But each
// panic that is running a deferred call has left the same return address on the
// stack, so if that word does not occur twice, there is provably nothing to walk
// for. A stale copy can only cause a needless walk, never a missed panic.
func MaybeTwoPanics(anchor *Anchor) bool {
	return panicReturn == 0 || occurrences(panicReturn, anchor) > 1
}

// panicReturn is where a deferred call returns to in runtime.gopanic. It is zero
// unless a trial with two nested panics shows that it can be found.
var panicReturn = trial()

func trial() (word uintptr) {
	var anchor Anchor
	defer func() {
		_ = recover()
		if pc := deferredBy(); occurrences(pc, &anchor) > 1 {
			word = pc
		}
	}()
	defer func() { panic("inner") }()
	panic("outer")
}

// occurrences counts word on the stack between its own frame and anchor. Both
// ends are pointers, which the runtime adjusts if it moves the stack.
//
//go:noinline
//go:norace
//go:nocheckptr
func occurrences(word uintptr, anchor *Anchor) (n int) {
	var here uintptr
	size := uintptr(unsafe.Pointer(anchor)) - uintptr(unsafe.Pointer(&here))
	if size > 1<<20 {
		return 2 // too far to scan, or a build that keeps locals elsewhere
	}
	for offset := uintptr(0); offset < size; offset += unsafe.Sizeof(word) {
		if *(*uintptr)(unsafe.Add(unsafe.Pointer(&here), offset)) == word {
			n++
		}
	}
	return n
}
