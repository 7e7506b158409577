package aio

// This file owns cancellation requests: no other touches their fields.
//
// Invariants:
//
//   - A request stands from when it is made until its owner withdraws it or the
//     task ends. A scope withdraws only its own; Uncancel only an outside one.
//   - A standing request is in exactly one list: waiting, or landed. Landed ones
//     are in the order of their throws, so "did any land inside this scope?" looks
//     only at the last.
//   - A request is held, and affects nothing, while the task is in a Cleanup that
//     was entered inside the request's owner.
//   - A task is never suspended with an owed request that is not held: making one,
//     or suspending with one, interrupts the wait.
//   - A landed request is in flight as a panic, or has been caught by a scope that
//     will withdraw it, throw it again or owe it again. Otherwise user code has
//     swallowed it.

import (
	"errors"
	"math"

	"github.com/aio-go/aio/internal/hook"
	"github.com/aio-go/aio/internal/list"
)

// A stage is how far a request has come. Each is a bit, so that they form sets.
type stage uint8

const (
	owed      stage = 1 << iota // thrown when the task next resumes
	forwarded                   // passed to the task or Call that is being awaited
	overdue                     // thrown by the next call that could suspend
	insistent                   // overdue, and thrown by the return of a scope too
	landed                      // thrown

	anyWaiting = owed | forwarded | overdue | insistent
)

// neverHeld is the depth of the request made by the end of a Cleanup's bound.
const neverHeld = math.MaxInt32

type request struct {
	link     list.Node[*request]
	owner    *scope // nil for an outside request
	by       *Co    // who made it; recorded only for observers
	cause    error
	throw    uint64 // the number of the throw that landed it
	count    int    // equal outside requests share one record
	depth    int32  // it is held inside more Cleanups than this
	stage    stage
	firm     bool  // Uncancel cannot withdraw it
	cutShort bool  // it landed, and a failure in cleanup then took its place
	swallows uint8 // how often user code has swallowed it
}

// requests is the cancellation state of a task. Most tasks never have one.
type requests struct {
	waiting, landed list.List[*request]
	bound           *request // from the outermost Cleanup whose time is up
	lastThrow       uint64
	first           request
	unwinding
}

func (co *Co) needRequests() *requests {
	if co.requests == nil {
		co.requests = co.loop.records.get()
	}
	return co.requests
}

// Cancelling returns the number of cancellation requests that stand against the
// task, whether or not they have been thrown yet.
func (co *Co) Cancelling() int { return int(co.cancelling) }

// retireRequests recycles the cancellation state of a task that has ended.
func (co *Co) retireRequests() {
	*co.requests = requests{}
	co.loop.records.put(co.requests, co.loop.idle.Limit())
	co.requests = nil
}

// cancel makes an outside request, and reports false if the task is done.
func (co *Co) cancel(cause error) bool {
	if co.state != Pending {
		return false
	}
	co.forward(cause)
	return true
}

// forward makes an outside request of co, which may be nil, and so on down the
// chain of tasks that it awaits. A chain can be too long for recursion.
func (co *Co) forward(cause error) {
	for co != nil {
		co = co.ask(cause, 1)
	}
}

// ask makes n outside requests, and returns the task to forward them to, or nil.
func (co *Co) ask(cause error, n int) *Co {
	rs := co.needRequests()
	stage, next := co.announce(nil, 0, cause, n)
	if back := rs.waiting.Back(); back != nil {
		if r := back.Value; r.owner == nil && !r.firm && r.stage == stage && errors.Is(r.cause, cause) {
			r.count += n
			return next
		}
	}
	r := &rs.first
	if r.count != 0 {
		r = new(request)
	}
	r.cause, r.count, r.stage = cause, n, stage
	co.record(r)
	return next
}

// request makes the request that s owns.
func (s *scope) request(cause error) {
	stage, next := s.co.announce(s, s.depth, cause, 1)
	s.own = request{owner: s, cause: cause, count: 1, depth: s.depth, stage: stage}
	s.co.record(&s.own)
	next.forward(cause)
}

// insist makes an outside request that cannot be refused, nor be outrun by going
// from one Cleanup to the next. It is not forwarded: shutdown makes it of every task.
func (co *Co) insist(cause error) {
	co.announce(nil, 0, cause, 1)
	co.record(&request{cause: cause, count: 1, stage: insistent, firm: true})
}

