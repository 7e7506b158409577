package aio_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

func TestMisuseNamesTheCallTheTaskAndTheFix(t *testing.T) {
	var foreign *aio.Future[int]
	var stale *aio.Co
	run(t, func(co *aio.Co) error {
		foreign, stale = aio.NewFuture[int](co), co
		return nil
	})
	inChild := func(fn func(parent *aio.Co)) func(*aio.Co) {
		return func(co *aio.Co) {
			_, _ = co.Go(func(*aio.Co) error { fn(co); return nil }).Named("fetch").Await(co) //aiovet:ignore misuse under test
		}
	}
	for message, misuse := range map[string]func(*aio.Co){
		`aio: Sleep was called in task "fetch" with the Co of task "main"; use the Co that was passed to this task's function`: inChild(func(co *aio.Co) { co.Sleep(sec) }),

		`Queue.Put was called in task "fetch" with`: inChild(func(co *aio.Co) { _ = aiosync.NewQueue[int](1).Put(co, 1) }),
		`Timeout was called in task "fetch" with`:   inChild(func(co *aio.Co) { _ = co.Timeout(sec, nap(co, 0)) }),
		`Go was called in task "fetch" with`:        inChild(func(co *aio.Co) { co.Go(hang) }),
		`Yield was called outside any task with the Co of task "main"; a callback`: func(co *aio.Co) {
			co.Go(sleeps(0, nil)).OnDone(co.Yield) //aiovet:ignore misuse under test
		},
		`Go was called outside any task with the Co of task "main"`:  func(*aio.Co) { stale.Go(hang) },
		`Group.Go was called on a zero Group`:                        func(*aio.Co) { new(aio.Group).Go(hang) },
		`Group.SetLimit was called on a zero Group`:                  func(*aio.Co) { new(aio.Group).SetLimit(1) },
		`Deadline.Move was called on a zero Deadline`:                func(*aio.Co) { new(aio.Deadline).Move(time.Time{}) },
		`Future.Await was called on a zero Future`:                   func(co *aio.Co) { _, _ = new(aio.Future[int]).Await(co) },
		`Uncancel was called in task "main" outside a Catch handler`: func(co *aio.Co) { co.Uncancel() },
		`Future.Await was called in task "main" on a future or task of another loop`: func(co *aio.Co) {
			_, _ = foreign.Await(co)
		},
		`Group.Go was called in task "main" on a group that has ended`: func(co *aio.Co) {
			var leaked *aio.Group
			_ = co.Group(func(g *aio.Group) error { leaked = g; return nil })
			leaked.Go(hang)
		},
	} {
		wantText(t, try(t, func(co *aio.Co) error { misuse(co); return hang(co) }).panic, message)
	}
}

func TestDebugModeCatchesUseFromAnotherGoroutine(t *testing.T) {
	run(t, func(co *aio.Co) error {
		f, task := aio.NewFuture[int](co), co.Go(hang)
		var event aiosync.Event
		co.Go(func(co *aio.Co) error { event.Wait(co); return nil })
		co.Yield()
		for name, use := range map[string]func(){
			"Future.SetResult": func() { _ = f.SetResult(1) },
			"Task.Result":      func() { _, _ = task.Result() },
			"Task.Cancel":      func() { task.Cancel() },
			"Event.Set":        event.Set,
			"Go":               func() { co.Go(hang) },
		} {
			wantText(t, co.Recover(func() error {
				return co.Call(func(context.Context) error { use(); return nil })
			}), name+" was called on a goroutine that is not the loop's")
		}
		return nil
	}, aio.WithDebug())
}

func TestDebugModeCatchesUseFromATaskOfAnotherLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		other := aio.Start(t.Context(), aio.WithDebug())
		defer other.Stop() //nolint:errcheck // nothing ran on it that could fail
		f, _ := aio.Do(t.Context(), other, func(co *aio.Co) (*aio.Future[int], error) { return aio.NewFuture[int](co), nil })
		synctest.Wait()
		e := tryIn(t.Context(), func(*aio.Co) error { return f.SetResult(1) }, aio.WithDebug())
		wantText(t, e.panic, "Future.SetResult was called on a goroutine that is not the loop's")
	})
}

func TestWaitRefusesAHandleOfAnotherLoop(t *testing.T) {
	var foreign *aio.Future[int]
	run(t, func(co *aio.Co) error { foreign = aio.NewFuture[int](co); return nil })
	e := try(t, func(co *aio.Co) error { aio.Wait(co, aio.AllDone, foreign); return nil })
	wantText(t, e.panic, `Wait was called in task "main" on a future or task of another loop`)
}

func TestDebugModeCatchesUseFromANestedLoop(t *testing.T) {
	run(t, func(co *aio.Co) error {
		f := aio.NewFuture[int](co)
		e := tryIn(context.Background(), func(*aio.Co) error { return f.SetResult(1) }, aio.WithDebug()) //aiovet:ignore misuse under test
		wantText(t, e.panic, "not the loop's")
		return nil
	}, aio.WithDebug())
}
