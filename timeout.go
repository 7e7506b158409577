package aio

import (
	"time"

	"github.com/aio-go/aio/internal/failure"
)

// Timeout runs body, and cancels it if it is still running after d. It returns
// body's error, or [ErrTimeout] if its own cancellation unwound body, joined with
// any error met on the way. If d is zero or less, body's first suspension is
// cancelled on the next turn.
//
// A body that finishes before the cancellation is thrown keeps its result. If any
// other cancellation lands inside, the unwinding goes on through Timeout.
func (co *Co) Timeout(d time.Duration, body func() error) error {
	s := co.enter(timeoutScope)
	defer s.leave()
	s.expireAfter(d)
	return s.concludeBounded(co.guard(body))
}

// TimeoutAt is [Co.Timeout] with a deadline that body can move, as an idle timeout
// needs. The zero time means no deadline yet. Since it can move, the ctx of a [Call]
// does not show it.
func (co *Co) TimeoutAt(when time.Time, body func(*Deadline) error) error {
	s := co.enter(timeoutScope)
	defer s.leave()
	s.shared, s.movable = true, true
	d := &Deadline{s}
	d.Move(when)
	return s.concludeBounded(co.guard(func() error { return body(d) }))
}

// A Deadline is when a [Co.TimeoutAt] cancels its body.
type Deadline struct{ scope *scope }

// Move sets a new deadline, or none if when is the zero time. Any task of the loop
// may call it. It reports false, and does nothing, if the timeout has already
// fired or its body has ended.
func (d *Deadline) Move(when time.Time) bool {
	s := d.verified()
	if s.co == nil || s.own.Standing() {
		return false
	}
	l := s.co.loop
	l.verifyInside()
	l.sched.Disarm(&s.timer)
	s.timer.Value = nil
	if !when.IsZero() {
		s.expireAfter(time.Until(when))
	}
	return true
}

// Expired reports whether the timeout has fired. That tells its own [ErrTimeout] from
// one that its body has returned. It may be asked after the body has ended.
func (d *Deadline) Expired() bool { return d.verified().expired }

func (d *Deadline) verified() *scope {
	if d.scope == nil {
		misusedZero("Deadline", "use the one that Co.TimeoutAt passes to its body")
	}
	return d.scope
}

func (s *scope) expireAfter(d time.Duration) {
	s.timer.Value = s
	if d > 0 {
		s.co.loop.sched.Arm(&s.timer, d)
		return
	}
	s.shared = true
	s.co.loop.sched.Schedule(s)
}

// Run is the end of s's time. It does nothing if, since s was put in the ready
// queue, s has ended or its deadline has moved.
func (s *scope) Run() {
	switch {
	case s.co == nil || s.own.Standing() || s.timer.Armed() || s.timer.Value == nil:
	case s.kind == cleanupScope:
		s.enforceBound()
	default:
		s.expired = true
		s.request(ErrTimeout)
	}
}

// concludeBounded turns the ending of a Timeout's or Cleanup's body into its own.
func (s *scope) concludeBounded(unwound bool, err error) error {
	if s.co.requests == nil {
		return err
	}
	displaced := s.withdraw()
	if unwound {
		s.resumeUnwinding()
	}
	if unwound || displaced && err != nil {
		err = failure.TimedOut(failure.Join(err, s.co.unload(s.carried)), s.co.unloadRemarks(s.remarks))
	}
	if err = s.conclude(err); unwound {
		s.co.requests.concluded = err
	}
	return err
}

// WaitFor awaits a for at most d. When the time is up it cancels a, waits for it
// to end and returns [ErrTimeout]; wrap a in [Shield] to leave it running. If a
// has finished by then after all, WaitFor returns its result. If d is zero or less,
// a is cancelled at once, so a new task never starts.
//
// If cancelled, WaitFor forwards the request to a, as Await does.
func WaitFor[T any](co *Co, d time.Duration, a Awaitable[T]) (T, error) {
	var value T
	if d <= 0 && a.CancelCause(ErrTimeout) {
		t := a.target()
		if a.Done() {
			co.Yield() // or a loop that polls would never let the clock in
		}
		if err := co.awaitDone(t); err != nil {
			return value, err
		}
		if value, err := a.Result(); !t.future.stopped() {
			return value, err
		}
		return value, failure.TimedOut(t.future.failure(), t.future.remark())
	}
	var awaited bool
	err := co.Timeout(d, func() (err error) {
		value, err = a.Await(co)
		awaited = true
		return err
	})
	if !awaited && a.State() == Finished {
		return a.Result()
	}
	return value, err
}