// doom makes the request of a Cleanup whose time is up: of its own task, or with a
// nil owner of a child started inside it. It is never held, does not wait for what
// the task awaits, and is thrown again by every later call that could suspend.
func (co *Co) doom(owner *scope) {
	rs := co.needRequests()
	if co.doomedFromAbove() || owner != nil && co.doomed() && rs.bound.owner.level < owner.level {
		return
	}
	r := new(request)
	if owner != nil {
		r = &owner.own
	}
	_, next := co.announce(owner, neverHeld, ErrTimeout, 1)
	*r = request{owner: owner, cause: ErrTimeout, count: 1, depth: neverHeld, stage: overdue, firm: true}
	co.record(r)
	rs.bound = r
	next.forward(ErrTimeout)
	if w := co.worker; w != nil && w.wait.kind == onCall {
		w.wait.call.abandon()
	} else if w != nil {
		co.wake()
	}
}

func (co *Co) doomed() bool { return co.requests != nil && co.requests.bound != nil }

// doomedFromAbove reports whether the expired Cleanup is an ancestor's.
func (co *Co) doomedFromAbove() bool { return co.doomed() && co.requests.bound.owner == nil }

// announce does what a new request does at once. It returns the request's stage,
// and the task to forward it to.
func (co *Co) announce(owner *scope, depth int32, cause error, n int) (stage, *Co) {
	co.needRequests()
	co.cancelling = int32(min(int64(co.cancelling)+int64(n), math.MaxInt32))
	if co.loop.observers != nil {
		co.emitRequest(owner, cause)
	}
	for g := co.group(); g != nil && (owner == nil || g.scope.level > owner.level); g = g.outer {
		if g.scope.depth <= depth {
			g.passOn(cause)
		}
	}
	if depth < co.depth() {
		return owed, nil
	}
	return co.interrupt(cause)
}

func (co *Co) record(r *request) {
	if co.loop.observers != nil {
		r.by = co.loop.current
	}
	r.link.Value = r
	co.requests.waiting.PushBack(&r.link)
}

// interrupt passes a request to whatever co is waiting for.
func (co *Co) interrupt(cause error) (stage, *Co) {
	if co.worker == nil {
		return owed, nil
	}
	switch w := &co.worker.wait; w.kind {
	case onTask:
		return forwarded, w.task
	case onCall:
		w.call.interrupt(cause)
		return forwarded, nil
	case onFuture:
		w.future.cancel(cause)
	default:
		co.wake()
	}
	return owed, nil
}

// forwardOwed interrupts the wait that co has just set up, if a request is owed.
// Several requests are forwarded as one, as in asyncio.
func (co *Co) forwardOwed() {
	if r := co.find(owed); r != nil {
		stage, next := co.interrupt(r.cause)
		co.restage(owed, stage)
		next.forward(r.cause)
	}
}

// find returns the oldest waiting request in one of stages that is not held.
func (co *Co) find(stages stage) *request {
	depth := co.depth()
	for r := range co.requests.waiting.All() {
		if r.stage&stages != 0 && r.depth >= depth {
			return r
		}
	}
	return nil
}

// restage moves the waiting requests that are not held from some stages to another.
func (co *Co) restage(from, to stage) {
	if co.requests == nil {
		return
	}
	depth := co.depth()
	for r := range co.requests.waiting.All() {
		if r.stage&from != 0 && r.depth >= depth {
			r.stage = to
		}
	}
}

// absorbed makes overdue the requests that an awaited task has outlived. cutShort
// says that it did so only by failing in its cleanup.
func (co *Co) absorbed(cutShort bool) {
	for r := range co.requests.waiting.All() {
		if r.stage == forwarded {
			r.stage, r.cutShort = overdue, cutShort
		}
	}
}

// wasCutShort reports whether a failure in cleanup has taken the place of a request.
func (co *Co) wasCutShort() bool {
	for r := range co.requests.waiting.All() {
		if r.cutShort {
			return true
		}
	}
	return false
}

// has reports whether a request in one of stages is waiting and not held.
func (co *Co) has(stages stage) bool { return co.requests != nil && co.find(stages) != nil }

// asked reports whether a task that has just resumed must throw.
func (co *Co) asked() bool { return co.has(anyWaiting) }

// land marks as thrown every waiting request that is not held.
func (co *Co) land() {
	rs, depth := co.requests, co.depth()
	co.loop.throws++
	rs.lastThrow = co.loop.throws
	for r := range rs.waiting.All() {
		if r.depth >= depth {
			rs.waiting.Remove(&r.link)
			r.stage, r.throw = landed, rs.lastThrow
			rs.landed.PushBack(&r.link)
		}
	}
	co.loop.notify(hook.Thrown, co, nil)
}

