package stack

// Grow makes the stack of a new goroutine grow at once. Left to itself it would do so
// in the middle of a library's deep calls, and move all their frames.
func Grow() { roomy(nil) }

//go:noinline
func roomy(use func([2 << 10]byte)) {
	if use != nil { // never, so the frame is reserved and not touched
		use([2 << 10]byte{})
	}
}
