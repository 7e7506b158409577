package aio

import (
	"iter"

	"github.com/aio-go/aio/internal/list"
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
		var arrived arrivals[H]
		watchers := make([]watcher[H], len(handles))
		defer func() {
			for i := range watchers {
				if w := &watchers[i]; w.link.Linked() {
					w.future.waiters.Remove(&w.link)
				}
			}
		}()
		arrived.order = make([]H, 0, len(handles))
		for i, h := range handles {
			w := &watchers[i]
			w.future, w.handle, w.arrived, w.link.Value = h.target().future, h, &arrived, w
			co.verifyOwn(w.future)
			if h.Done() {
				w.run()
			} else {
				w.future.watch(&w.link)
			}
		}
		for i := range handles {
			co.Checkpoint()
			for i == len(arrived.order) {
				arrived.Wait(co, nil)
			}
			if !yield(arrived.order[i]) {
				return
			}
		}
	}
}

type arrivals[H any] struct {
	WaitQueue
	order []H
}

// A watcher is the step that tells of one handle's end.
type watcher[H any] struct {
	link    list.Node[step]
	future  *promise
	handle  H
	arrived *arrivals[H]
}

func (w *watcher[H]) run() {
	w.arrived.order = append(w.arrived.order, w.handle)
	w.arrived.WakeOne()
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
		if until == FirstDone || until == FirstFailure && h.target().future.failure() != nil {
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
