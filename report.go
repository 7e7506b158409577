package aio

import (
	"cmp"
	"fmt"
	"log/slog"

	"github.com/aio-go/aio/internal/failure"
	"github.com/aio-go/aio/internal/observe"
)

// maxNamed bounds every list of tasks in an error or a report.
const maxNamed = 100

// Logger returns the logger that the loop's reports go to; see [WithLogger].
func (co *Co) Logger() *slog.Logger { return co.loop.log() }

func (l *Loop) log() *slog.Logger { return cmp.Or(l.logger, slog.Default()) }

func (l *Loop) report(level slog.Level, kind, message string, args ...any) {
	for i, arg := range args {
		if err, ok := arg.(error); ok {
			args[i] = failure.Printable(err)
		}
	}
	l.log().Log(&l.values, level, message, append(args, observe.ReportKey, kind)...)
}

// track reports err unless p is read before it is collected or the loop ends. task
// is "" for a future.
func (l *Loop) track(p *promise, task string, err error) {
	p.notes.Store(&notes{p.noted().name, failure.Track(&l.ledger, p, task, err)})
}

// reportUnread returns what Run is to return for err. A future's error, or a remark, is
// only logged.
func (l *Loop) reportUnread(task string, err error) error {
	if remark, ok := err.(failure.Remark); ok { //nolint:errorlint // never wrapped here
		l.reportRemark(task, remark.Unwrap())
		return nil
	}
	if task == "" {
		l.report(slog.LevelError, observe.ReportUnobserved, "aio: a future's error was never read", "err", err)
		return nil
	}
	l.report(slog.LevelError, observe.ReportUnobserved, "aio: a task failed and nothing awaited it", "task", task, "err", err)
	return fmt.Errorf("task %q: %w", task, failure.Printable(err))
}

func (l *Loop) reportRemark(task string, remark error) {
	if s := failure.As[*said](remark); s != nil {
		task = s.task
	}
	l.report(slog.LevelWarn, observe.ReportInterrupted, "aio: a call that was cancelled returned an error of its own", "task", task, "err", remark)
}
