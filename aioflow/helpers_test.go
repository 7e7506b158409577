package aioflow_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioflow"
)

var (
	errSource  = errors.New("the source broke")
	errCleanup = errors.New("the cleanup broke")
	errEnough  = errors.New("enough")
)

// A source emits its values, with a pause before each, and takes a while to close.
type source struct {
	values          []int
	pause           time.Duration
	err, cleanupErr error

	open     bool
	offered  int // calls of emit
	accepted int // those that have returned
}

func (s *source) flow() aioflow.Flow[int] {
	return func(co *aio.Co, emit func(*aio.Co, int)) error {
		s.open = true
		return co.Finally(func() error {
			for _, v := range s.values {
				if s.pause > 0 {
					co.Sleep(s.pause)
				}
				s.offered++
				emit(co, v)
				s.accepted++
			}
			return s.err
		}, time.Minute, func(error) error {
			co.Sleep(time.Millisecond)
			s.open = false
			return s.cleanupErr
		})
	}
}

func upTo(n int) (values []int) {
	for i := range n {
		values = append(values, i+1)
	}
	return values
}

func collect[T any](co *aio.Co, f aioflow.Flow[T]) (got []T, err error) {
	for v, err := range f.All(co) {
		if err != nil {
			return got, err
		}
		got = append(got, v)
	}
	return got, nil
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func wantItems[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func wantErrors(t *testing.T, err error, targets ...error) {
	t.Helper()
	for _, target := range targets {
		if !errors.Is(err, target) {
			t.Errorf("the error is %v, want it to hold %q", err, target)
		}
	}
}
