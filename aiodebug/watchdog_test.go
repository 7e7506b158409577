package aiodebug_test

import (
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiodebug"
)

// watched returns what a watchdog of 100 ms logs about main, on virtual time.
func watched(t *testing.T, main func(*aio.Co)) string {
	var log strings.Builder
	synctest.Test(t, func(t *testing.T) {
		err := aio.Run(t.Context(), func(co *aio.Co) error { main(co); return nil },
			aiodebug.Watchdog(100*time.Millisecond), aio.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		if err != nil {
			t.Error(err)
		}
	})
	return log.String()
}

func blockFor(d time.Duration) { time.Sleep(d) }

func TestWatchdogReportsEachStallOnceAndOnTime(t *testing.T) {
	log := watched(t, func(co *aio.Co) {
		for _, pause := range []time.Duration{30 * time.Millisecond, 0, time.Hour} {
			co.Sleep(pause)
			//aiovet:ignore this test needs a stalled loop
			blockFor(time.Second)
			//aiovet:ignore this test needs a stalled loop
			_ = co.Cleanup(time.Minute, func() error { blockFor(time.Second); return nil })
		}
	})
	if n := strings.Count(log, "\n"); n != 3 {
		t.Errorf("%d reports of 3 stalls:\n%s", n, log)
	}
	for line := range strings.Lines(log) {
		contains(t, line, "level=WARN", "task=main", "for=100ms", "aiodebug_test.blockFor", "watchdog_test.go:")
	}
}

func TestWatchdogReportsACallback(t *testing.T) {
	contains(t, watched(t, func(co *aio.Co) {
		//aiovet:ignore this test needs a stalled loop
		co.After(0, func() { blockFor(time.Second) })
		co.Sleep(time.Minute)
	}), "a callback is stalling", "aiodebug_test.blockFor")
}

func TestWatchdogLeavesBusyAndIdleLoopsAlone(t *testing.T) {
	log := watched(t, func(co *aio.Co) {
		for range 50 {
			//aiovet:ignore this test needs a stalled loop
			blockFor(99 * time.Millisecond)
			co.Yield()
		}
		co.Sleep(50 * 365 * 24 * time.Hour) // which a watchdog that ticked would never get through
	})
	if log != "" {
		t.Errorf("reported: %s", log)
	}
}

// A tripwire is a log that raises a flag when it has been written.
type tripwire struct {
	strings.Builder
	tripped atomic.Bool
}

func (w *tripwire) Write(p []byte) (int, error) {
	defer w.tripped.Store(true)
	return w.Builder.Write(p)
}

func spin(until *atomic.Bool) {
	for !until.Load() {
		continue
	}
}

func TestWatchdogSeesATaskThatSpins(t *testing.T) {
	var log tripwire
	err := aio.Run(t.Context(), func(*aio.Co) error { spin(&log.tripped); return nil },
		aiodebug.Watchdog(100*time.Millisecond), aio.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	if err != nil {
		t.Fatal(err)
	}
	contains(t, log.String(), "task=main", "TestWatchdogSeesATaskThatSpins")
}

func TestWatchdogReplacesTheLoopsOwnReport(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	err := aio.Run(t.Context(), func(*aio.Co) error {
		blockFor(1200 * time.Millisecond) //aiovet:ignore this test needs a stalled loop
		return nil
	}, aiodebug.Watchdog(time.Hour), aio.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	if err != nil || log.Len() > 0 {
		t.Errorf("Run returned %v, and logged %q", err, &log)
	}
}

func TestLimitsMustBePositive(t *testing.T) {
	for want, call := range map[string]func(){
		"limit of 0s":    func() { aiodebug.Watchdog(0) },
		"capacity of -1": func() { aiodebug.NewTimeline(-1) },
		"zero Timeline":  func() { new(aiodebug.Timeline).Option() },
	} {
		func() {
			defer func() {
				message, _ := recover().(string)
				contains(t, message, want)
			}()
			call()
		}()
	}
}
