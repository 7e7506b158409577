package cancel

import (
	"context"
	"errors"
	"time"

	"github.com/aio-go/aio"
)

func work(co *aio.Co) error { co.Yield(); return nil }

func fetch(co *aio.Co) (int, error) { return 0, work(co) }

func atTheEnd(co *aio.Co) {
	t := co.Go(work).Named("worker")
	co.Yield()
	t.Cancel() // want `^Cancel only asks, and nothing waits for t .* use Co.CancelAndWait`
}

func deferred(co *aio.Co) error {
	heartbeat, monitor := co.Go(work), co.Go(work)
	defer heartbeat.Cancel()                                   // want `nothing waits for heartbeat`
	defer func() { monitor.CancelCause(errors.New("over")) }() // want `nothing waits for monitor`
	return work(co)
}

func onOnePath(co *aio.Co) (int, error) {
	t := aio.Spawn(co, fetch)
	if _, err := aio.WaitFor(co, time.Second, aio.Shield(t)); err != nil {
		t.Cancel() // want `nothing waits for t`
		return 0, err
	}
	return t.Await(co)
}

func theLosers(co *aio.Co) {
	tasks := make([]*aio.Task[int], 0, 2)
	for range 2 {
		tasks = append(tasks, aio.Spawn(co, fetch))
	}
	_, pending := aio.Wait(co, aio.FirstDone, tasks...)
	for _, t := range pending {
		t.Cancel() // want `nothing waits for t`
	}
}

// The rest is correct.

func waits(co *aio.Co) {
	a, b, c := co.Go(work), co.Go(work), co.Go(work)
	defer c.Cancel()
	a.Cancel()
	b.Cancel()
	aio.Wait(co, aio.AllDone, a, b)
	c.Await(co)
}

func waitsInADefer(co *aio.Co) {
	t := co.Go(work)
	defer func() {
		t.Cancel()
		_ = co.Cleanup(time.Second, func() error { _, err := t.Await(co); return err })
	}()
	co.Yield()
}

func theGroupWaits(co *aio.Co) error {
	return co.Group(func(g *aio.Group) error {
		a, b := g.Go(work), aio.Spawn(g, fetch)
		a.Cancel()
		b.Cancel()
		g.Cancel()
		return nil
	})
}

func runWaits(ctx context.Context) error {
	return aio.Run(ctx, func(co *aio.Co) error {
		t := co.Go(work)
		defer t.Cancel()
		return work(co)
	})
}

type service struct{ task *aio.Task[struct{}] }

func (s *service) othersCanWait(co *aio.Co, given *aio.Task[int]) *aio.Task[struct{}] {
	stored, returned, timed := co.Go(work), co.Go(work), co.Go(work)
	s.task = stored
	co.After(time.Second, func() { timed.Cancel() })
	stored.Cancel()
	returned.Cancel()
	given.Cancel()
	s.task.Cancel()
	aio.NewFuture[int](co).Cancel()
	return returned
}

func alreadyEnded(co *aio.Co) bool {
	t := co.Go(work)
	t.Await(co)
	return t.Cancel()
}

func declaredMain(co *aio.Co) error {
	t := co.Go(work)
	co.Yield()
	t.Cancel()
	return nil
}

func start(main func(*aio.Co) error) error { return aio.Run(context.Background(), main) }

func throughAHelper() error { return start(declaredMain) }
