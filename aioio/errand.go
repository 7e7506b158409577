package aioio

import (
	"errors"
	"log/slog"
	"runtime/debug"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/driver"
)

var errGoexit = errors.New("aioio: the stream's Read or Write called runtime.Goexit")

// An errand makes a stream's blocking calls, one at a time, each on a goroutine. Unlike
// a Call, it belongs to no task: its result waits for whichever asks next.
type errand struct {
	call func() error

	// A read's error is of no interest unless someone reads on. A write's means lost output.
	reportsErrors bool

	loop    driver.Loop
	logger  *slog.Logger
	running bool
	waiters aio.WaitQueue

	// These are the goroutine's while it runs, as is whatever call touches.
	err      error
	panicked *aio.PanicError
}

// begin opens every call that may suspend, and returns the fault that a test has for it.
func (e *errand) begin(co *aio.Co) error {
	if e.loop == nil {
		e.loop, e.logger = driver.LoopOf(co), co.Logger()
	}
	return driver.Begin(co, e.loop)
}

func (e *errand) start() {
	e.running, e.err = true, errGoexit
	go func() {
		defer e.deliver()
		e.err = e.call()
	}()
}

func (e *errand) deliver() {
	if value := recover(); value != nil {
		e.panicked = &aio.PanicError{Value: value, Stack: debug.Stack()}
		e.err = e.panicked
	}
	if !e.loop.Post(e) {
		e.unclaimed()
	}
}

// Run is the goroutine's end, as the loop sees it.
func (e *errand) Run() {
	e.running = false
	if !e.waiters.WakeOne() {
		e.unclaimed()
	}
}

// unclaimed logs a failure that no task is there for, since none may ever ask.
func (e *errand) unclaimed() {
	if e.panicked != nil || e.reportsErrors && e.err != nil {
		e.logger.Error("aioio: a read or write failed after its task had stopped waiting", "err", e.err)
	}
}

// wait suspends until the call has ended, or the waiters are woken for another reason.
// Only a wait counts as a way for the loop to wake, so that a call which nobody wants
// any more hides no deadlock.
func (e *errand) wait(co *aio.Co) {
	e.loop.Expect(1)
	defer e.loop.Expect(-1)
	e.waiters.Wait(co, func() {
		if !e.running {
			e.unclaimed()
		}
	})
}

// result returns the error of the call that has ended. A panic is raised only once.
func (e *errand) result() error {
	if p := e.panicked; p != nil {
		e.panicked = nil
		panic(p)
	}
	return e.err
}
