package aiosim

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// A runT is the t of a scenario. A failure goes to the journal and not to the test, since
// the run may be one of the many that shrinking makes.
type runT struct {
	testing.TB
	sim      *Sim
	tempRoot func() string

	mu       sync.Mutex
	helpers  map[string]bool
	cleanups []func()
	tempDirs []string
	ctx      context.Context
	cancel   func()
}

func (t *runT) Log(args ...any)                   { t.log(fmt.Sprintln(args...)) }
func (t *runT) Logf(format string, args ...any)   { t.log(fmt.Sprintf(format, args...)) }
func (t *runT) Error(args ...any)                 { t.flag(fmt.Sprintln(args...)) }
func (t *runT) Errorf(format string, args ...any) { t.flag(fmt.Sprintf(format, args...)) }
func (t *runT) Fail()                             { t.flag("Fail was called") }
func (t *runT) Fatal(args ...any)                 { t.flag(fmt.Sprintln(args...)); t.halt() }
func (t *runT) Fatalf(format string, args ...any) { t.flag(fmt.Sprintf(format, args...)); t.halt() }
func (t *runT) Skip(args ...any)                  { t.log(fmt.Sprintln(args...)); t.SkipNow() }
func (t *runT) Skipf(format string, args ...any)  { t.log(fmt.Sprintf(format, args...)); t.SkipNow() }
func (t *runT) Failed() bool                      { return t.sim.journal.failed() }
func (t *runT) Skipped() bool                     { return t.sim.journal.skipped }
func (t *runT) Output() io.Writer                 { return output{t.sim} }

func (t *runT) FailNow() {
	if !t.Failed() {
		t.flag("FailNow was called")
	}
	t.halt()
}

func (t *runT) SkipNow() {
	if j := t.sim.journal; t.sim.stage != clearing && !j.halted.Load() {
		j.skipped = true
	}
	t.halt()
}

func (t *runT) halt() {
	t.sim.journal.halted.Store(true)
	t.sim.journal.close()
	runtime.Goexit()
}

func (t *runT) log(text string) { t.sim.report(t.place()+": "+text, false) }

func (t *runT) flag(text string) {
	place := t.place()
	t.sim.journal.flag(t.sim.running(), place, place+": "+text)
}

func (t *runT) Helper() {
	frame, _ := callers(3, 1).Next()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.helpers == nil {
		t.helpers = map[string]bool{}
	}
	t.helpers[frame.Function] = true
}

// place returns the file and line of the test's own call, two above the caller.
func (t *runT) place() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	for frames := callers(5, 32); ; {
		if frame, more := frames.Next(); !more || !t.helpers[frame.Function] && !notTheUsers.MatchString(frame.Function) {
			return filepath.Base(frame.File) + ":" + strconv.Itoa(frame.Line)
		}
	}
}

func callers(skip, n int) *runtime.Frames {
	pcs := make([]uintptr, n)
	return runtime.CallersFrames(pcs[:runtime.Callers(skip, pcs)])
}

func (t *runT) Cleanup(fn func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cleanups = append(t.cleanups, fn)
}

func (t *runT) Context() context.Context {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx == nil {
		t.ctx, t.cancel = context.WithCancel(context.Background())
	}
	return t.ctx
}

// cleanUp runs the cleanups that have not yet run, newest first.
func (t *runT) cleanUp() {
	t.Context()
	t.cancel()
	for {
		t.mu.Lock()
		n := len(t.cleanups) - 1
		if n < 0 {
			t.mu.Unlock()
			return
		}
		fn := t.cleanups[n]
		t.cleanups = t.cleanups[:n]
		t.mu.Unlock()
		<-apart(func() {
			defer func() {
				if p := recover(); p != nil {
					t.sim.journal.fail(nil, "", fmt.Sprintf("a function given to t.Cleanup panicked: %v", p))
				}
			}()
			fn()
		})
	}
}

// TempDir gives every run of a seed the same paths, which a log or a message may hold.
func (t *runT) TempDir() string {
	t.mu.Lock()
	dir := filepath.Join(t.tempRoot(), strconv.Itoa(len(t.tempDirs)+1))
	t.tempDirs = append(t.tempDirs, dir)
	t.mu.Unlock()
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatalf("TempDir: %v", err)
	}
	return dir
}

func (t *runT) removeTempDirs() {
	for _, dir := range t.tempDirs {
		if err := os.RemoveAll(dir); err != nil {
			t.TB.Errorf("aiosim: removing a TempDir: %v", err)
		}
	}
}

type output struct{ sim *Sim }

func (o output) Write(p []byte) (int, error) {
	o.sim.report(strings.TrimSuffix(string(p), "\n"), false)
	return len(p), nil
}
