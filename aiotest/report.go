package aiotest

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/aio-go/aio/internal/hook"
)

// A reporter is the loop's log handler. Every report fails the test, except those
// that a correct program makes too.
type reporter struct{ trial *trial }

func (r reporter) Handle(_ context.Context, record slog.Record) error {
	var b strings.Builder
	b.WriteString(record.Message)
	fault := false
	for attr := range record.Attrs {
		if value := attr.Value.String(); attr.Key == hook.ReportKey {
			fault = value != hook.ReportAttempt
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

// The loop derives no loggers, so these have nothing to keep.

func (r reporter) WithAttrs([]slog.Attr) slog.Handler { return r }
func (r reporter) WithGroup(string) slog.Handler      { return r }

// indent indents every line of text but the first.
func indent(text string) string {
	return strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n\t")
}
