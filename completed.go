package aio

import (
	"iter"
)

// AsCompleted yields each of handles once it is done, in the order in which they
// end; those that are done already come first, in the order given. Ranging over it
// suspends only while none of the rest is done.
//
// If cancelled, or if the loop over it breaks, AsCompleted has read no result and
// cancelled nothing: every result is still in its handle, and the rest run on.
func AsCompleted[H Handle](co *Co, handles ...H) iter.Seq[H] {
	return func(yield func(H) bool) {
		co.Checkpoint()
		var arrival WaitQueue
		order, stops := make([]H, 0, len(handles)), make([]func(), 0, len(handles))
		defer func() {
			for _, stop := range stops {
				stop()
			}
		}()
		for _, h := range handles {
			arrive := func() {
				order = append(order, h)
				arrival.WakeOne()
			}
			if stop := co.Watch(h, arrive); h.Done() {
				stop()
				arrive()
			} else {
				stops = append(stops, stop)
			}
		}
		for i := range handles {
			co.Checkpoint()
			for i == len(order) {
				arrival.Wait(co, nil)
			}
			if !yield(order[i]) {
				return
			}
		}
	}
}

// Until says when [Wait] returns.
type Until uint8

// Each of these also ends when every handle is done.
const (
	AllDone      Until = iota
	FirstDone          // finished or cancelled
	FirstFailure       // being cancelled is not a failure
)

// Wait suspends until handles meet the condition, and returns those that are done
// and those that are not, each in the order given. It reads no result.
//
// If cancelled, Wait leaves every handle as it is.
func Wait[H Handle](co *Co, until Until, handles ...H) (done, pending []H) {
	for h := range AsCompleted(co, handles...) {
		if until == FirstDone || until == FirstFailure && h.Failed() {
			break
		}
	}
	for _, h := range handles {
		if h.Done() {
			done = append(done, h)
		} else {
			pending = append(pending, h)
		}
	}
	return done, pending
}
