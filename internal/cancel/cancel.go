// Package cancel is the state machine of one task's cancellation requests. It knows
// nothing of the loop or of panics: its user wakes the task and throws, and says
// here what has happened.
//
//	transition  from               to
//	Ask, Make                      Owed or Forwarded; Overdue if it is held
//	Insist                         Insistent
//	Doom                           Overdue
//	Forward     Owed               Forwarded
//	Absorb      Owed, Forwarded    Overdue
//	Release     Owed, Forwarded    Overdue
//	Land        any waiting stage  Landed
//	Renew       Landed             Overdue, for the request of Doom
//	PutOff      Landed             the stage that its Way says
//	Withdraw    any                gone, for an owner's request
//	Refuse      any                gone, for an outside one
//
// Invariants:
//
//   - A request stands from when it is made until it is withdrawn or refused. An
//     owner withdraws only its own, and only an outside one can be refused.
//   - A standing request is in exactly one list: waiting, or landed. Landed ones
//     are in the order of their throws, so LandedSince looks only at the last.
//   - A request is held while the task is in a Hold that began inside its owner. No
//     transition or query touches a held request, apart from Withdraw.
//   - Outside requests that wait at one stage share a record, so the waiting list
//     is about as long as the task has owners, however often it is cancelled.
//   - A request is displaced if it took effect and a failure then came out in its
//     place. That is recorded here alone.
package cancel

import (
	"math"

	"github.com/aio-go/aio/internal/failure"
	"github.com/aio-go/aio/internal/list"
)

// A Stage is how far a request has come. Each is a bit, so that they form sets.
type Stage uint8

// The stages.
const (
	Owed      Stage = 1 << iota // to be thrown when the task next resumes
	Forwarded                   // passed on to what the task is waiting for
	Overdue                     // to be thrown by the next call that could suspend
	Insistent                   // overdue, and to be thrown by the return of a scope too
	Landed                      // thrown

	Waiting = Owed | Forwarded | Overdue | Insistent
)

// An Owner is who may take a request back.
type Owner uint8

// The owners.
const (
	Outside Owner = iota
	Timeout
	Group
	Cleanup
)

func (o Owner) String() string { return [...]string{"outside", "Timeout", "Group", "Cleanup"}[o] }

// NeverHeld is the depth of the request made by Doom.
const NeverHeld = math.MaxInt32

// A Mark is a moment in the life of one Requests. Zero is its beginning.
type Mark uint64

// A Plea is what the maker of a request has to say.
type Plea struct {
	Cause error
	By    interface{ Name() string } // may be nil
	Times int

	older *Plea // of the same record
}

// A Request is the record of a request. An owner keeps its own, so that making one
// does not allocate.
type Request struct {
	link        list.Node[*Request]
	plea        Plea  // the newest
	thrown      Mark  // when it last landed
	putOff      Mark  // when it was last put off
	level       int32 // how many scopes deep its owner is, which is zero outside the task
	depth       int32 // it is held inside more Holds than this
	owner       Owner
	stage       Stage
	firm        bool // it cannot be refused
	displaced   bool
	intercepted bool
	spent       uint8 // of its Patience
}

// Standing reports whether r has been made, and not withdrawn.
func (r *Request) Standing() bool { return r.link.Linked() }

// Requests is all that stand against one task. The zero value has none, and must
// not be copied after use.
type Requests struct {
	waiting, landed list.List[*Request]
	count           int
	depth           int32    // how many Holds are open
	bound           *Request // from Doom
	now, lastThrow  Mark
	first           Request
}

// Ask makes an outside request. at is Owed or Forwarded.
func (rs *Requests) Ask(plea Plea, at Stage) {
	at = rs.unlessHeld(0, at)
	for r := range rs.waiting.Backward() {
		if r.owner == Outside && !r.firm && r.stage == at {
			rs.count += plea.Times
			r.plea.add(plea)
			return
		}
	}
	r := &rs.first
	if r.Standing() {
		r = new(Request)
	}
	r.plea, r.stage = plea, at
	rs.admit(r)
}

func (p *Plea) add(newer Plea) {
	if failure.Same(p.Cause, newer.Cause) {
		p.Times += newer.Times
	} else {
		newer.older = new(*p)
		*p = newer
	}
}

