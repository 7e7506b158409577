package aio

import (
	"fmt"
	"log/slog"
	"runtime"
	"sync"

	"github.com/aio-go/aio/internal/hook"
	"github.com/aio-go/aio/internal/list"
)

// maxNamed bounds every list of tasks or failures in an error or a report.
const maxNamed = 100

// A ledger keeps the failures that nothing has returned. The collector writes to
// it too, from a goroutine of its own.
type ledger struct {
	mu     sync.Mutex
	open   list.List[*failure] // those whose handle may yet be asked
	errs   []error             // for Run to return
	excess int                 // how many did not fit in errs
}

type failure struct {
	link    list.Node[*failure]
	task    string // "" for a future, whose error is only logged
	err     error
	cleanup runtime.Cleanup
}

// track reports err unless p is observed before it is collected or the loop ends.
func (l *Loop) track(p *promise, task string, err error) {
	f := &failure{task: task, err: err}
	f.link.Value, p.needNotes().unseen = f, f
	l.ledger.mu.Lock()
	defer l.ledger.mu.Unlock()
	l.ledger.open.PushBack(&f.link)
	f.cleanup = runtime.AddCleanup(p, l.giveUp, f)
}

// strike forgets f.
func (lg *ledger) strike(f *failure) {
	lg.mu.Lock()
	defer lg.mu.Unlock()
	lg.strikeLocked(f)
}

// strikeLocked reports whether f was still open.
func (lg *ledger) strikeLocked(f *failure) bool {
	if !f.link.Linked() {
		return false
	}
	lg.open.Remove(&f.link)
	f.cleanup.Stop()
	return true
}

// giveUp reports f. It logs under the lock, so that nothing is logged after Run
// has returned.
func (l *Loop) giveUp(f *failure) {
	l.ledger.mu.Lock()
	defer l.ledger.mu.Unlock()
	if l.ledger.strikeLocked(f) {
		l.reportLocked(f)
	}
}

func (l *Loop) reportLocked(f *failure) {
	if f.task == "" {
		l.report(slog.LevelError, hook.ReportUnobserved, "aio: a future's error was never read", "err", f.err)
		return
	}
	l.report(slog.LevelError, hook.ReportUnobserved, "aio: a task failed and nothing awaited it", "task", f.task, "err", f.err)
	l.ledger.addLocked(fmt.Errorf("task %q: %w", f.task, f.err))
}

// lose reports a failure that nothing can observe any more.
func (l *Loop) lose(task string, err error) {
	l.ledger.mu.Lock()
	defer l.ledger.mu.Unlock()
	l.reportLocked(&failure{task: task, err: err})
}

// add puts err in Run's error.
func (lg *ledger) add(err error) {
	lg.mu.Lock()
	defer lg.mu.Unlock()
	lg.addLocked(err)
}

func (lg *ledger) addLocked(err error) {
	if len(lg.errs) < maxNamed {
		lg.errs = append(lg.errs, err)
	} else {
		lg.excess++
	}
}

// closeLedger reports what is still open, and returns everything for Run's error.
func (l *Loop) closeLedger() []error {
	lg := &l.ledger
	lg.mu.Lock()
	defer lg.mu.Unlock()
	for f := range lg.open.All() {
		lg.strikeLocked(f)
		l.reportLocked(f)
	}
	if lg.excess > 0 {
		return append(lg.errs, fmt.Errorf("aio: and %d more failures", lg.excess))
	}
	return lg.errs
}

func (l *Loop) report(level slog.Level, kind, message string, args ...any) {
	(*inside)(l).Log(level, message, append(args, hook.ReportKey, kind)...)
}

func (l *inside) Log(level slog.Level, message string, args ...any) {
	logger := l.logger
	if logger == nil {
		logger = slog.Default()
	}
	logger.Log(&l.values, level, message, args...)
}
