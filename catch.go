package aio

import (
	"cmp"
	"fmt"

	"github.com/aio-go/aio/internal/cancel"
)

// Catch runs body, and runs handler if the task's cancellation unwinds it. cause is
// what was given to CancelCause, [ErrTimeout] for a timeout, a wrapper of the failure
// that stopped a group, or else [ErrCancelled].
//
// After handler, the unwinding goes on and takes handler's error with it. Only if
// handler has withdrawn the request with [Co.Uncancel] does Catch return, with
// handler's error. handler is not protected: a further request interrupts it.
func (co *Co) Catch(body func() error, handler func(cause error) error) error {
	s := co.enter(plainScope)
	defer s.leave()
	unwound, err := co.guard(body)
	if !unwound {
		return s.conclude(err)
	}

	cause := cmp.Or(co.requests.CauseSince(s.entered), ErrCancelled)
	h := co.push(handlerScope)
	defer h.leave()
	h.caught = s.entered
	_, err = co.guard(func() error { return handler(cause) })
	if co.landedSince(s.entered) {
		co.carryNew(err, cause)
		co.unwind()
	}
	return s.conclude(err)
}

// Uncancel refuses a cancellation: it withdraws the newest request that came from
// outside the task, and returns what [Co.Cancelling] then does. The request of a
// Timeout or Group is theirs to withdraw, and stays. Uncancel may be called only in
// a [Co.Catch] handler.
func (co *Co) Uncancel() int {
	co.verifyRunning()
	s := co.scope
	for s != nil && s.kind != handlerScope {
		s = s.outer
	}
	if s == nil {
		co.misuse("outside a Catch handler", "wrap the work in Co.Catch, and call Uncancel in its handler")
	}
	co.requests.Refuse(s.caught)
	return co.Cancelling()
}

// Recover runs body, and returns a real panic in it as a [*PanicError]. Unlike the
// built-in recover, it lets the task's cancellation pass.
func (co *Co) Recover(body func() error) error {
	s := co.enter(plainScope)
	defer s.leave()
	panicked, unwound, err := co.guardAgainstPanics(body)
	if unwound {
		co.unwind()
	}
	if panicked && co.requests != nil && co.requests.Spent() {
		co.carryFailure(err)
		co.throw()
	}
	return s.conclude(err)
}

func (co *Co) guardAgainstPanics(body func() error) (panicked, unwound bool, err error) {
	defer func() {
		if panicked {
			if value := recover(); value != nil {
				err = co.panicError(value)
			}
		}
	}()
	panicked = true
	unwound, err = co.guard(body)
	return false, unwound, err
}

// errIntercepted has no cause, which might be a timeout: a library would then try again.
var errIntercepted = fmt.Errorf("%w: the task is stopping", ErrCancelled)

// Intercept runs body, and returns an error that is [ErrCancelled] if the task's
// cancellation unwinds it. It is for where code that was not written for aio calls
// back into a task, as through an [io.Reader]: that code sees an error, and runs its
// error path. The error never claims to be a timeout.
//
// The cancellation still stands. The task's next call outside an Intercept throws it,
// and so does its next return from a scope; the error of that scope's body then counts
// as that of a cancelled [Call] does. The sixteenth Intercept in a row unwinds, so a
// library cannot retry for ever.
func (co *Co) Intercept(body func() error) error {
	s := co.enter(plainScope)
	defer s.leave()
	unwound, err := co.guard(body)
	if !unwound {
		return s.conclude(err)
	}
	if co.requests.PutOff(s.entered, cancel.Intercepted) <= 0 {
		co.throw()
	}
	return errIntercepted
}
