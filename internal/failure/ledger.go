package failure

import (
	"fmt"
	"runtime"
	"sync"

	"github.com/aio-go/aio/internal/list"
)

// maxKept bounds the errors that Close returns.
const maxKept = 100

// A Ledger keeps the failures that nothing has read. Any goroutine may use it, as
// the collector does.
type Ledger struct {
	// Report is told of each failure that will never be read, and returns what Close
	// is to return for it, which may be nil. It is called under the ledger's lock, so
	// that the collector reports nothing once Close has returned.
	Report func(who string, err error) error

	// Patient keeps the collector from reporting, so that a run repeats exactly.
	Patient bool

	mu     sync.Mutex
	open   list.List[*Entry] // those whose handle may yet be asked
	kept   []error
	excess int // how many did not fit in kept
}

// An Entry is a failure that may yet be read.
type Entry struct {
	link    list.Node[*Entry]
	who     string
	err     error
	cleanup runtime.Cleanup
}

// Track reports err, unless its entry is struck before handle is collected or the
// ledger is closed.
func Track[H any](l *Ledger, handle *H, who string, err error) *Entry {
	e := &Entry{who: who, err: err}
	e.link.Value = e
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open.PushBack(&e.link)
	if !l.Patient {
		e.cleanup = runtime.AddCleanup(handle, l.giveUp, e)
	}
	return e
}

// Strike forgets e, whose failure has been read.
func (l *Ledger) Strike(e *Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.strike(e)
}

// Lose reports a failure that nothing can read any more.
func (l *Ledger) Lose(who string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.keep(l.Report(who, err))
}

// Keep adds err to what Close returns, without a report.
func (l *Ledger) Keep(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.keep(err)
}

// Close reports what is still open, and returns the first hundred errors that were
// kept, with a count of the rest.
func (l *Ledger) Close() []error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for e := range l.open.All() {
		l.report(e)
	}
	if l.excess > 0 {
		return append(l.kept, fmt.Errorf("aio: and %d more failures", l.excess))
	}
	return l.kept
}

func (l *Ledger) giveUp(e *Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.report(e)
}

func (l *Ledger) report(e *Entry) {
	if l.strike(e) {
		l.keep(l.Report(e.who, e.err))
	}
}

// strike reports whether e was still open.
func (l *Ledger) strike(e *Entry) bool {
	if !e.link.Linked() {
		return false
	}
	l.open.Remove(&e.link)
	e.cleanup.Stop()
	return true
}

func (l *Ledger) keep(err error) {
	switch {
	case err == nil:
	case len(l.kept) < maxKept:
		l.kept = append(l.kept, err)
	default:
		l.excess++
	}
}
