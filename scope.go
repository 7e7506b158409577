package aio

import "github.com/aio-go/aio/internal/stack"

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
	group   *Group // the innermost open group, which may be this scope
	entered uint64 // the number of the last throw before it began
	caught  uint64 // entered; or, for a handler or a cleanup, that of the body before it
	carried int    // how many errors the task was carrying when it began
	level   int32  // how many scopes are open, this one included
	depth   int32  // how many of them are Cleanups
	kind    scopeKind
	shared  bool // the ready queue or a Deadline may outlive it, so it is not reused
	timer   timer
	own     request
}

// String names the owner of s's request.
func (s *scope) String() string {
	if s == nil {
		return "outside"
	}
	return map[scopeKind]string{timeoutScope: "Timeout", cleanupScope: "Cleanup", groupScope: "Group"}[s.kind]
}

// enter opens a scope for user code. Its caller must defer leave.
func (co *Co) enter(kind scopeKind) *scope {
	if co.loop.current != co || co.requests != nil {
		co.checkHonest()
	}
	return co.push(kind)
}

// push is enter for when aio itself has stopped an unwinding.
func (co *Co) push(kind scopeKind) *scope {
	s := co.loop.scopes.get()
	s.co, s.kind, s.entered, s.caught = co, kind, co.loop.throws, co.loop.throws
	s.level, s.depth, s.carried = 1, 0, 0
	if outer := co.scope; outer != nil {
		s.outer, s.group, s.level, s.depth = outer, outer.group, outer.level+1, outer.depth
	}
	if co.requests != nil {
		s.carried = len(co.requests.carried)
	}
	co.scope = s
	return s
}

func (s *scope) leave() {
	co := s.co
	co.loop.timers.Remove(&s.timer)
	s.withdraw()
	co.scope = s.outer
	s.co, s.outer, s.group = nil, nil, nil
	if !s.shared {
		co.loop.scopes.put(s, co.loop.idle.Limit())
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
// that were carried to s.
func (s *scope) conclude(err error) error {
	if carried := s.co.unload(s.carried); carried != nil {
		return join(err, carried)
	}
	return err
}

// resumeUnwinding throws again if a request that landed inside s still stands.
func (s *scope) resumeUnwinding() {
	if s.co.landedSince(s.entered) {
		s.co.rethrow()
	}
}

// supersede is called when a real panic or a Goexit, and not a cancellation, is
// leaving a scope. A request that landed inside must outlive that panic's recovery.
func (co *Co) supersede(since uint64) {
	if co.requests != nil && !co.requests.killed {
		co.oweAgain(since, overdue, false)
	}
}
