package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
)

func Example() {
	main()
	// Output: admitted 5 requests for each of 1000 keys, 20ms apart
}

func withLimiter(t *testing.T, test func(*testing.T, *limiter)) {
	synctest.Test(t, func(t *testing.T) {
		l := newLimiter(4, time.Second)
		test(t, l)
		time.Sleep(2 * time.Second)
		if err := l.stop(); err != nil {
			t.Error(err)
		}
		for _, s := range l.shards {
			if len(s.lines) > 0 {
				t.Errorf("%d idle keys are still stored", len(s.lines))
			}
		}
	})
}

func TestEachKeyIsSpacedOutByItself(t *testing.T) {
	withLimiter(t, func(t *testing.T, l *limiter) {
		start := time.Now()
		var admitted [100][3]int // by key and second
		var wg sync.WaitGroup
		for key := range admitted {
			for range 3 {
				wg.Go(func() {
					if err := l.wait(t.Context(), fmt.Sprint(key)); err != nil {
						t.Error(err)
					}
					admitted[key][time.Since(start)/time.Second]++
				})
			}
		}
		wg.Wait()
		for key, got := range admitted {
			if got != [3]int{1, 1, 1} {
				t.Errorf("key %d was admitted %v times a second, want once", key, got)
			}
		}
	})
}

func TestACallerThatGivesUpUsesNoTurn(t *testing.T) {
	withLimiter(t, func(t *testing.T, l *limiter) {
		start := time.Now()
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		first, second, third := l.wait(t.Context(), "key"), l.wait(impatient, "key"), l.wait(t.Context(), "key")
		if first != nil || !errors.Is(second, aio.ErrCancelled) || third != nil || time.Since(start) != time.Second {
			t.Errorf("got %v, %v and %v after %v", first, second, third, time.Since(start))
		}
	})
}
