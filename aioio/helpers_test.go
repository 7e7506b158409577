package aioio_test

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
)

var (
	errBroken = errors.New("broken")
	quiet     = aio.WithLogger(slog.New(slog.DiscardHandler))
	zeros     = readFunc(func(p []byte) (int, error) { clear(p); return len(p), nil })
)

type readFunc func([]byte) (int, error)

func (f readFunc) Read(p []byte) (int, error) { return f(p) }

type writeFunc func([]byte) (int, error)

func (f writeFunc) Write(p []byte) (int, error) { return f(p) }

// logOf runs main on virtual time, and returns what was logged until an hour after it.
func logOf(t *testing.T, main func(*testing.T, *aio.Co)) string {
	var log strings.Builder
	synctest.Test(t, func(t *testing.T) {
		is(t, aio.Run(t.Context(), func(co *aio.Co) error {
			main(t, co)
			return nil
		}, aio.WithLogger(slog.New(slog.NewTextHandler(&log, nil)))), nil)
		time.Sleep(time.Hour)
		synctest.Wait()
	})
	return log.String()
}

func errOf[T any](_ T, err error) error { return err }

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got the error %v, want %v", err, want)
	}
}

func mentions(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}
