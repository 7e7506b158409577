//go:build unix

package aio_test

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/aio-go/aio"
)

// These tests signal their own process, so they run on real time and one by one.

func raise(sig syscall.Signal) {
	if err := syscall.Kill(os.Getpid(), sig); err != nil {
		panic(err)
	}
}

// drained runs body under Graceful once a first signal has arrived.
func drained(t *testing.T, grace time.Duration, body func(*aio.Co) error) ending {
	return tryIn(t.Context(), func(co *aio.Co) error {
		defer func() { want(t, "Cancelling", co.Cancelling(), 0) }()
		return co.Graceful(grace, func(drain aio.Awaitable[os.Signal]) error {
			raise(syscall.SIGTERM)
			if _, err := drain.Await(co); err != nil {
				return err
			}
			return body(co)
		})
	})
}

func TestGracefulReturnsTheBodysOwnError(t *testing.T) {
	for _, failure := range []error{nil, errA} {
		e := tryIn(t.Context(), func(co *aio.Co) error {
			return co.Graceful(time.Hour, func(aio.Awaitable[os.Signal]) error { return sleeps(0, failure)(co) })
		})
		want(t, "error with no signal", e.err, failure)
		want(t, "error after one", drained(t, time.Hour, sleeps(ms, failure)).err, failure)
	}
}

func TestGracefulFirstSignalReachesEveryWaiter(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		e := tryIn(t.Context(), func(co *aio.Co) error {
			return co.Graceful(time.Hour, func(drain aio.Awaitable[os.Signal]) error {
				_, err := aio.WaitFor(co, 0, drain) // a waiter that gives up spoils nothing
				wantIs(t, err, aio.ErrTimeout)
				raise(sig)
				got, err := aio.Gather(co, drain.Await, drain.Await)
				wantItems[os.Signal](t, "signals", got, sig, sig)
				return err
			})
		})
		want(t, "error", e.err, nil)
	}
}

func TestGracefulSecondSignalCancels(t *testing.T) {
	e := drained(t, time.Hour, func(co *aio.Co) error {
		raise(syscall.SIGINT)
		return co.Catch(func() error { return hang(co) }, func(cause error) error {
			wantText(t, cause, "second signal", "interrupt")
			return errA
		})
	})
	wantIs(t, e.err, aio.ErrCancelled, errA)
}

func TestGracefulEndOfGraceCancels(t *testing.T) {
	e := drained(t, ms, hang)
	wantIs(t, e.err, aio.ErrCancelled)
	wantText(t, e.err, "1ms after a signal", "terminated")
}

func TestGracefulSaysItCancelledAGroupWhoseCleanupFailed(t *testing.T) {
	e := drained(t, time.Hour, func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error {
			g.Go(func(co *aio.Co) error {
				raise(syscall.SIGINT)
				return co.Finally(nap(co, time.Hour), time.Hour, func(error) error { return errA })
			})
			return nil
		})
	})
	wantIs(t, e.err, aio.ErrCancelled, errA)
}

func TestGracefulLetsAnOuterCancellationPass(t *testing.T) {
	e := tryIn(t.Context(), func(co *aio.Co) error {
		return co.Timeout(ms, func() error {
			err := co.Graceful(time.Hour, func(aio.Awaitable[os.Signal]) error { return hang(co) })
			t.Errorf("Graceful returned %v", err)
			return nil
		})
	})
	want(t, "error", e.err, aio.ErrTimeout)
}

func TestGracefulGivesTheSignalsBack(t *testing.T) {
	const variable = "AIO_TEST_SIGNALS"
	// pester ends the process once SIGTERM has its usual effect, or else gives up.
	pester := func(co *aio.Co) error {
		return co.Cleanup(10*sec, func() error {
			for range co.Every(ms) {
				raise(syscall.SIGTERM)
			}
			return nil
		})
	}
	programs := map[string]func(){
		"after it returns": func() {
			drained(t, time.Hour, sleeps(0, nil))
			tryIn(t.Context(), pester)
		},
		"when the loop is blocked": func() {
			drained(t, time.Hour, func(*aio.Co) error {
				for range 10_000 {
					raise(syscall.SIGTERM)
					time.Sleep(ms) //aiovet:ignore a blocked loop is what is tested
				}
				return nil
			})
		},
		"when cleanup is stuck": func() { drained(t, time.Hour, pester) },
		"when cleanup is stuck after the grace period": func() {
			tryIn(t.Context(), func(co *aio.Co) error {
				return co.Graceful(0, func(aio.Awaitable[os.Signal]) error {
					raise(syscall.SIGTERM)
					return co.Finally(nap(co, time.Hour), time.Hour, func(error) error { return pester(co) })
				})
			})
		},
	}
	if name := os.Getenv(variable); name != "" {
		programs[name]()
		return
	}
	for name := range programs {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), variable+"="+name)
		out, err := cmd.CombinedOutput()
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok || exit.Sys().(syscall.WaitStatus).Signal() != syscall.SIGTERM {
			t.Errorf("%s: the process ended with %v, want it killed by SIGTERM\n%s", name, err, out)
		}
	}
}
