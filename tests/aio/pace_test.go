package aio_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

// These tests need the real clock, since on virtual time no task overruns. None
// measures time: each would only give up after a minute.

func TestBacklogStarvesNeitherOtherTasksNorABound(t *testing.T) {
	q, ch := aiosync.NewQueue[int](1), make(chan int, 1)
	for name, take := range map[string]func(*aio.Co){
		"Get":  func(co *aio.Co) { _ = q.TryPut(1); _, _ = q.Get(co) },
		"Recv": func(co *aio.Co) { offer(ch); aio.Recv(co, ch) },
		"Send": func(co *aio.Co) { drain(ch); aio.Send(co, ch, 1) },
		"Pace": (*aio.Co).Pace,
	} {
		e := tryIn(t.Context(), func(co *aio.Co) error {
			other := co.Go(func(*aio.Co) error { return nil })
			defer func() { want(t, name+": the other task has run", other.Done(), true) }()
			return co.Cleanup(ms, func() error {
				for start := time.Now(); time.Since(start) < time.Minute; {
					take(co)
				}
				return nil
			})
		})
		want(t, name, e.err, aio.ErrTimeout)
	}
}

func offer(ch chan int) {
	select {
	case ch <- 1:
	default:
	}
}

func drain(ch chan int) {
	select {
	case <-ch:
	default:
	}
}

func TestNothingOverrunsOrStallsOnVirtualTime(t *testing.T) {
	run(t, func(co *aio.Co) error {
		other := co.Go(sleeps(0, nil))
		time.Sleep(time.Minute) //aiovet:ignore a blocked loop is what is tested
		co.Pace()
		other.Cancel()
		co.Yield()
		want(t, "the other task", other.State(), aio.Cancelled)
		return nil
	})
}

// A lineWriter hands each line of a log to a channel.
type lineWriter chan string

func (w lineWriter) Write(p []byte) (int, error) { w <- string(p); return len(p), nil }

func TestStallIsReportedWhileItLasts(t *testing.T) {
	for who, stall := range map[string]func(co *aio.Co, block func()){
		"task=sleeper": func(co *aio.Co, block func()) {
			co.Go(func(*aio.Co) error { block(); return nil }).Named("sleeper")
		},
		"a callback": func(co *aio.Co, block func()) { co.After(0, block) },
	} {
		t.Run(who, func(t *testing.T) {
			t.Parallel()
			lines := make(lineWriter, 10)
			want(t, "Run", aio.Run(t.Context(), func(co *aio.Co) error {
				co.Sleep(20 * ms) // so that the loop has been idle
				stall(co, func() {
					select {
					case line := <-lines:
						wantText(t, line, "report=stall", who)
					case <-time.After(time.Minute):
						t.Error("no report came")
					}
				})
				return nap(co, 0)()
			}, aio.WithLogger(slog.New(slog.NewTextHandler(lines, nil)))), nil)
			want(t, "further reports", len(lines), 0)
		})
	}
}

func TestWaitingOnAChannelIsNoStall(t *testing.T) {
	t.Parallel()
	e := tryIn(t.Context(), func(co *aio.Co) error {
		aio.Recv(co, time.After(1200*ms))
		return nil
	})
	want(t, "logs", e.logs, "")
}

func TestBacklogGivesWayAtOnceWhileACancellationTravels(t *testing.T) {
	want(t, "Run", tryIn(t.Context(), func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error {
			var items int
			g.Background(func(co *aio.Co) error {
				for ; ; items++ {
					co.Pace()
				}
			})
			victim := g.Go(func(co *aio.Co) error { return group(co, func(co *aio.Co) error { return group(co, hang) }) })
			for range 4 {
				co.Yield()
			}
			before := items
			err := co.CancelAndWait(victim)
			want(t, "few items went by", items-before < 20, true)
			return err
		})
	}).err, nil)
}
