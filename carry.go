package aio

import "github.com/aio-go/aio/internal/failure"

// carry attaches err to the unwinding, unless it only repeats the cancellation.
func (co *Co) carry(err error, echoes ...error) {
	if err != nil && !nothingBut(err, echoes...) {
		co.carryFailure(err)
	}
}

// carryNew attaches the error of a handler or a cleanup, unless that has only
// returned what it was given.
func (co *Co) carryNew(err, given error) {
	if err != nil && !failure.Repeats(err, given) {
		co.carryFailure(err)
	}
}

// A buriedPanic is a real panic that is carried because another panic, or a
// Goexit, was already in flight or took its place.
type buriedPanic struct{ *PanicError }

func (d buriedPanic) Unwrap() error { return d.PanicError }

func (co *Co) carryFailure(errs ...error) { co.needRequests().carried.Add(errs...) }

// holding runs fn with err, which may be nil, in the caller's hands. If fn does not
// return, whatever ends it carries err on.
func (co *Co) holding(err error, fn func()) {
	returned := false
	defer func() {
		if !returned && err != nil {
			co.carryFailure(err)
		}
	}()
	fn()
	returned = true
}

// unload removes and returns what has been carried beyond the first mark errors.
func (co *Co) unload(mark int) error {
	if co.requests == nil {
		return nil
	}
	return co.requests.carried.Unload(mark)
}
