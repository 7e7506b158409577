package aiosim_test

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosim"
)

var errBoom = errors.New("boom")

func fails(*aio.Co) error  { return errBoom }
func panics(*aio.Co) error { panic("boom") }

// thenSlowly runs fn, and then a cleanup that takes a minute.
func thenSlowly(fn func(*aio.Co) error) func(*aio.Co) error {
	return func(co *aio.Co) error {
		return co.Finally(func() error { return fn(co) }, time.Hour, func(error) error { co.Sleep(time.Minute); return nil })
	}
}

// besideSlow runs fn in a group whose other child takes a minute to stop.
func besideSlow(fn func(*aio.Co) error) func(*aio.Co) error {
	return func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error {
			g.Go(thenSlowly(idle))
			g.Go(fn)
			return nil
		})
	}
}

func crashing(main func(*aio.Co) error) aiosim.Scenario {
	return func(_ testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		h := sim.Host("db", main)
		co.Sleep(time.Second)
		h.Crash()
		return nil
	}
}

func TestACrashDoesNotHideWhyAHostWasShuttingDown(t *testing.T) {
	for name, main := range map[string]func(*aio.Co) error{
		"main's error":   func(co *aio.Co) error { co.Go(thenSlowly(idle)); co.Yield(); return errBoom },
		"a task's panic": func(co *aio.Co) error { co.Go(panics); return thenSlowly(idle)(co) },
	} {
		t.Run(name, func(t *testing.T) {
			contains(t, failing(t, func() { aiosim.Run(t, 1, crashing(main)) }), "seed 1 failed:", "1.000s db: ", "boom")
		})
	}
}

func TestACrashBlamesNoFailureThatWouldBeHandled(t *testing.T) {
	for name, main := range map[string]func(*aio.Co) error{
		"a child's error": func(co *aio.Co) error { _ = besideSlow(fails)(co); return idle(co) },
		"a panic": func(co *aio.Co) error {
			_ = co.Recover(func() error { return thenSlowly(panics)(co) })
			return idle(co)
		},
		"a task that is awaited later": func(co *aio.Co) error {
			task := co.Go(fails)
			co.Sleep(time.Minute)
			_, _ = task.Await(co)
			return nil
		},
		"a failing group that is awaited later": func(co *aio.Co) error {
			task := co.Go(besideSlow(fails))
			co.Sleep(time.Hour)
			_, _ = task.Await(co)
			return nil
		},
		"one attempt of several": func(co *aio.Co) error {
			_, err := aio.First(co, nil, func(*aio.Co) (int, error) { return 0, errBoom }, func(co *aio.Co) (int, error) { return 0, idle(co) })
			return err
		},
	} {
		t.Run(name, func(t *testing.T) { aiosim.Run(t, 1, crashing(main)) })
	}
}

func TestACrashedHostUsesNoChannel(t *testing.T) {
	aiosim.Run(t, 5, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		in, out := make(chan int, 1), make(chan int)
		h := sim.Host("db", func(co *aio.Co) error {
			co.Go(func(co *aio.Co) error { aio.Send(co, out, 1); return nil })
			aio.Recv(co, in)
			return nil
		})
		co.Sleep(time.Second)
		h.Crash()
		aio.Send(co, in, 1)
		wantError(t, "receiving", co.Timeout(time.Second, func() error { aio.Recv(co, out); return nil }), aio.ErrTimeout)
		want(t, "items left", len(in), 1)
		return nil
	})
}

func TestAHostMayUseGraceful(t *testing.T) {
	aiosim.Run(t, 1, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		served := false
		sim.Host("db", func(co *aio.Co) error {
			return co.Graceful(time.Second, func(aio.Awaitable[os.Signal]) error { served = true; return idle(co) })
		})
		co.Sleep(time.Second)
		want(t, "served", served, true)
		return nil
	})
}
