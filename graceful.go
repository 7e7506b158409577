package aio

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// Graceful runs body, and stops it in two steps on SIGINT or SIGTERM. The first
// signal finishes drain, which tells body to take no new work. A second signal, or
// the end of grace, cancels body; unless body succeeds all the same, Graceful then
// returns an error that is [ErrCancelled]. Otherwise it returns body's error.
//
// After the second signal, and once Graceful has returned, the signals have their
// usual effect again. So a third ends a process whose cleanup is stuck.
//
// drain is shielded, so any number of tasks can await it. Signals do not work in a
// [testing/synctest] bubble: test body by itself, with a shielded [Future] as drain.
//
// If cancelled, Graceful lets the unwinding go on.
func (co *Co) Graceful(grace time.Duration, body func(drain Awaitable[os.Signal]) error) error {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)

	drain := NewFuture[os.Signal](co)
	var cause error
	var succeeded bool
	err := co.Group(func(g *Group) error {
		// Only the body is cancelled: the signals are counted during its cleanup too.
		cancel := func(why error) {
			if cause == nil && !g.joining {
				cause = why
				g.scope.request(cause)
			}
		}
		g.Background(func(co *Co) error {
			first, _ := Recv(co, signals)
			_ = drain.SetResult(first)
			stop := co.After(grace, func() { cancel(fmt.Errorf("still running %v after a signal (%v)", grace, first)) })
			defer stop()
			second, _ := Recv(co, signals)
			signal.Stop(signals)
			cancel(fmt.Errorf("a second signal (%v)", second))
			return nil
		}).Named("signals")
		err := body(Shield(drain))
		succeeded = err == nil
		return err
	})
	if all, ok := err.(interface{ Unwrap() []error }); ok {
		err = join(all.Unwrap()...) // the group is no part of what the caller sees
	}
	if cause != nil && !succeeded {
		return cancelled(cause, err)
	}
	return err
}
