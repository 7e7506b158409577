package aio

import (
	"iter"

	"github.com/aio-go/aio/internal/cancel"
	"github.com/aio-go/aio/internal/failure"
	"github.com/aio-go/aio/internal/lifeline"
	"github.com/aio-go/aio/internal/sched"
	"github.com/aio-go/aio/internal/stack"
)

type scopeKind uint8

const (
	plainScope scopeKind = iota // the body of a Catch, Finally or Recover
	handlerScope
	timeoutScope
	cleanupScope
	groupScope
)

// A scope is a stretch of a task between a call such as Timeout and its return.
type scope struct {
	co      *Co // nil once it has ended
	outer   *scope
	group   *Group         // the innermost open group, which may be this scope
	life    *scope         // the innermost Timeout, Group or Cleanup, which may be this scope
	line    *lifeline.Line // of its Calls, if it is one of those
	entered cancel.Mark    // when it began
	caught  cancel.Mark    // entered; or, for a handler or a cleanup, that of the body before it
	carried int            // how many errors the task was carrying when it began
	remarks int            // and how many remarks
	level   int32          // how many scopes are open, this one included
	depth   int32          // how many of them are Cleanups
	kind    scopeKind
	shared  bool // the ready queue or a Deadline may outlive it, so it is not reused
	movable bool // it has a Deadline
	expired bool
	timer   sched.Timer
	own     cancel.Request
	trail   cancel.Trail
}

// owner says whose the request of s is. A nil s stands for the outside.
func (s *scope) owner() cancel.Owner {
	if s == nil {
		return cancel.Outside
	}
	return [...]cancel.Owner{timeoutScope: cancel.Timeout, cleanupScope: cancel.Cleanup, groupScope: cancel.Group}[s.kind]
}

// enter opens a scope for user code. Its caller must defer leave.
func (co *Co) enter(kind scopeKind) *scope {
	co.checkHonest()
	return co.push(kind)
}

// push is enter for when aio itself has stopped an unwinding.
func (co *Co) push(kind scopeKind) *scope {
	s := co.loop.scopes.get()
	s.co, s.kind, s.level, s.depth = co, kind, 1, 0
	s.entered, s.caught, s.carried, s.remarks = 0, 0, 0, 0
	if outer := co.scope; outer != nil {
		s.outer, s.group, s.level, s.depth = outer, outer.group, outer.level+1, outer.depth
		s.life = outer.life
	}
	if kind >= timeoutScope {
		s.life = s
	}
	if rs := co.requests; rs != nil {
		s.entered, s.caught, s.carried, s.remarks = rs.Now(), rs.Now(), rs.carried.Len(), rs.remarks.Len()
	}
	co.scope = s
	return s
}

func (s *scope) leave() {
	co := s.co
	co.loop.sched.Disarm(&s.timer)
	s.withdraw()
	if s.line != nil {
		co.worker.endLine(&s.line, nil)
	}
	co.scope = s.outer
	for d := s.trail.First(); d != nil; d = s.trail.First() {
		co.track(d)
	}
	s.co, s.outer, s.group, s.life = nil, nil, nil, nil
	if !s.shared {
		co.loop.scopes.put(s, co.loop.crew.idle.Limit())
	}
}

// withdraw removes s's request, if it has one, and reports whether that request
// stopped the body although the body returned.
func (s *scope) withdraw() (displaced bool) {
	return s.own.Standing() && s.co.requests.Withdraw(&s.own)
}

// reached yields the scopes that the waiting requests reach, from the inside out, each with the
// cause of the oldest that does. A nil scope stands for the task itself.
func (co *Co) reached() iter.Seq2[*scope, error] {
	return func(yield func(*scope, error) bool) {
		s := co.scope
		for level, cause := range co.requests.Reach() {
			for ; s != nil && s.level >= level; s = s.outer {
				if !yield(s, cause) {
					return
				}
			}
			if level == 0 {
				yield(nil, cause)
				return
			}
		}
	}
}

func (co *Co) depth() int32 {
	if co.scope == nil {
		return 0
	}
	return co.scope.depth
}

func (co *Co) group() *Group {
	if co.scope == nil {
		return nil
	}
	return co.scope.group
}

// guard runs the body of the innermost scope, and stops the task's cancellation
// if that unwinds it. Real panics and runtime.Goexit pass.
//
//go:noinline
func (co *Co) guard(body func() error) (unwound bool, err error) {
	var anchor stack.Anchor
	s, returned := co.scope, false
	defer func() {
		if returned || !co.thrownSince(s.caught) {
			return
		}
		value := recover()
		if unwound = co.caught(value, s.entered, &anchor); !unwound && value != nil {
			co.supersede(s.caught)
			panic(value) // from here, the frames that first raised it are kept
		}
	}()
	err = body()
	returned = true
	if co.requests != nil && co.cancelledAnyway(s.entered, err, callerPlace) {
		return true, nil
	}
	return false, err
}

func callerPlace() string { return stack.Here().Site().Place }

// conclude ends s without an unwinding: it returns err, joined with the errors
// that were carried to s. Remarks have no cancellation left to go with.
func (s *scope) conclude(err error) error {
	s.co.dropRemark(s.co.unloadRemarks(s.remarks))
	if carried := s.co.unload(s.carried); carried != nil {
		return failure.Join(err, carried)
	}
	return err
}

// resumeUnwinding throws again if a request that landed inside s still stands.
func (s *scope) resumeUnwinding() {
	if s.co.landedSince(s.entered) {
		s.co.unwind()
	}
}

// supersede is called when a real panic or a Goexit, and not a cancellation, is
// leaving a scope. A request that landed inside must outlive that panic's recovery.
func (co *Co) supersede(since cancel.Mark) {
	// Recover gives up at zero. Only a task's own recover can take it this far.
	if rs := co.requests; rs != nil && !rs.killed && rs.PutOff(since, cancel.Superseded) <= -cancel.Patience {
		rs.condemned = true
	}
}
