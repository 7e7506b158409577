package aiotest_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiotest"
)

// A pool counts what is open. Goroutines may use it too.
type pool struct{ open atomic.Int32 }

func (p *pool) acquire() *pool { p.open.Add(1); return p }
func (p *pool) release()       { p.open.Add(-1) }

// use holds a resource for d, and takes a while to give it back.
func (p *pool) use(co *aio.Co, d time.Duration) error {
	p.acquire()
	return co.Finally(func() error { co.Sleep(d); return nil }, time.Minute, func(error) error {
		co.Sleep(time.Millisecond)
		p.release()
		return nil
	})
}

func (p *pool) user(d time.Duration) func(*aio.Co) error {
	return func(co *aio.Co) error { return p.use(co, d) }
}

func ignore(err, expected error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}

var errExpected = errors.New("expected")

var poolUsers = map[string]func(*aio.Co, *pool) error{
	"Finally": func(co *aio.Co, p *pool) error {
		return co.Finally(func() error { return p.use(co, time.Second) }, time.Minute, func(error) error { return p.use(co, time.Second) })
	},
	"Cleanup that runs out": func(co *aio.Co, p *pool) error {
		return ignore(co.Cleanup(time.Second, func() error {
			defer p.acquire().release()
			return waitForever(co)
		}), aio.ErrTimeout)
	},
	"Timeout": func(co *aio.Co, p *pool) error {
		return ignore(co.Timeout(time.Second, func() error { return p.use(co, time.Hour) }), aio.ErrTimeout)
	},
	"Timeout on the same turn": func(co *aio.Co, p *pool) error {
		return ignore(co.Timeout(time.Second, func() error { return p.use(co, time.Second) }), aio.ErrTimeout)
	},
	"Catch": func(co *aio.Co, p *pool) error {
		return co.Catch(func() error { return p.use(co, time.Second) }, func(error) error { return p.use(co, time.Second) })
	},
	"Recover": func(co *aio.Co, p *pool) error {
		return ignore(co.Recover(func() error {
			return co.Finally(func() error { panic(errExpected) }, time.Minute, func(error) error { return p.use(co, time.Second) })
		}), errExpected)
	},
	"Group": func(co *aio.Co, p *pool) error {
		return co.Group(func(g *aio.Group) error {
			g.Go(nested(1, p.user(time.Second)))
			g.Background(p.user(time.Hour))
			return p.use(co, time.Second)
		})
	},
	"Group that fails": func(co *aio.Co, p *pool) error {
		return ignore(co.Group(func(g *aio.Group) error {
			g.Go(p.user(time.Hour))
			g.Go(func(co *aio.Co) error { co.Sleep(time.Second); return errExpected })
			return p.use(co, time.Hour)
		}), errExpected)
	},
	"Group.Cancel": func(co *aio.Co, p *pool) error {
		return co.Group(func(g *aio.Group) error {
			g.Go(p.user(time.Hour))
			g.Go(func(co *aio.Co) error { co.Sleep(time.Second); g.Cancel(); return nil })
			return p.use(co, time.Hour)
		})
	},
	"Group.Start": func(co *aio.Co, p *pool) error {
		return co.Group(func(g *aio.Group) error {
			_, err := g.Start(co, func(co *aio.Co, ready func()) error {
				co.Sleep(time.Second)
				ready()
				return p.use(co, time.Second)
			})
			return err
		})
	},
	"Map": func(co *aio.Co, p *pool) error {
		items := []int{3, 1, 2}
		got, err := aio.Map(co, 2, items, func(co *aio.Co, n int) (int, error) { return n, p.use(co, time.Duration(n)*time.Second) })
		if err == nil && !slices.Equal(got, items) {
			return errors.New("Map returned with results missing")
		}
		return err
	},
	"Gather": func(co *aio.Co, p *pool) error {
		one := func(co *aio.Co) (int, error) { return 1, p.use(co, time.Second) }
		got, err := aio.Gather(co, one, one)
		if err == nil && !slices.Equal(got, []int{1, 1}) {
			return errors.New("Gather returned with results missing")
		}
		return err
	},
	"First": func(co *aio.Co, p *pool) error {
		dial := func(co *aio.Co) (*pool, error) {
			err := co.Cleanup(time.Minute, func() error { co.Sleep(time.Second); return nil })
			return p.acquire(), err
		}
		fail := func(co *aio.Co) (*pool, error) { co.Yield(); return nil, errExpected }
		winner, err := aio.First(co, (*pool).release, fail, dial, dial)
		if err == nil {
			winner.release()
		}
		return err
	},
	"Await": func(co *aio.Co, p *pool) error {
		_, err := co.Go(p.user(time.Second)).Await(co)
		return err
	},
	"WaitFor": func(co *aio.Co, p *pool) error {
		_, err := aio.WaitFor(co, time.Second, co.Go(p.user(time.Hour)))
		return ignore(err, aio.ErrTimeout)
	},
	"CancelAndWait": func(co *aio.Co, p *pool) error {
		task := co.Go(p.user(time.Hour))
		_ = co.Cleanup(time.Minute, func() error { co.Sleep(time.Second); return nil })
		return co.Cleanup(time.Minute, func() error { return co.CancelAndWait(task) })
	},
	"Every": func(co *aio.Co, p *pool) error {
		for range co.Every(time.Second) {
			return p.use(co, time.Second)
		}
		return nil
	},
	"Call that heeds its ctx": func(co *aio.Co, p *pool) error {
		_, err := aio.Call(co, func(ctx context.Context) (int, error) {
			defer p.acquire().release()
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
			}
			return 0, ctx.Err()
		})
		return err
	},
	"Call that succeeds anyway": func(co *aio.Co, p *pool) error {
		got, err := aio.Call(co, func(context.Context) (*pool, error) { time.Sleep(time.Second); return p.acquire(), nil })
		defer got.release()
		co.Sleep(time.Second)
		return err
	},
}

