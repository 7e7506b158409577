package aioflow_test

import (
	"errors"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioflow"
	"github.com/aio-go/aio/aiotest"
)

func TestErrorReturnedFromTheLoopSurvivesACancellation(t *testing.T) {
	boom := errors.New("boom")
	sleep := func(co *aio.Co, d time.Duration) func() error { return func() error { co.Sleep(d); return nil } }
	slowToStop := aioflow.Flow[int](func(co *aio.Co, emit func(*aio.Co, int)) error {
		return co.Finally(func() error { emit(co, 1); return nil }, time.Hour, func(error) error { return sleep(co, time.Minute)() })
	})
	for name, before := range map[string]func(*aio.Co){
		"that comes during the join": func(*aio.Co) {},
		"that is overdue":            func(co *aio.Co) { _ = co.Cleanup(time.Hour, sleep(co, 2*time.Second)) },
		"that was intercepted":       func(co *aio.Co) { _ = co.Intercept(sleep(co, time.Hour)) },
	} {
		aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
			err := co.Timeout(time.Second, func() error {
				for _, err := range slowToStop.All(co) {
					if err != nil {
						return err
					}
					before(co)
					return boom
				}
				return nil
			})
			if !errors.Is(err, boom) || !errors.Is(err, aio.ErrTimeout) {
				t.Errorf("%s: got %v", name, err)
			}
			return nil
		})
	}
}
