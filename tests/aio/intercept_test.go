package aio_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/aio-go/aio"
)

func TestInterceptShowsAnErrorAndTheCancellationStillStands(t *testing.T) {
	for name, then := range map[string]func(*aio.Co) error{
		"the next call":        func(co *aio.Co) error { co.Checkpoint(); t.Error("the task went on"); return nil },
		"a return with nil":    func(*aio.Co) error { return nil },
		"a return of its echo": func(*aio.Co) error { return fmt.Errorf("decode: %w", aio.ErrCancelled) },
	} {
		run(t, func(co *aio.Co) error {
			want(t, name, co.Timeout(sec, func() error {
				err := co.Intercept(nap(co, time.Hour))
				wantIs(t, err, aio.ErrCancelled)
				want(t, "it claims to be a timeout", errors.Is(err, context.DeadlineExceeded) || os.IsTimeout(err), false)
				return then(co)
			}), aio.ErrTimeout)
			return co.Intercept(nap(co, sec))
		})
	}
}

func TestLibrarysErrorAfterAnInterceptIsNoFailure(t *testing.T) {
	library := func(co *aio.Co) error {
		_ = co.Intercept(nap(co, time.Hour))
		return errDriver
	}
	run(t, func(co *aio.Co) error {
		wantIs(t, co.Timeout(sec, func() error { return library(co) }), aio.ErrTimeout, errDriver)
		task := cancelAfter(co, sec, library)
		want(t, "Failed", task.Failed(), false)
		wantIs(t, errOf(task), aio.ErrCancelled, errDriver)
		return nil
	})
}

func TestInterceptKeepsACleanupsFailure(t *testing.T) {
	run(t, func(co *aio.Co) error {
		task := cancelAfter(co, sec, func(co *aio.Co) error {
			return co.Intercept(func() error { return failsInCleanup(errA)(co) })
		})
		want(t, "failure", co.CancelAndWait(task), errA)
		return nil
	})
}

func TestLibraryThatKeepsRetryingIsUnwound(t *testing.T) {
	run(t, func(co *aio.Co) error {
		late, _ := attemptsAfter(t, co, func() { _ = co.Intercept(nap(co, time.Hour)) })
		want(t, "late attempts", late, 15)
		return nil
	})
}
