package aio

import (
	"github.com/aio-go/aio/internal/failure"
)

// carry attaches err to the unwinding, unless it only repeats the cancellation.
func (co *Co) carry(err error) {
	if err != nil && !nothingBut(err) {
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

// carryInterrupted attaches what interrupted code has returned to the unwinding, unless that
// only repeats the cancellation or one of the echoes. It is no failure, unless it
// holds one of aio's own.
func (co *Co) carryInterrupted(err error, echoes ...error) {
	switch {
	case err == nil || nothingBut(err, echoes...):
	case failure.IsOwn(err, echoes...):
		co.carryFailure(failure.Bare(err))
	default:
		if _, inner := failure.During(err); inner != nil { // that of a task inside Do
			co.carryRemark(inner)
		} else {
			co.carryRemark(&said{err, co.Name()})
		}
	}
}

// A said is a remark that knows its task, since another may be the one to log it.
type said struct {
	error
	task string
}

func (s *said) Unwrap() error { return s.error }

func (co *Co) carryRemark(remark error) {
	if remark != nil {
		co.needRequests().remarks.Add(remark)
	}
}

func (co *Co) unloadRemarks(mark int) error {
	if co.requests == nil {
		return nil
	}
	return co.requests.remarks.Unload(mark)
}

// dropRemark logs a remark, which may be nil, whose cancellation nobody will be given.
func (co *Co) dropRemark(remark error) {
	if remark != nil {
		co.loop.reportRemark(co.Name(), remark)
	}
}