// Whenever it is cancelled, each of these gives back what it took before it ends,
// and does not lose the cancellation.
func TestScopesLeaveNothingOpen(t *testing.T) {
	for name, body := range poolUsers {
		t.Run(name, func(t *testing.T) {
			torture(t, func(t *testing.T, co *aio.Co) error {
				var p pool
				err := finish(co, aiotest.Target(co, func(co *aio.Co) error {
					err := body(co, &p)
					standing := co.Cancelling()
					co.Yield()
					if standing > 0 {
						t.Errorf("the task ran on with %d requests standing", standing)
					}
					return err
				}))
				if n := p.open.Load(); n != 0 {
					t.Errorf("%d resources are open", n)
				}
				return ignore(err, errExpected) // which an unwinding may have carried out
			})
		})
	}
}

func TestCleanupFailureAlwaysComesOut(t *testing.T) {
	torture(t, func(t *testing.T, co *aio.Co) error {
		failed := false
		_, err := aiotest.Target(co, nested(2, func(co *aio.Co) error {
			return co.Timeout(time.Second, func() error {
				return co.Finally(func() error { return waitForever(co) }, time.Minute, func(error) error {
					co.Sleep(time.Second)
					failed = true
					return errExpected
				})
			})
		})).Await(co)
		if errors.Is(err, errExpected) != failed {
			t.Errorf("the cleanup failed: %v; the task returned %v", failed, err)
		}
		return nil
	})
}

func TestShieldedWorkAlwaysFinishes(t *testing.T) {
	torture(t, func(_ *testing.T, co *aio.Co) error {
		var work *aio.Task[struct{}]
		err := finish(co, aiotest.Target(co, func(co *aio.Co) error {
			work = co.Go(new(pool).user(time.Second))
			_, err := aio.Shield(work).Await(co)
			return err
		}))
		if work != nil && err == nil {
			_, err = work.Await(co)
		}
		return err
	})
}

func TestCallOrAbandonGivesEachResultOneOwner(t *testing.T) {
	torture(t, func(t *testing.T, co *aio.Co) error {
		var p pool
		err := finish(co, aiotest.Target(co, func(co *aio.Co) error {
			got, err := aio.CallOrAbandon(co,
				func(context.Context) (*pool, error) { time.Sleep(time.Second); return p.acquire(), nil },
				func(late *pool, _ error) { late.release() })
			got.release()
			return err
		}))
		co.Sleep(time.Minute)
		if n := p.open.Load(); n != 0 {
			t.Errorf("%d resources are open", n)
		}
		return err
	})
}

func TestChannelsNeitherLoseNorRepeat(t *testing.T) {
	torture(t, func(t *testing.T, co *aio.Co) error {
		ch := make(chan int)
		var sent, got []int
		receivers := targets(co, 2, func(co *aio.Co, _ int) error {
			for v, ok := aio.Recv(co, ch); ok; v, ok = aio.Recv(co, ch) {
				got = append(got, v)
				co.Sleep(3 * time.Second)
			}
			return nil
		})
		err := finish(co, aiotest.Target(co, func(co *aio.Co) error {
			for v := range 4 {
				co.Sleep(700 * time.Millisecond)
				aio.Send(co, ch, v)
				sent = append(sent, v)
			}
			return nil
		}))
		close(ch)
		err = errors.Join(err, receivers.finish(co))
		sameItems(t, got, sent)
		return err
	})
}

func TestAsCompletedCancelsNothing(t *testing.T) {
	torture(t, func(t *testing.T, co *aio.Co) error {
		var p pool
		work := tasks{co.Go(p.user(2 * time.Second)), co.Go(p.user(time.Second)), co.Go(p.user(time.Second))}
		err := finish(co, aiotest.Target(co, func(co *aio.Co) error {
			for task := range aio.AsCompleted(co, work...) {
				if !task.Done() {
					t.Error("a pending task was yielded")
				}
			}
			return nil
		}))
		for _, task := range work {
			_, failure := task.Await(co)
			err = errors.Join(err, failure)
		}
		return err
	})
}
