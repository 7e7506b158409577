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
// the end of grace, cancels body; Graceful then returns an error that is
// [ErrCancelled]. Otherwise it returns body's error. The signals have their usual
// effect again afterwards.
//
// drain is shielded, so any number of tasks can await it. If cancelled, Graceful
// lets the unwinding go on.
func (co *Co) Graceful(grace time.Duration, body func(drain Awaitable[os.Signal]) error) error {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)

	drain := NewFuture[os.Signal](co)
	var cause error
	var returned bool
	err := co.Group(func(g *Group) error {
		g.Background(func(co *Co) error {
			first, _ := Recv(co, signals)
			_ = drain.SetResult(first)
			cause = fmt.Errorf("still running %v after a signal (%v)", grace, first)
			_ = co.Timeout(grace, func() error {
				second, _ := Recv(co, signals)
				cause = fmt.Errorf("a second signal (%v)", second)
				return nil
			})
			g.stopAll(cause)
			return nil
		}).Named("signals")
		err := body(Shield(drain))
		returned = true
		return err
	})
	if !returned {
		return cancelled(cause, err)
	}
	return err
}