// Make makes r the request of an owner that is level scopes deep, and began inside
// depth Holds. at is Owed or Forwarded.
func (rs *Requests) Make(r *Request, owner Owner, level, depth int32, plea Plea, at Stage) {
	*r = Request{owner: owner, level: level, depth: depth, plea: plea, stage: rs.unlessHeld(depth, at)}
	rs.admit(r)
}

// Insist makes an outside request that cannot be refused, nor be outrun by going
// from one Hold to the next.
// It reports whether the task has outlived the throw of an earlier one.
func (rs *Requests) Insist(plea Plea) (defied bool) {
	for r := range rs.landed.All() {
		defied = defied || r.firm && r.depth != NeverHeld
	}
	rs.admit(&Request{plea: plea, stage: Insistent, firm: true})
	return defied
}

// Doom makes r the request of a bound that has passed: it is never held, and Renew
// brings it back after each throw. level says how deep in the task the bound was
// set, and is zero if that was outside the task.
func (rs *Requests) Doom(r *Request, level int32, plea Plea) {
	*r = Request{plea: plea, level: level, depth: NeverHeld, stage: Overdue, firm: true}
	if level > 0 {
		r.owner = Cleanup
	}
	rs.admit(r)
	rs.bound = r
}

func (rs *Requests) unlessHeld(depth int32, at Stage) Stage {
	if depth < rs.depth {
		return Overdue
	}
	return at
}

func (rs *Requests) admit(r *Request) {
	rs.count += r.plea.Times
	r.link.Value = r
	rs.waiting.PushBack(&r.link)
}

// Hold begins n nested stretches in which the requests of earlier owners are held.
func (rs *Requests) Hold(n int32) { rs.depth += n }

// Release ends the innermost Hold.
func (rs *Requests) Release() {
	rs.depth--
	rs.restage(Owed|Forwarded, Overdue)
}

// Forward says that the owed requests have been passed on.
func (rs *Requests) Forward() { rs.restage(Owed, Forwarded) }

// Absorb says that what the task waited for has given a result all the same, which
// is displacing if it is a failure that the requests brought about.
func (rs *Requests) Absorb(displacing bool) {
	for r := range rs.waiting.All() {
		if r.stage == Forwarded {
			r.displaced = displacing
		}
	}
	rs.restage(Owed|Forwarded, Overdue)
}

func (rs *Requests) restage(from, to Stage) {
	for r := range rs.waiting.All() {
		if r.stage&from != 0 && !rs.holds(r) {
			r.stage = to
		}
	}
}

func (rs *Requests) holds(r *Request) bool { return r.depth < rs.depth }

// Land says that the waiting requests are being thrown.
func (rs *Requests) Land() {
	rs.now++
	rs.lastThrow = rs.now
	for r := range rs.waiting.All() {
		if !rs.holds(r) {
			rs.waiting.Remove(&r.link)
			r.stage, r.thrown = Landed, rs.now
			rs.landed.PushBack(&r.link)
		}
	}
}

// Renew makes the request of Doom overdue once more, if it has landed.
func (rs *Requests) Renew() {
	if rs.bound != nil && rs.bound.stage == Landed {
		rs.unland(rs.bound, Overdue)
	}
}

func (rs *Requests) unland(r *Request, to Stage) {
	rs.landed.Remove(&r.link)
	r.stage = to
	rs.waiting.PushBack(&r.link)
}

// Withdraw removes an owner's standing request, and reports whether it was displaced.
func (rs *Requests) Withdraw(r *Request) (displaced bool) {
	displaced = r.displaced
	rs.drop(r)
	return displaced
}

// Refuse removes the newest outside request that is waiting, or that has landed
// since the mark.
func (rs *Requests) Refuse(since Mark) {
	if rs.depth > 0 {
		return // all outside requests are held
	}
	for _, from := range [...]*list.List[*Request]{&rs.waiting, &rs.landed} {
		for r := range from.Backward() {
			if r.stage == Landed && r.thrown <= since {
				return
			}
			if r.owner == Outside && !r.firm {
				rs.drop(r)
				return
			}
		}
	}
}

// drop removes one request from a record, and the record with the last.
func (rs *Requests) drop(r *Request) {
	rs.count--
	switch r.plea.Times--; {
	case r.plea.Times > 0:
		return
	case r.plea.older != nil:
		r.plea = *r.plea.older
		return
	case r.stage == Landed:
		rs.landed.Remove(&r.link)
	default:
		rs.waiting.Remove(&r.link)
	}
	if rs.bound == r {
		rs.bound = nil
	}
	*r = Request{}
}
