package harness

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/aio-go/aio/internal/observe"
)

// MaxListed bounds each list in a failure.
const MaxListed = 20

// Logger returns a logger for a loop under test, which gives each record to say. Every
// report of aio's is a fault, except those that a correct program makes too.
func Logger(say func(text string, fault bool)) *slog.Logger { return slog.New(reporter{say: say}) }

type reporter struct {
	say   func(text string, fault bool)
	attrs []slog.Attr
}

func (r reporter) Handle(_ context.Context, record slog.Record) error {
	var b strings.Builder
	b.WriteString(record.Message)
	fault, layout := false, " %s=%s"
	record = record.Clone()
	record.AddAttrs(r.attrs...)
	for attr := range record.Attrs {
		if attr.Key == observe.ReportKey {
			benign := []string{observe.ReportAttempt, observe.ReportExcess, observe.ReportInterrupted}
			fault, layout = !slices.Contains(benign, attr.Value.String()), "\n\t%s: %s"
		}
	}
	for attr := range record.Attrs {
		if attr.Key != observe.ReportKey {
			fmt.Fprintf(&b, layout, attr.Key, Indent(attr.Value.Resolve().String()))
		}
	}
	r.say(b.String(), fault)
	return nil
}

func (reporter) Enabled(context.Context, slog.Level) bool { return true }

func (r reporter) WithAttrs(attrs []slog.Attr) slog.Handler {
	return reporter{r.say, slices.Concat(r.attrs, attrs)}
}

// WithGroup flattens the group: the output is only for reading.
func (r reporter) WithGroup(string) slog.Handler { return r }

// Waiting lists what the tasks of l wait for, each on a new line. It must be called where
// l.Tasks may be.
func Waiting(l observe.Loop) string {
	var b strings.Builder
	tasks, more := l.Tasks(MaxListed)
	for _, task := range tasks {
		if task.Trace != nil {
			b.WriteString("\n\t" + task.Waiting())
		}
	}
	return b.String() + AndMore(more)
}

// Say is t.Logf without a file and line, which would be aio's.
func Say(t *testing.T, format string, args ...any) {
	fmt.Fprintf(t.Output(), format+"\n", args...)
}

// Indent indents every line of text but the first.
func Indent(text string) string {
	return strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n\t")
}

// AndMore ends a list from which n items were left out.
func AndMore(n int) string {
	if n <= 0 {
		return ""
	}
	return fmt.Sprintf("\n\tand %d more", n)
}
