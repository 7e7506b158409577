package aiodebug

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/aio-go/aio/internal/observe"
)

// maxIndent keeps the dump of a deep tree from growing with the square of its depth.
const maxIndent = 20

// An entry is one task of a dump.
type entry struct {
	depth   int
	name    string
	state   string
	details []string
	frames  string
}

func describe(tasks []observe.TaskInfo) []entry {
	entries := make([]entry, len(tasks))
	for i, t := range tasks {
		e := entry{depth: t.Depth, name: t.Name, state: t.State}
		switch t.State {
		case "new":
			e.state = "has not started"
		case "ready":
			e.state = "is ready to run"
		case "waiting":
			e.state = "waits for " + t.Awaits
		}
		if t.Trace != nil {
			e.frames = t.Trace.String()
		}
		for _, timeout := range t.Timeouts {
			e.details = append(e.details, fmt.Sprintf("inside a %s with %v left", timeout.Owner, timeout.Left.Round(time.Millisecond)))
		}
		for _, r := range t.Requests {
			e.details = append(e.details, describeRequest(r))
		}
		entries[i] = e
	}
	return entries
}

var stages = map[string]string{
	"owed":      "to be thrown when it next runs",
	"forwarded": "forwarded to what it awaits",
	"overdue":   "to be thrown by its next call that could suspend",
	"held":      "held until its Cleanup ends",
	"landed":    "thrown",
}

func describeRequest(r observe.RequestInfo) string {
	text := "cancel requested"
	if r.Count > 1 {
		text += fmt.Sprintf(" %d times, first", r.Count)
	}
	switch {
	case r.Owner != "outside":
		text += " by its " + r.Owner
	case r.By != "":
		text += fmt.Sprintf(" by task %q", r.By)
	default:
		text += " from outside any task"
	}
	if r.Cause != nil {
		text += fmt.Sprintf(" with cause %q", errorText(r.Cause))
	}
	return text + ": " + stages[r.Stage]
}

func writeTree(b *bytes.Buffer, entries []entry, more int) {
	for _, e := range entries {
		margin := strings.Repeat("    ", min(e.depth, maxIndent))
		fmt.Fprintf(b, "%s- %q %s\n", margin, e.name, e.state)
		for _, detail := range e.details {
			fmt.Fprintf(b, "%s  | %s\n", margin, detail)
		}
		for line := range strings.Lines(strings.ReplaceAll(e.frames, "\n\t", "  ")) {
			fmt.Fprintf(b, "%s  | at %s", margin, line)
		}
	}
	if more > 0 {
		fmt.Fprintf(b, "and %d more\n", more)
	}
}

func countTasks(n int) string {
	if n == 1 {
		return "1 task"
	}
	return fmt.Sprintf("%d tasks", n)
}

// maxText bounds an error's text in a dump, and every text in a timeline.
const maxText = 200

// errorText goes through fmt, which survives an Error method that panics.
func errorText(err error) string { return clip(fmt.Sprint(err)) }

func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText], "") + "…"
}
