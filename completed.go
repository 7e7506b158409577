package aio

import (
	"iter"

	"github.com/aio-go/aio/internal/list"
)

// AsCompleted yields each of handles once it is done, in the order in which they
// end. Ranging over it suspends only while none of the rest is done.
//
// It reads no result and cancels nothing. So if it is cancelled, or the loop over
// it breaks, every result is still in its handle, and the pending ones run on.
func AsCompleted[H Handle](co *Co, handles ...H) iter.Seq[H] {
	return func(yield func(H) bool) {
		co.Checkpoint()
		var arrived arrivals
		watchers := make([]watcher, len(handles))
		defer func() {
			for i := range watchers {
				if w := &watchers[i]; w.link.Linked() {
					w.future.waiters.Remove(&w.link)
				}
			}
		}()
		arrived.order = make([]int, 0, len(handles))
		for i, h := range handles {
			w := &watchers[i]
			w.future, w.index, w.arrived, w.link.Value = h.target().future, i, &arrived, w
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
			if !yield(handles[arrived.order[i]]) {
				return
			}
		}
	}
}

type arrivals struct {
	WaitQueue
	order []int
}

type watcher struct {
	link    list.Node[step]
	future  *promise
	index   int
	arrived *arrivals
}

func (w *watcher) run() {
	w.arrived.order = append(w.arrived.order, w.index)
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
