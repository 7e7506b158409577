package aiosim_test

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosim"
)

func TestACrashFreezesAHostAndARestartFindsOnlyTheDisk(t *testing.T) {
	aiosim.Run(t, 20, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		disk, deferred, ticks := 0, 0, 0
		db := sim.Host("db", func(co *aio.Co) error {
			defer func() { deferred++ }()
			co.Go(func(co *aio.Co) error {
				for ; ; ticks++ {
					co.Sleep(time.Millisecond)
				}
			})
			memory := 0
			return serveLines(func(*aio.Co, string) string {
				disk, memory = disk+1, memory+1
				return fmt.Sprint(disk, memory)
			})(co)
		})
		c := dial(t, co, "db")
		answer, _ := exchange(co, c, "add")
		want(t, "answer", answer, "1 1")

		db.Crash()
		frozen := ticks
		_, err := readLine(co, c)
		wantError(t, "read", err, syscall.ECONNRESET)
		_, err = ask(co, "db", "add")
		wantError(t, "dial", err, syscall.ECONNREFUSED)
		contains(t, err.Error(), `host "db" is down`)
		want(t, "ticks", ticks, frozen)

		db.Restart()
		answer, err = ask(co, "db", "add")
		want(t, "answer", answer, "2 1")
		t.Cleanup(func() { want(t, "deferred calls by the verdict", deferred, 1) })
		return err
	})
}

func TestACrashedHostsDeferredCallsRunOnlyAfterTheVerdict(t *testing.T) {
	var order []string
	aiosim.Run(t, 1, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		order = nil
		h := sim.Host("h", func(co *aio.Co) error {
			defer func() { order = append(order, "deferred") }()
			return idle(co)
		})
		co.Sleep(time.Second)
		h.Crash()
		t.Cleanup(func() { order = append(order, "cleanup") })
		return nil
	})
	want(t, "order", fmt.Sprint(order), "[cleanup deferred]")
}

func TestWhatACrashedLoopDoesLaterIsMuted(t *testing.T) {
	aiosim.Run(t, 3, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		h := sim.Host("h", func(co *aio.Co) error {
			co.Go(func(*aio.Co) error { return errors.New("never read") })
			co.Go(func(co *aio.Co) error {
				return co.Call(func(context.Context) error { select {} })
			})
			co.Go(func(co *aio.Co) error {
				defer t.Fatal("a deferred call")
				return idle(co)
			})
			defer func() { panic("in a deferred call") }()
			return idle(co)
		})
		co.Sleep(time.Second)
		h.Crash()
		return nil
	})
}

func TestTheResultOfACallIsDroppedByACrash(t *testing.T) {
	aiosim.Run(t, 3, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		written, told := make(chan bool, 1), false
		h := sim.Host("h", func(co *aio.Co) error {
			err := co.Call(func(context.Context) error {
				time.Sleep(2 * time.Second)
				written <- true
				return nil
			})
			told = true
			return err
		})
		co.Sleep(time.Second)
		h.Crash()
		aio.Recv(co, written)
		co.Sleep(time.Second)
		want(t, "told", told, false)
		return nil
	})
}

func TestStopAndRestartLetMainCleanUp(t *testing.T) {
	aiosim.Run(t, 3, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		start, story := time.Now(), ""
		h := sim.Host("h", func(co *aio.Co) error {
			story += fmt.Sprint("up@", time.Since(start), " ")
			return co.Finally(func() error { return idle(co) }, time.Minute, func(error) error {
				co.Sleep(time.Second)
				story += fmt.Sprint("down@", time.Since(start), " ")
				return nil
			})
		})
		co.Sleep(time.Second)
		h.Restart()
		co.Sleep(2 * time.Second)
		h.Stop()
		h.Wait(co)
		want(t, "time", time.Since(start), 4*time.Second)
		h.Restart()
		co.Sleep(time.Second)
		t.Cleanup(func() { want(t, "story", story, "up@0s down@2s up@2s down@4s up@4s down@6s ") })
		return nil
	})
}

func TestAPausedHostStandsStillWhileItsSocketsFill(t *testing.T) {
	aiosim.Run(t, 10, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		db := sim.Host("db", echo)
		co.Sleep(time.Millisecond)
		resume := db.Pause()
		c := dial(t, co, "db")
		_, err := exchange(co, c, "hello")
		wantError(t, "while paused", err, aio.ErrTimeout)
		resume()
		resume()
		answer, err := readLine(co, c)
		want(t, "answer", answer, "hello")
		db.Pause() // the end of the scenario lifts it
		return err
	})
}

func TestWaitOutlastsWhatChaosDoes(t *testing.T) {
	aiosim.Run(t, 50, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		done := 0
		worker := sim.Host("worker", func(co *aio.Co) error {
			for ; done < 100; done++ {
				co.Sleep(20 * time.Millisecond)
			}
			return nil
		})
		sim.Chaos()
		worker.Wait(co)
		want(t, "jobs done", done, 100)
		return nil
	})
}

func TestHealRestartsOnlyWhatChaosBroughtDown(t *testing.T) {
	aiosim.Run(t, 100, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		a, b, c := sim.Host("a", echo), sim.Host("b", echo), sim.Host("c", echo)
		sim.Chaos(a, b, c)
		co.Sleep(5 * time.Second)
		b.Crash()
		c.Stop()
		sim.Partition(a)
		co.Sleep(5 * time.Second)
		sim.Heal()
		for range 10 {
			co.Sleep(time.Second)
			if _, err := ask(co, "a", "hello"); err != nil {
				return err
			}
		}
		for _, name := range []string{"b", "c"} {
			_, err := ask(co, name, "hello")
			wantError(t, name, err, syscall.ECONNREFUSED)
		}
		return nil
	})
}

func TestAGoroutineCanHandAHostWork(t *testing.T) {
	aiosim.Run(t, 3, func(t testing.TB, co *aio.Co, _ *aiosim.Sim) error {
		start, loop, done := time.Now(), co.Loop(), aio.NewFuture[time.Duration](co)
		time.AfterFunc(time.Second, func() {
			_ = loop.Post(func(*aio.Co) error {
				return done.SetResult(time.Since(start))
			})
		})
		took, err := done.Await(co)
		want(t, "time", took, time.Second)
		return err
	})
}
