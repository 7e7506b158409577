package aioflow_test

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioflow"
	"github.com/aio-go/aio/aiotest"
)

func TestEmitReturnsWhenTheConsumerAsksForTheNext(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		s := &source{values: upTo(3)}
		err := s.flow().Each(co, func(v int) error {
			co.Sleep(time.Second)
			want(t, "emits that have returned", s.accepted, v-1)
			return nil
		})
		want(t, "emits that have returned", s.accepted, 3)
		return err
	})
}

func TestTheProducersFailureComesLastAndEachUseRunsItAnew(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		f := (&source{values: upTo(2), err: errSource, cleanupErr: errCleanup}).flow()
		for range 2 {
			got, err := collect(co, f)
			wantItems(t, got, 1, 2)
			wantErrors(t, err, errSource, errCleanup)
		}
		return nil
	})
}

func TestEachReturnsTheFailuresOfBothSides(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		s := &source{values: upTo(3), cleanupErr: errCleanup}
		wantErrors(t, s.flow().Each(co, func(int) error { return errEnough }), errEnough, errCleanup)
		want(t, "open", s.open, false)
		return nil
	})
}

// exits are the ways to leave a loop. Each is given a second.
var exits = map[string]func(*aio.Co, aioflow.Flow[int]) error{
	"break": func(co *aio.Co, f aioflow.Flow[int]) error {
		for _, err := range f.All(co) {
			if err != nil {
				return err
			}
			break
		}
		return errEnough
	},
	"return":  loopThat(func(*aio.Co) error { return errEnough }),
	"panic":   loopThat(func(*aio.Co) error { panic(errEnough) }),
	"timeout": loopThat(func(co *aio.Co) error { co.Sleep(time.Hour); return nil }),
}

func loopThat(body func(*aio.Co) error) func(*aio.Co, aioflow.Flow[int]) error {
	return func(co *aio.Co, f aioflow.Flow[int]) error {
		for _, err := range f.All(co) {
			if err == nil {
				err = body(co)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// shapes are flows that pass a source's values on.
var shapes = map[string]func(aioflow.Flow[int]) aioflow.Flow[int]{
	"plain": func(f aioflow.Flow[int]) aioflow.Flow[int] { return f },
	"Merge": func(f aioflow.Flow[int]) aioflow.Flow[int] { return aioflow.Merge(f) },
	"Map": func(f aioflow.Flow[int]) aioflow.Flow[int] {
		return aioflow.Map(f, 2, func(co *aio.Co, v int) (int, error) { co.Sleep(time.Millisecond); return v, nil })
	},
	"Batch": func(f aioflow.Flow[int]) aioflow.Flow[int] {
		return func(co *aio.Co, emit func(*aio.Co, int)) error {
			return aioflow.Batch(f, 2, time.Millisecond).Each(co, func(batch []int) error {
				for _, v := range batch {
					emit(co, v)
				}
				return nil
			})
		}
	},
}

func TestLeavingTheLoopJoinsTheProducerAndKeepsItsFailure(t *testing.T) {
	for shapeName, shape := range shapes {
		for exitName, exit := range exits {
			for _, cleanupErr := range []error{nil, errCleanup} {
				t.Run(fmt.Sprint(shapeName, ",", exitName, ",", cleanupErr), func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) {
						var err error
						unread := aio.Run(t.Context(), func(co *aio.Co) error {
							s := &source{values: upTo(9), cleanupErr: cleanupErr}
							err = co.Timeout(time.Second, func() error {
								return co.Recover(func() error { return exit(co, shape(s.flow())) })
							})
							want(t, "open", s.open, false)
							return nil
						}, aio.WithLogger(slog.New(slog.DiscardHandler)))

						want(t, "timed out", errors.Is(err, aio.ErrTimeout), exitName == "timeout")
						want(t, "has the loop's own error", errors.Is(err, errEnough), exitName != "timeout")
						if exitName == "panic" || exitName == "timeout" {
							want(t, "has the cleanup's error", errors.Is(err, errCleanup), cleanupErr != nil)
							want(t, "Run's error", unread, nil)
						} else {
							wantErrors(t, unread, cleanupErr)
						}
					})
				})
			}
		}
	}
}

func TestAScopeOfTheProducerLeavesTheLoopsBodyAlone(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		var f aioflow.Flow[int] = func(co *aio.Co, emit func(*aio.Co, int)) error {
			try := func(v int) error { return co.Timeout(time.Second, func() error { emit(co, v); return nil }) }
			wantErrors(t, try(1), aio.ErrTimeout) // while the consumer has it
			wantErrors(t, try(2), aio.ErrTimeout) // before the consumer has asked
			emit(co, 3)
			return try(4)
		}
		var done []int
		err := f.Each(co, func(v int) error { co.Sleep(time.Minute); done = append(done, v); return nil })
		wantItems(t, done, 1, 3, 4)
		wantErrors(t, err, aio.ErrTimeout)
		return nil
	})
}

