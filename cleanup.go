package aio

import (
	"time"

	"github.com/aio-go/aio/internal/cancel"
	"github.com/aio-go/aio/internal/failure"
	"github.com/aio-go/aio/internal/observe"
)

// Cleanup runs fn in place, protected from cancellation, for at most d. It returns
// fn's error, or [ErrTimeout] if the bound cut fn short.
//
// Requests from outside wait until fn has ended, and are then thrown by the next
// call that could suspend. The bound is hard: after d every such call throws, in
// fn, in the Cleanups inside it and in the children of its groups, and a running
// [Call] is abandoned.
func (co *Co) Cleanup(d time.Duration, fn func() error) error {
	s := co.enter(cleanupScope)
	co.spendRespite()
	return co.afterCleanup(co.protect(s, d, fn), false)
}

func (co *Co) protect(s *scope, d time.Duration, fn func() error) error {
	if s.depth++; co.requests != nil {
		co.requests.Hold(1)
	}
	co.loop.notify(observe.CleanupBegan, co, nil)
	defer func() {
		if s.leave(); co.requests != nil {
			co.requests.Release()
		}
		co.loop.notify(observe.CleanupEnded, co, nil)
	}()
	s.expireAfter(d)
	return s.concludeBounded(co.guard(fn))
}

// afterCleanup returns err, unless a request is spent, or insists on being thrown here.
func (co *Co) afterCleanup(err error, spent bool) error {
	if spent || co.has(cancel.Insistent) {
		co.carryNew(err, nil)
		co.throw()
	}
	return err
}

// enforceBound dooms the task of s, and every task in a group opened inside s.
func (s *scope) enforceBound() {
	var groups []*Group
	for g := s.co.group(); g != nil && g.scope.level > s.level; g = g.outer {
		groups = append(groups, g)
	}
	for i := 0; i < len(groups); i++ {
		groups[i].phase = stopping
		for child := range groups[i].children.All() {
			if child.state == Pending && child.doom(nil) {
				for g := child.group(); g != nil; g = g.outer {
					groups = append(groups, g)
				}
			}
		}
	}
	s.co.doom(s)
}

// Finally runs body and then, however body ends, cleanup, which is protected and
// bounded by d as in [Co.Cleanup]. The outcome that cleanup is given is nil, body's
// error, an error that is [ErrCancelled], or a [*PanicError].
//
// Then body's ending resumes. If body returned, Finally returns its error joined
// with cleanup's. If it was cancelled or panicked, the unwinding goes on and takes
// cleanup's error with it. Entering Finally never throws, so it can always guard a
// result that the task has just been given. But a request waits for only sixteen
// Finallys in a row: the last throws it when its cleanup has run.
func (co *Co) Finally(body func() error, d time.Duration, cleanup func(outcome error) error) error {
	s := co.enter(plainScope)
	defer s.leave()
	co.spendRespite()
	var outcome error
	clean := func() error {
		c := co.push(cleanupScope)
		c.caught = s.entered
		return co.protect(c, d, func() error { return cleanup(outcome) })
	}
	panicked, unwound, err := co.guardOrCleanUp(body, &outcome, clean)
	if panicked != nil {
		co.passOn(panicked)
	}
	if unwound {
		outcome = failure.Cancelled(co.requests.CauseSince(s.entered), nil, nil)
		co.carryNew(clean(), outcome)
		co.unwind()
	}
	outcome = s.conclude(err)
	co.holding(outcome, func() { err = clean() })
	if outcome != nil && !failure.Is(err, outcome) {
		err = failure.Join(outcome, err)
	}
	return co.afterCleanup(err, co.requests != nil && co.requests.PutOff(s.entered, cancel.Outwaited) <= 0)
}

// guardOrCleanUp is guard, but if a real panic or a Goexit leaves body, it sets outcome
// and runs clean. It raises the panic again, or returns it for its caller to.
func (co *Co) guardOrCleanUp(body func() error, outcome *error, clean func() error) (panicked *passing, unwound bool, err error) {
	since, ended := co.scope.entered, false
	defer func() {
		if ended {
			return
		}
		*outcome = ErrCancelled
		if value := recover(); value != nil {
			panicked = &passing{value: value, first: co.panicError(value)}
			if last := co.needRequests().passing; last != nil && last.first == panicked.first {
				panicked.times = last.times + 1
			}
			*outcome = panicked.first
		}
		co.cleanUpUnder(*outcome, clean)
		co.supersede(since)
		if panicked != nil && panicked.times < keptFrames {
			co.passOn(panicked)
		}
	}()
	unwound, err = co.guard(body)
	ended = true
	return nil, unwound, err
}

// cleanUpUnder runs clean while a real panic or a Goexit is in flight, which
// nothing that happens in clean may replace.
func (co *Co) cleanUpUnder(outcome error, clean func() error) {
	var held error
	if p, ok := outcome.(*PanicError); ok { //nolint:errorlint // never wrapped here
		held = buriedPanic{p}
	}
	co.holding(held, func() {
		s := co.push(plainScope)
		defer s.leave()
		defer func() {
			if value := recover(); value != nil {
				co.carryFailure(buriedPanic{asPanicError(value)})
			}
		}()
		_, err := co.guard(clean)
		co.carryNew(err, outcome)
	})
}
