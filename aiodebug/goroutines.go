package aiodebug

import (
	"runtime"
	"strings"

	"github.com/aio-go/aio/internal/stack"
)

// maxTraceback bounds the text of all the process's stacks.
const maxTraceback = 256 << 20

// allStacks returns the stack of each goroutine by its number. It is the only way to
// see a goroutine that is not cooperating, and it stops the world while it looks.
func allStacks() map[string]string {
	var text string
	for size := 64<<10 + 2<<10*runtime.NumGoroutine(); ; size *= 4 {
		buf := make([]byte, min(size, maxTraceback))
		if n := runtime.Stack(buf, true); n < len(buf) || n == maxTraceback {
			text = string(buf[:n])
			break
		}
	}
	stacks := make(map[string]string)
	for block := range strings.SplitSeq(text, "\n\n") {
		header, frames, _ := strings.Cut(block, "\n")
		id, _, _ := strings.Cut(strings.TrimPrefix(header, "goroutine "), " ")
		stacks[id] = frames
	}
	return stacks
}

// ownFrames returns the frames of a traceback in the layout of a [stack.Trace],
// without those that only run the task.
func ownFrames(traceback string) string {
	traceback, _, _ = strings.Cut(traceback, "\ncreated by ")
	var b strings.Builder
	var function string
	for line := range strings.SplitSeq(traceback, "\n") {
		if !strings.HasPrefix(line, "\t") {
			function = line[:max(strings.LastIndexByte(line, '('), 0)]
		} else if !isMachinery(function) {
			place, _, _ := strings.Cut(line, " +0x")
			b.WriteString(function + "\n" + place + "\n")
		}
	}
	return b.String()
}

func isMachinery(function string) bool {
	return strings.HasPrefix(function, stack.Module+".") || strings.HasPrefix(function, stack.Module+"/internal/") ||
		stack.InPull(function)
}
