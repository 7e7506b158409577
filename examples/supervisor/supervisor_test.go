package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiotest"
)

var (
	patient = supervisor{
		startWithin: 10 * time.Second, stopWithin: 10 * time.Second,
		pause: 2 * time.Second, maxPause: 5 * time.Second,
		restarts: 3, steady: time.Minute,
		logf: func(string, ...any) {},
	}
	errCrash = errors.New("crash")
)

// A life is what a service does in one run, between its start and its stop.
type life func(co *aio.Co, ready func()) error

func crashesAfter(d time.Duration) life {
	return func(co *aio.Co, ready func()) error { ready(); co.Sleep(d); return errCrash }
}

var (
	healthy         = crashesAfter(1000 * time.Hour)
	neverReady life = func(co *aio.Co, _ func()) error { co.Sleep(1000 * time.Hour); return nil }
)

// A diary has "+a@0" for the start of a at second 0, and "-a@9" for the end of its stop.
type diary struct {
	start   time.Time
	entries []string
}

func (d *diary) note(what string) {
	d.entries = append(d.entries, fmt.Sprintf("%s@%.0f", what, time.Since(d.start).Seconds()))
}

// service takes a second to start and one to stop. Its last life repeats.
func (d *diary) service(name string, lives ...life) service {
	return service{name, func(co *aio.Co, ready func()) error {
		live := lives[0]
		if len(lives) > 1 {
			lives = lives[1:]
		}
		d.note("+" + name)
		defer d.note("-" + name)
		return co.Finally(func() error { co.Sleep(time.Second); return live(co, ready) },
			time.Minute, func(error) error { co.Sleep(time.Second); return nil })
	}}
}

func TestWhatBecomesOfTheMiddleService(t *testing.T) {
	stopsWith := func(cleanup func(*aio.Co) error) life {
		return func(co *aio.Co, ready func()) error {
			return co.Finally(func() error { return healthy(co, ready) }, time.Hour, func(error) error { return cleanup(co) })
		}
	}
	for name, c := range map[string]struct {
		lives      []life
		diary, err string
	}{
		"it runs until the stop": {
			lives: []life{healthy},
			diary: "+a@0 +b@1 +c@2 -c@101 -b@102 -a@103"},
		"it fails to start": {
			lives: []life{func(*aio.Co, func()) error { return errCrash }},
			diary: "+a@0 +b@1 -b@3 -a@4", err: "b, after 0 restarts: crash"},
		"it is never ready": {
			lives: []life{neverReady},
			diary: "+a@0 +b@1 -b@12 -a@13", err: "b, after 0 restarts: aio: timed out"},
		"it keeps crashing": {
			lives: []life{crashesAfter(time.Second)},
			diary: "+a@0 +b@1 +c@2 -b@4 +b@6 -b@9 +b@13 -b@16 +b@21 -b@24 -c@25 -a@26", err: "b, after 3 restarts: crash"},
		"it crashes after a steady run": {
			lives: []life{crashesAfter(time.Second), crashesAfter(time.Minute), healthy},
			diary: "+a@0 +b@1 +c@2 -b@4 +b@6 -b@68 +b@70 -c@101 -b@102 -a@103"},
		"it panics, returns and hangs": {
			lives: []life{
				func(co *aio.Co, ready func()) error { ready(); co.Sleep(time.Second); panic("bug") },
				func(*aio.Co, func()) error { return nil }, neverReady, healthy},
			diary: "+a@0 +b@1 +c@2 -b@4 +b@6 -b@8 +b@12 -b@23 +b@28 -c@101 -b@102 -a@103"},
		"its stop fails": {
			lives: []life{stopsWith(func(*aio.Co) error { return errCrash })},
			diary: "+a@0 +b@1 +c@2 -c@101 -b@102 -a@103", err: "crash"},
		"its stop is slow": {
			lives: []life{stopsWith(func(co *aio.Co) error { co.Sleep(30 * time.Second); return nil })},
			diary: "+a@0 +b@1 +c@2 -c@101 -a@112 -b@132", err: "b did not stop within 10s"},
	} {
		t.Run(name, func(t *testing.T) {
			aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
				d := &diary{start: time.Now()}
				task := co.Go(func(co *aio.Co) error {
					return patient.run(co, d.service("a", healthy), d.service("b", c.lives...), d.service("c", healthy))
				})
				co.Sleep(100 * time.Second)
				if err := co.CancelAndWait(task); (err == nil) != (c.err == "") || !strings.Contains(fmt.Sprint(err), c.err) {
					t.Errorf("error = %v, want %q", err, c.err)
				}
				if got := strings.Join(d.entries, " "); got != c.diary {
					t.Errorf("got  %s\nwant %s", got, c.diary)
				}
				return nil
			})
		})
	}
}

func TestCancelledAnywhereItStopsInReverseOrder(t *testing.T) {
	aiotest.Sweep(t, func(t *testing.T, co *aio.Co) error {
		d := &diary{start: time.Now()}
		task := aiotest.Target(co, func(co *aio.Co) error {
			return patient.run(co, d.service("a", healthy), d.service("b", healthy), d.service("c", crashesAfter(time.Second), healthy))
		})
		co.Sleep(time.Minute)
		err := co.CancelAndWait(task)
		var up []byte
		for _, entry := range d.entries {
			switch name := entry[1]; {
			case entry[0] == '+' && int(name-'a') == len(up):
				up = append(up, name)
			case entry[0] == '-' && slices.Index(up, name) == len(up)-1:
				up = up[:len(up)-1]
			default:
				return fmt.Errorf("%s is out of order in %v", entry, d.entries)
			}
		}
		if len(up) > 0 {
			t.Errorf("%s never stopped", up)
		}
		if errors.Is(err, errCrash) { // the stop came while c was going down, and its crash is not lost
			return nil
		}
		return err
	})
}

func TestTheProgramStopsCleanly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if err := serve(ctx); err != nil || ctx.Err() == nil {
			t.Errorf("serve returned %v, when ctx's error was %v", err, ctx.Err())
		}
	})
}