func TestAValueIsTakenBackOnTheTurnOfTheCancellation(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		got, err := collect(co, func(co *aio.Co, emit func(*aio.Co, int)) error {
			return co.Group(func(g *aio.Group) error { g.Cancel(); emit(co, 1); return nil })
		})
		wantItems(t, got)
		return err
	})
}

func TestTheProducersPanicIsRaisedInTheConsumer(t *testing.T) {
	for _, shape := range shapes {
		aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
			f := shape(func(co *aio.Co, emit func(*aio.Co, int)) error {
				_ = co.Timeout(time.Second, func() error { emit(co, 1); co.Sleep(time.Hour); return nil })
				panic(errSource)
			})
			err := co.Recover(func() error { return exits["timeout"](co, f) })
			wantErrors(t, err, errSource)
			_, panicked := errors.AsType[*aio.PanicError](err)
			want(t, "panicked", panicked, true)
			return nil
		})
	}
}

func TestTheBoundOfACleanupReachesTheProducer(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		start := time.Now()
		err := co.Cleanup(time.Second, func() error {
			return exits["break"](co, func(co *aio.Co, emit func(*aio.Co, int)) error {
				return co.Cleanup(time.Hour, func() error { emit(co, 1); return nil })
			})
		})
		wantErrors(t, err, aio.ErrTimeout)
		want(t, "time", time.Since(start), time.Second)
		return nil
	})
}

func TestMisuseIsNamed(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		var kept func(*aio.Co, int)
		f := aioflow.Flow[int](func(_ *aio.Co, emit func(*aio.Co, int)) error { kept = emit; return nil })
		_, err := collect(co, f)
		for text, misuse := range map[string]func(){
			"after its producer had returned": func() { kept(co, 1) },
			"Batch was called with size 0":    func() { aioflow.Batch(f, 0, time.Second) },
			"Map was called with limit 0":     func() { aioflow.Map[int, int](f, 0, nil) },
		} {
			if got := fmt.Sprint(co.Recover(func() error { misuse(); return nil })); !strings.Contains(got, text) {
				t.Errorf("got %s, want a panic with %q", got, text)
			}
		}
		return err
	})
}

func TestSweep(t *testing.T) {
	for name, shape := range shapes {
		for _, cleanupErr := range []error{nil, errCleanup} {
			scenario := func(t *testing.T, co *aio.Co) error {
				s := &source{values: upTo(3), cleanupErr: cleanupErr}
				var got []int
				var ended bool
				task := aiotest.Target(co, func(co *aio.Co) error {
					defer func() { want(t, "open after the loop", s.open, false) }()
					for v, err := range shape(s.flow()).All(co) {
						if err != nil {
							ended = true
							return err
						}
						got = append(got, v)
						co.Sleep(time.Second)
					}
					ended = true
					return nil
				})
				aio.Wait(co, aio.AllDone, task)
				wantItems(t, got, upTo(len(got))...)
				want(t, "the loop ended by itself", ended, !task.Cancelled())
				if ended {
					want(t, "values", len(got), 3)
				}
				err := co.CancelAndWait(task)
				if s.offered > 0 {
					wantErrors(t, err, cleanupErr)
					return nil
				}
				return err
			}
			t.Run(fmt.Sprint(name, ",", cleanupErr), func(t *testing.T) {
				aiotest.Sweep(t, scenario)
				aiotest.Shuffle(t, 10, scenario)
			})
		}
	}
}
