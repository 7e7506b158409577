package main

import (
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiotest"
)

func Example() {
	main()
	// Output: an answer from the fast replica
}

func TestAttemptsStartOnlyWhenNeeded(t *testing.T) {
	const s = time.Second
	errDown := errors.New("down")
	type replica struct {
		latency time.Duration
		err     error
	}
	type outcome struct {
		winner, started int
		elapsed         time.Duration
		failed          bool
	}
	for name, c := range map[string]struct {
		replicas []replica
		want     outcome
	}{
		"the first is prompt":  {[]replica{{s, nil}, {s, nil}}, outcome{1, 1, s, false}},
		"the first is slow":    {[]replica{{60 * s, nil}, {s, nil}, {s, nil}}, outcome{2, 2, 11 * s, false}},
		"the first still wins": {[]replica{{12 * s, nil}, {5 * s, nil}}, outcome{1, 2, 12 * s, false}},
		"the first fails":      {[]replica{{s, errDown}, {s, nil}}, outcome{2, 2, 2 * s, false}},
		"all fail":             {[]replica{{s, errDown}, {s, errDown}}, outcome{0, 2, 2 * s, true}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var got outcome
				var attempts []func(*aio.Co) (int, error)
				for i, r := range c.replicas {
					attempts = append(attempts, func(co *aio.Co) (int, error) {
						got.started++
						co.Sleep(r.latency)
						return i + 1, r.err
					})
				}
				start := time.Now()
				err := aio.Run(t.Context(), func(co *aio.Co) (err error) {
					got.winner, err = hedge(co, 10*s, nil, attempts...)
					return err
				}, aio.WithLogger(slog.New(slog.DiscardHandler)))
				if got.elapsed, got.failed = time.Since(start), err != nil; got != c.want {
					t.Errorf("got %+v (%v), want %+v", got, err, c.want)
				}
			})
		})
	}
}

func TestEveryValueIsReleasedWheneverItIsCancelled(t *testing.T) {
	aiotest.Sweep(t, func(t *testing.T, co *aio.Co) error {
		open := 0
		release := func(n int) { open -= n }
		connect := func(co *aio.Co) (int, error) {
			return 1, co.Cleanup(time.Hour, func() error { // it cannot be interrupted
				co.Sleep(time.Minute)
				open++
				return nil
			})
		}
		aio.Wait(co, aio.AllDone, aiotest.Target(co, func(co *aio.Co) error {
			n, err := hedge(co, time.Second, release, connect, connect)
			release(n)
			return err
		}))
		if open != 0 {
			t.Errorf("%d connections are still open", open)
		}
		return nil
	})
}
