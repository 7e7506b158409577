package failure

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
)

// maxVisits ends a walk over an error that wraps itself.
const maxVisits = 1 << 20

// A verdict is what a visitor makes of one error of a tree.
type verdict uint8

const (
	descend verdict = iota
	skip            // its branches do not matter
	found
)

// search reports whether visit finds anything in err's tree. It is told which errors
// are leaves. A tree that panics or has no end gives broken.
func search(err error, broken bool, visit func(err error, leaf bool) verdict) (result bool) {
	defer func() {
		if recover() != nil {
			result = broken
		}
	}()
	todo := append(make([][]error, 0, 8), []error{err})
	for range maxVisits {
		if len(todo) == 0 {
			return false
		}
		top := len(todo) - 1
		err, todo[top] = todo[top][0], todo[top][1:]
		if len(todo[top]) == 0 {
			todo = todo[:top]
		}
		branches := unwrap(err)
		switch v := visit(err, len(branches) == 0); {
		case v == found:
			return true
		case v == descend && len(branches) > 0:
			todo = append(todo, branches)
		}
	}
	return broken
}

func unwrap(err error) []error {
	switch e := err.(type) { //nolint:errorlint // this is the walk itself
	case interface{ Unwrap() []error }:
		return e.Unwrap()
	case interface{ Unwrap() error }:
		if inner := e.Unwrap(); inner != nil {
			return []error{inner}
		}
	}
	return nil
}

// Is is errors.Is, and also finds a target that cannot be compared.
func Is(err, target error) bool {
	return err != nil && search(err, false, func(err error, _ bool) verdict {
		if matches(err, target) {
			return found
		}
		return descend
	}) || Same(err, target)
}

func matches(err, target error) bool {
	matcher, ok := err.(interface{ Is(error) bool })
	return Same(err, target) || ok && matcher.Is(target)
}

// As returns the first E in err's tree, or the zero E.
func As[E error](err error) (first E) {
	search(err, false, func(err error, _ bool) verdict {
		var ok bool
		if first, ok = err.(E); ok { //nolint:errorlint // this is the walk itself
			return found
		}
		return descend
	})
	return first
}

// NothingBut reports whether err says only that something was cancelled: every
// branch of its tree ends in ErrCancelled or in one of the echoes. An error of type
// Opaque is a failure whatever it wraps.
func NothingBut[Opaque error](err error, echoes ...error) bool {
	var outermost *joined // if all that was walked before it leads only to it
	sole := true
	fails := search(err, true, func(err error, leaf bool) verdict {
		if slices.ContainsFunc(echoes, func(echo error) bool { return Same(err, echo) || leaf && echo != nil && matches(err, echo) }) {
			return skip
		}
		switch e := err.(type) { //nolint:errorlint // this is the walk itself
		case *cancellation:
			if e.failure == nil && (e.remark == nil || echoes == nil) {
				return skip
			}
			return found
		case *joined:
			if e.ofCleanup || echoes == nil && e.fails.Load() {
				return found
			}
			if sole {
				outermost = cmp.Or(outermost, e)
			}
		case Opaque:
			return found
		}
		if _, forks := err.(interface{ Unwrap() []error }); forks {
			sole = false
		}
		if leaf && !matches(err, ErrCancelled) {
			return found
		}
		return descend
	})
	if fails && outermost != nil {
		outermost.fails.Store(true)
	}
	return !fails
}

// IsOnly reports whether every branch of err's tree is target. A cancellation or a timeout is
// one branch, with its cause and its remark, unless it holds a failure.
// An Opaque is a failure whatever it wraps.
func IsOnly[Opaque error](err, target error) bool {
	return err != nil && !search(err, true, func(err error, leaf bool) verdict {
		failed := false
		switch e := err.(type) { //nolint:errorlint // this is the walk itself
		case *cancellation:
			leaf, failed = true, e.failure != nil
		case *timedOut:
			leaf, failed = true, e.failed
		case *joined:
			failed = e.ofCleanup
		case Opaque:
			failed = true
		}
		switch {
		case failed || leaf && !Is(err, target):
			return found
		case leaf || Same(err, target):
			return skip
		}
		return descend
	})
}

// HasCleanup reports whether err holds a result of OfCleanup.
func HasCleanup(err error) bool {
	return search(err, false, func(err error, _ bool) verdict {
		if j, ok := err.(*joined); ok && j.ofCleanup { //nolint:errorlint // this is the walk itself
			return found
		}
		return descend
	})
}

// EndsIn reports whether each branch of err's tree ends in something that one of expected holds.
func EndsIn(err error, expected ...error) bool {
	return !search(err, true, func(err error, leaf bool) verdict {
		if leaf && !slices.ContainsFunc(expected, func(e error) bool { return Is(e, err) }) {
			return found
		}
		return descend
	})
}

// Repeats reports whether err is what its maker was given, perhaps joined with
// nothing. An error that wraps it may be another failure with the same sentinel.
func Repeats(err, given error) bool {
	return Same(err, given) || !search(err, true, func(err error, leaf bool) verdict {
		if Same(err, given) {
			return skip
		}
		if _, joins := err.(interface{ Unwrap() []error }); leaf || !joins {
			return found
		}
		return descend
	})
}

// Same is a == b. Values that cannot be compared are the same if deeply equal.
func Same[T comparable](a, b T) (same bool) {
	defer func() {
		if recover() != nil {
			same = reflect.DeepEqual(a, b)
		}
	}()
	return a == b
}

// Text is err.Error, or a description of err if that panics.
func Text(err error) string {
	text, _ := tryText(err)
	return text
}

func tryText(err error) (text string, ok bool) {
	defer func() {
		if recover() != nil {
			text = fmt.Sprintf("(a %T whose Error method panics)", err)
		}
	}()
	return err.Error(), true
}

// Printable returns err, wrapped if its Error method panics.
func Printable(err error) error {
	if _, ok := tryText(err); !ok {
		return All(err)
	}
	return err
}
