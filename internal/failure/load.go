package failure

import "slices"

// A Load is the failures that one unwinding has met, oldest first. The zero value
// is empty.
type Load struct{ errs []error }

// Len returns how many failures there are, which is a mark for Unload.
func (l *Load) Len() int { return len(l.errs) }

// Add appends errs.
func (l *Load) Add(errs ...error) { l.errs = append(l.errs, errs...) }

// Unload removes and returns what has been added beyond the first mark failures.
func (l *Load) Unload(mark int) error {
	if len(l.errs) <= mark {
		return nil
	}
	err := Join(l.errs[mark:]...)
	l.errs = slices.Delete(l.errs, mark, len(l.errs))
	return err
}

// Take removes and returns the oldest failure in l that is an E itself, unwrapped.
func Take[E error](l *Load) (found E, ok bool) {
	for i, err := range l.errs {
		if found, ok = err.(E); ok { //nolint:errorlint // a wrapped one is not meant
			l.errs = slices.Delete(l.errs, i, i+1)
			break
		}
	}
	return found, ok
}
