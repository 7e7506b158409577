package failure

import "slices"

// A Remark is a remark that is kept in a Ledger, where all else is a failure.
type Remark struct{ error }

// AsRemark marks err as a remark.
func AsRemark(err error) Remark { return Remark{err} }

func (r Remark) Unwrap() error { return r.error }

// Own marks err, which may be nil, as one of aio's own: it is a failure even if the
// code that returns it has been interrupted.
func Own(err error) error {
	if err == nil {
		return nil
	}
	return own{err}
}

type own struct{ error }

func (o own) Unwrap() error { return o.error }

// Bare takes off the mark of Own.
func Bare(err error) error {
	if o, ok := err.(own); ok { //nolint:errorlint // only the outermost can be taken off
		return o.error
	}
	return err
}

// IsOwn reports whether err holds a failure that aio has made or gathered, such as
// that of a task's cleanup. It is not looked for in causes, nor in the echoes.
func IsOwn(err error, echoes ...error) bool {
	return search(err, false, func(err error, _ bool) verdict {
		if slices.ContainsFunc(echoes, func(echo error) bool { return Same(err, echo) }) {
			return skip
		}
		switch e := err.(type) { //nolint:errorlint // this is the walk itself
		case own, *joined:
			return found
		case *cancellation:
			if e.failure != nil {
				return found
			}
			return skip
		case *groupFailure, *ctxEnd, *timedOut:
			return skip
		}
		return descend
	})
}
