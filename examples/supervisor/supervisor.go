package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/aio-go/aio"
)

// A service runs until it is cancelled. It calls ready once others may rely on it.
type service struct {
	name string
	run  func(co *aio.Co, ready func()) error
}

type supervisor struct {
	startWithin, stopWithin time.Duration // for each service
	pause, maxPause         time.Duration // before a restart; it doubles, up to maxPause
	restarts                int           // of one service, before the supervisor gives up
	steady                  time.Duration // being ready for this long resets a service's restarts and pause
	logf                    func(format string, args ...any)
}

// run starts each service when the one before it is ready, and restarts those that end.
// If one fails before it has ever been ready, or has had its restarts, run stops the rest
// in reverse order and returns that failure.
//
// If cancelled, run stops the services in reverse order. One that takes longer than
// stopWithin no longer holds up the next, and is named in the error.
func (s supervisor) run(co *aio.Co, services ...service) error {
	return co.Group(func(g *aio.Group) error {
		g.KeepGoing() // or a failure would cancel the others all at once
		return co.Defers(s.stopWithin+time.Second, func(stops *aio.Defers) error {
			var tasks []aio.Handle
			for _, sv := range services {
				started := aio.NewFuture[struct{}](co)
				task := g.Go(func(co *aio.Co) error { return s.keep(co, sv, started) }).Named(sv.name)
				stops.Add(func(co *aio.Co, _ error) error { return s.stop(co, task) })
				tasks = append(tasks, task)
				if aio.Wait(co, aio.FirstDone, append(tasks, started)...); !started.Done() {
					break
				}
			}
			aio.Wait(co, aio.FirstDone, tasks...)
			return nil // the group has the failure
		})
	})
}

func (s supervisor) stop(co *aio.Co, task *aio.Task[struct{}]) error {
	task.Cancel()
	if co.Timeout(s.stopWithin, func() error { aio.Wait(co, aio.AllDone, task); return nil }) != nil {
		return fmt.Errorf("%s did not stop within %v", task.Name(), s.stopWithin)
	}
	return nil
}

// keep runs sv again each time that it ends.
func (s supervisor) keep(co *aio.Co, sv service, started *aio.Future[struct{}]) error {
	var readyAt time.Time
	for restarts, pause := 0, s.pause; ; restarts, pause = restarts+1, min(2*pause, s.maxPause) {
		began := time.Now()
		err := s.once(co, sv, func() {
			_ = started.SetResult(struct{}{}) // only the first counts
			readyAt = time.Now()
		})
		if !readyAt.Before(began) && time.Since(readyAt) >= s.steady {
			restarts, pause = 0, s.pause
		}
		if err = co.Rethrow(err); !started.Done() || restarts == s.restarts {
			return fmt.Errorf("%s, after %d restarts: %w", sv.name, restarts, cmp.Or(err, errReturned))
		}
		s.logf("%s: %v; restarting in %v", sv.name, cmp.Or(err, errReturned), pause)
		co.Sleep(pause)
	}
}

var errReturned = errors.New("it returned")

// once runs sv, gives it startWithin to be ready, and returns a panic as an error.
func (s supervisor) once(co *aio.Co, sv service, ready func()) error {
	return co.TimeoutAt(time.Now().Add(s.startWithin), func(d *aio.Deadline) error {
		return co.Recover(func() error {
			return sv.run(co, func() {
				if d.Move(time.Time{}) {
					ready()
				}
			})
		})
	})
}
