package aio

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/aio-go/aio/internal/sched"
)

// Graceful runs body, and stops it in two steps on SIGINT or SIGTERM. The first
// signal finishes drain, which tells body to take no new work. A second signal, or
// the end of grace, cancels body; unless body succeeds all the same, Graceful then
// returns an error that is [ErrCancelled]. Otherwise it returns body's error.
//
// After the second signal, and once Graceful has returned, the signals have their
// usual effect again. So a third ends a process whose cleanup is stuck.
//
// drain is shielded, so any number of tasks can await it. No signal comes in a
// [testing/synctest] bubble: to test a drain, give body a shielded [Future].
//
// If cancelled, Graceful lets the unwinding go on.
func (co *Co) Graceful(grace time.Duration, body func(drain Awaitable[os.Signal]) error) error {
	signals, release := twoSignals()
	defer release()

	drain := NewFuture[os.Signal](co)
	var cause error
	var ended, succeeded bool
	err := co.Group(func(g *Group) error {
		cancel := func(why error) {
			if cause == nil && !ended {
				cause = why
				g.CancelCause(cause)
			}
		}
		g.Background(func(co *Co) error {
			first, _ := Recv(co, signals)
			_ = drain.SetResult(first)
			stop := co.After(grace, func() { cancel(fmt.Errorf("still running %v after a signal (%v)", grace, first)) })
			defer stop()
			second, _ := Recv(co, signals)
			cancel(fmt.Errorf("a second signal (%v)", second))
			return nil
		}).Named("signals")
		defer func() { ended = true }()
		err := body(Shield(drain))
		succeeded = err == nil
		return err
	})
	if all, ok := err.(interface{ Unwrap() []error }); ok && len(all.Unwrap()) == 1 {
		err = all.Unwrap()[0] // the group is no part of what the caller sees
	}
	if cause != nil && !succeeded {
		return errors.Join(fmt.Errorf("%w: %s", ErrCancelled, cause.Error()), err)
	}
	return err
}

// twoSignals catches SIGINT and SIGTERM until two have come, or release is called. A
// goroutine counts them, so that a third has its usual effect even on a blocked loop.
func twoSignals() (signals <-chan os.Signal, release func()) {
	if sched.OnVirtualTime() { // where package signal would end the process
		return nil, func() {}
	}
	caught, passed := make(chan os.Signal, 2), make(chan os.Signal, 2)
	signal.Notify(caught, os.Interrupt, syscall.SIGTERM)
	released := make(chan struct{})
	var counter sync.WaitGroup
	counter.Go(func() {
		defer signal.Stop(caught)
		for range cap(passed) {
			select {
			case sig := <-caught:
				passed <- sig
			case <-released:
				return
			}
		}
	})
	return passed, func() {
		close(released)
		counter.Wait()
	}
}
