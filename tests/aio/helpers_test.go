package aio_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
)

const (
	ms  = time.Millisecond
	sec = time.Second
)

var (
	errA = errors.New("failure A")
	errB = errors.New("failure B")
	errC = errors.New("failure C")
)

// An ending is how a Run ended.
type ending struct {
	err     error
	panic   any
	logs    string
	elapsed time.Duration
}

// try runs main on virtual time, and fails the test if a goroutine is left.
func try(t *testing.T, main func(*aio.Co) error, opts ...aio.Option) (e ending) {
	t.Helper()
	synctest.Test(t, func(*testing.T) { e = tryIn(context.Background(), main, opts...) })
	return e
}

// tryIn is try for a test that makes its own bubble or ctx.
func tryIn(ctx context.Context, main func(*aio.Co) error, opts ...aio.Option) (e ending) {
	var logs logBuffer
	start := time.Now()
	defer func() { e.panic, e.logs, e.elapsed = recover(), logs.String(), time.Since(start) }()
	e.err = aio.Run(ctx, main, append([]aio.Option{logs.option()}, opts...)...)
	return e
}

// run is try for a program that must end with no error, panic or report. It returns
// the virtual time that has passed.
func run(t *testing.T, main func(*aio.Co) error, opts ...aio.Option) time.Duration {
	t.Helper()
	e := try(t, main, opts...)
	if e.err != nil || e.panic != nil || e.logs != "" {
		t.Fatalf("Run: error %v, panic %v, logs %q", e.err, e.panic, e.logs)
	}
	return e.elapsed
}

type logBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}

func (b *logBuffer) option() aio.Option {
	return aio.WithLogger(slog.New(slog.NewTextHandler(b, nil)))
}

// sleeps returns a task function that sleeps for d and then returns err.
func sleeps(d time.Duration, err error) func(*aio.Co) error {
	return func(co *aio.Co) error {
		co.Sleep(d)
		return err
	}
}

// nap is sleeps for the body of a scope.
func nap(co *aio.Co, d time.Duration) func() error {
	return func() error { return sleeps(d, nil)(co) }
}

// hang suspends until the task is cancelled.
func hang(co *aio.Co) error {
	new(aio.WaitQueue).Wait(co, nil)
	return nil
}

// cancelAfter starts fn, cancels it after d, and returns it once it has ended.
func cancelAfter(co *aio.Co, d time.Duration, fn func(*aio.Co) error) *aio.Task[struct{}] {
	task := co.Go(fn)
	co.Sleep(d)
	task.Cancel()
	aio.Wait(co, aio.AllDone, task)
	return task
}

// errOf returns the error of a done future or task.
func errOf[T any](a aio.Awaitable[T]) error {
	_, err := a.Result()
	return err
}

// here returns its caller's file and line, moved down by offset lines.
func here(offset int) string {
	_, file, line, _ := runtime.Caller(1)
	return fmt.Sprintf("%s:%d", file, line+offset)
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func wantElapsed(t *testing.T, start time.Time, d time.Duration) {
	t.Helper()
	want(t, "elapsed time", time.Since(start), d)
}

// wantIs checks that err matches each of targets.
func wantIs(t *testing.T, err error, targets ...error) {
	t.Helper()
	for _, target := range targets {
		if !errors.Is(err, target) {
			t.Errorf("error = %v, want it to be %v", err, target)
		}
	}
}

// wantText checks that got, when printed, contains each of parts.
func wantText(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("%q is missing from:\n%v", part, got)
		}
	}
}
