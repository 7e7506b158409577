package analyzer

import "golang.org/x/tools/go/cfg"

// A truth is the set of values that a condition may have.
type truth struct{ yes, no bool }

var either = truth{true, true}

func exactly(b bool) truth { return truth{b, !b} }

func (t truth) union(u truth) truth { return truth{t.yes || u.yes, t.no || u.no} }
func (t truth) and(u truth) truth   { return truth{t.yes && u.yes, t.no || u.no} }
func (t truth) or(u truth) truth    { return truth{t.yes || u.yes, t.no && u.no} }
func (t truth) not() truth          { return truth{t.no, t.yes} }

// choose returns those of a condition's two successors that can be taken.
func (t truth) choose(successors []*cfg.Block) []*cfg.Block {
	switch {
	case !t.no:
		return successors[:1]
	case !t.yes:
		return successors[1:]
	}
	return successors
}
