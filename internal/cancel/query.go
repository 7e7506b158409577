package cancel

import (
	"iter"

	"github.com/aio-go/aio/internal/failure"
	"github.com/aio-go/aio/internal/list"
)

// Count returns how many requests stand.
func (rs *Requests) Count() int { return rs.count }

// Now returns a mark that every later throw is since.
func (rs *Requests) Now() Mark { return rs.now }

// Has reports whether a request is waiting at one of stages.
func (rs *Requests) Has(stages Stage) bool { return rs.find(stages) != nil }

// CauseAt returns the cause of the oldest request that is waiting at one of stages.
// There must be one.
func (rs *Requests) CauseAt(stages Stage) error {
	p := &rs.find(stages).plea
	for p.older != nil {
		p = p.older
	}
	return p.Cause
}

func (rs *Requests) find(stages Stage) *Request {
	for r := range rs.waiting.All() {
		if r.stage&stages != 0 && !rs.holds(r) {
			return r
		}
	}
	return nil
}

// Reach yields the level and the cause of each waiting request.
func (rs *Requests) Reach() iter.Seq2[int32, error] {
	return func(yield func(int32, error) bool) {
		for r := range rs.waiting.All() {
			if !rs.holds(r) && !yield(r.level, r.plea.Cause) {
				return
			}
		}
	}
}

// Intercepted reports whether an insistent request was last put off in that way.
func (rs *Requests) Intercepted() bool {
	r := rs.find(Insistent)
	return r != nil && r.intercepted
}

// DoomedBy reports whether a request of Doom stands, from level or further out.
func (rs *Requests) DoomedBy(level int32) bool { return rs.bound != nil && rs.bound.level <= level }

// AnyDisplaced reports whether a displaced request is waiting.
func (rs *Requests) AnyDisplaced() bool {
	for r := range rs.waiting.All() {
		if r.displaced {
			return true
		}
	}
	return false
}

// ThrownSince reports whether anything has been thrown since the mark.
func (rs *Requests) ThrownSince(since Mark) bool { return rs.lastThrow > since }

// LandedSince reports whether a request that was thrown since the mark is still landed.
func (rs *Requests) LandedSince(since Mark) bool {
	last := rs.landed.Back()
	return last != nil && last.Value.thrown > since
}

// CauseSince returns the causes of the requests that have landed since the mark, or nil.
func (rs *Requests) CauseSince(since Mark) error {
	var newest error
	var older []error
	for r := range rs.landed.Backward() {
		if r.thrown <= since {
			break
		}
		for p := &r.plea; p != nil; p = p.older {
			if newest == nil {
				newest = p.Cause
			} else if p.Cause != nil && !failure.Is(newest, p.Cause) {
				older = append(older, p.Cause)
			}
		}
	}
	if older == nil {
		return newest
	}
	return failure.Join(append(older, newest)...)
}

// An Info describes requests that were made alike.
type Info struct {
	Plea
	Owner Owner
	Stage string // "owed", "forwarded", "overdue", "held" or "landed"
}

var stageNames = map[Stage]string{Owed: "owed", Forwarded: "forwarded", Overdue: "overdue", Insistent: "overdue", Landed: "landed"}

// All describes the standing requests: the landed ones, and then the waiting.
func (rs *Requests) All() iter.Seq[Info] {
	return func(yield func(Info) bool) {
		for _, from := range [...]*list.List[*Request]{&rs.landed, &rs.waiting} {
			for r := range from.All() {
				stage := stageNames[r.stage]
				if r.stage != Landed && rs.holds(r) {
					stage = "held"
				}
				var pleas []Plea
				for p := &r.plea; p != nil; p = p.older {
					pleas = append(pleas, *p)
				}
				for i := range pleas {
					if !yield(Info{pleas[len(pleas)-1-i], r.owner, stage}) {
						return
					}
				}
			}
		}
	}
}
