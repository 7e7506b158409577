package main

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiotest"
)

var (
	patient = policy{attempts: 5, timeout: time.Minute, pause: 4 * time.Second, maxPause: 16 * time.Second}
	errDown = errors.New("down")
)

func Example() {
	main()
	// Output:
	// the server refuses
	// the server hangs
	// the server answers call 3
}

func TestPausesDoubleUpToTheirLimit(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		var calls []time.Time
		err := patient.retry(co, func() error {
			calls = append(calls, time.Now())
			return errDown
		})
		if !errors.Is(err, errDown) || len(calls) != 5 {
			return fmt.Errorf("after %d calls: %w", len(calls), err)
		}
		for i, most := range []time.Duration{4 * time.Second, 8 * time.Second, 16 * time.Second, 16 * time.Second} {
			if pause := calls[i+1].Sub(calls[i]); pause < most/2 || pause > most {
				t.Errorf("pause %d = %v, want %v to %v", i+1, pause, most/2, most)
			}
		}
		return nil
	})
}

func TestAPermanentFailureIsNotRetried(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		err := patient.retry(co, func() error { return fmt.Errorf("%w: no such user", errPermanent) })
		if want := "attempt 1: permanent failure: no such user"; fmt.Sprint(err) != want {
			t.Errorf("error = %v, want %s", err, want)
		}
		return nil
	})
}

func TestTheCallersTimeoutIsNotRetried(t *testing.T) {
	// It ends in the attempt, together with the attempt's own timeout, and in the pause.
	for _, d := range []time.Duration{time.Second, patient.timeout, patient.timeout + time.Second} {
		aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
			start, calls := time.Now(), 0
			err := co.Timeout(d, func() error {
				return patient.retry(co, func() error {
					calls++
					co.Sleep(time.Hour)
					return nil
				})
			})
			if elapsed := time.Since(start); !errors.Is(err, aio.ErrTimeout) || calls != 1 || elapsed != d {
				t.Errorf("got %v after %d calls and %v, want a timeout after 1 and %v", err, calls, elapsed, d)
			}
			return nil
		})
	}
}