// unland makes a landed request wait again.
func (rs *requests) unland(r *request, to stage) {
	rs.landed.Remove(&r.link)
	r.stage = to
	rs.waiting.PushBack(&r.link)
}

// renewBound makes the request of an expired Cleanup overdue once more.
func (co *Co) renewBound() {
	if co.doomed() && co.requests.bound.stage == landed {
		co.requests.unland(co.requests.bound, overdue)
	}
}

// landedSince reports whether a request that was thrown after the throw numbered
// since still stands.
func (co *Co) landedSince(since uint64) bool {
	return co.requests != nil && !co.requests.landed.Empty() && co.requests.landed.Back().Value.throw > since
}

// thrownSince reports whether anything was thrown after the throw numbered since.
func (co *Co) thrownSince(since uint64) bool {
	return co.requests != nil && co.requests.lastThrow > since
}

// oweAgain takes back the throws after since, because something else has ended
// the unwinding. cutShort says that this was a failure met in cleanup.
func (co *Co) oweAgain(since uint64, to stage, cutShort bool) {
	for co.landedSince(since) {
		r := co.requests.landed.Back().Value
		r.cutShort = r.cutShort || cutShort || r == co.requests.bound
		if r.firm {
			co.requests.unland(r, max(to, overdue))
		} else {
			co.requests.unland(r, to)
		}
	}
}

// countSwallow makes the requests thrown after since insistent, and returns the
// most times that one of them has been swallowed.
func (co *Co) countSwallow(since uint64) (most uint8) {
	for co.landedSince(since) {
		r := co.requests.landed.Back().Value
		r.swallows = min(r.swallows+1, maxSwallows)
		most = max(most, r.swallows)
		co.requests.unland(r, insistent)
	}
	return most
}

// causeSince returns the causes of the requests thrown after since, or nil.
func (co *Co) causeSince(since uint64) error {
	if co.requests == nil {
		return nil
	}
	var newest error
	var older []error
	for r := range co.requests.landed.Backward() {
		if r.throw <= since {
			break
		}
		if newest == nil {
			newest = r.cause
		} else if r.cause != nil && !errors.Is(newest, r.cause) {
			older = append(older, r.cause)
		}
	}
	if older == nil {
		return newest
	}
	return join(append(older, newest)...)
}

// requested reports whether s has a request standing.
func (s *scope) requested() bool { return s.own.link.Linked() }

// withdraw removes s's request, if it has one, and reports whether that request
// cut the body short although the body returned.
func (s *scope) withdraw() (cutShort bool) {
	if !s.requested() {
		return false
	}
	cutShort = s.own.cutShort
	s.co.drop(&s.own)
	return cutShort
}

func (co *Co) drop(r *request) {
	rs := co.requests
	co.cancelling--
	if r.count--; r.count > 0 {
		return
	}
	if r.stage == landed {
		rs.landed.Remove(&r.link)
	} else {
		rs.waiting.Remove(&r.link)
	}
	if rs.bound == r {
		rs.bound = nil
	}
	*r = request{}
}

// refuse withdraws the newest outside request that the handler s can see: one
// that is waiting, or that was thrown inside its Catch.
func (s *scope) refuse() {
	rs := s.co.requests
	if s.depth > 0 {
		return // all outside requests are held
	}
	for _, from := range [...]*list.List[*request]{&rs.waiting, &rs.landed} {
		for r := range from.Backward() {
			if r.stage == landed && r.throw <= s.caught {
				return
			}
			if r.owner == nil && !r.firm {
				s.co.drop(r)
				return
			}
		}
	}
}

// describeRequests lists the standing requests for observers.
func (co *Co) describeRequests() (infos []hook.RequestInfo) {
	if co.requests == nil {
		return nil
	}
	names := map[stage]string{owed: "owed", forwarded: "forwarded", overdue: "overdue", insistent: "overdue", landed: "landed"}
	for _, from := range [...]*list.List[*request]{&co.requests.landed, &co.requests.waiting} {
		for r := range from.All() {
			info := hook.RequestInfo{Owner: r.owner.String(), Stage: names[r.stage], Cause: r.cause, Count: r.count}
			if r.stage != landed && r.depth < co.depth() {
				info.Stage = "held"
			}
			if r.by != nil {
				info.By = r.by.Name()
			}
			infos = append(infos, info)
		}
	}
	return infos
}
