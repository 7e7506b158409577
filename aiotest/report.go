package aiotest

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/aio-go/aio/internal/observe"
)

// A reporter is the loop's log handler. Every report fails the test, except those
// that a correct program makes too.
type reporter struct {
	trial *trial
	attrs []slog.Attr
}

func (r reporter) Handle(_ context.Context, record slog.Record) error {
	var b strings.Builder
	b.WriteString(record.Message)
	fault := false
	record = record.Clone()
	record.AddAttrs(r.attrs...)
	for attr := range record.Attrs {
		if value := attr.Value.String(); attr.Key == observe.ReportKey {
			fault = !slices.Contains([]string{observe.ReportAttempt, observe.ReportExcess, observe.ReportInterrupted}, value)
		} else {
			fmt.Fprintf(&b, "\n\t%s: %s", attr.Key, indent(value))
		}
	}
	say(r.trial.t, "%s", &b)
	if fault {
		r.trial.t.Fail()
	}
	return nil
}

func (reporter) Enabled(context.Context, slog.Level) bool { return true }

func (r reporter) WithAttrs(attrs []slog.Attr) slog.Handler {
	return reporter{r.trial, slices.Concat(r.attrs, attrs)}
}

// WithGroup flattens the group: the output is only for reading.
func (r reporter) WithGroup(string) slog.Handler { return r }

// indent indents every line of text but the first.
func indent(text string) string {
	return strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n\t")
}
