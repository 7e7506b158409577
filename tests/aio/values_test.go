package aio_test

import (
	"context"
	"regexp"
	"runtime/pprof"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
)

type valueKey string

func withValue(co *aio.Co, v string, body func() error) error {
	return co.WithValues(context.WithValue(co.Values(), valueKey("id"), v), body)
}

func valueOf(co *aio.Co) (any, error) { return co.Values().Value(valueKey("id")), nil }

func TestValuesComeFromTheStartingTask(t *testing.T) {
	run(t, func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error {
			var tasks []*aio.Task[any]
			_ = withValue(co, "parent", func() error {
				tasks = append(tasks, aio.Spawn(co, valueOf), aio.Spawn(g, valueOf))
				g.Go(func(co *aio.Co) error {
					return withValue(co, "sibling", func() error {
						tasks = append(tasks, aio.Spawn(g, valueOf))
						return nap(co, sec)()
					})
				})
				return nil
			})
			tasks = append(tasks, aio.Spawn(g, valueOf))
			co.Sleep(ms)
			var got []any
			for _, task := range tasks {
				v, _ := task.Await(co)
				got = append(got, v)
			}
			wantItems(t, "values", got, "parent", "parent", nil, "sibling")
			return nil
		})
	})
}

func TestWithValuesIsUndoneHoweverItsBodyEnds(t *testing.T) {
	run(t, func(co *aio.Co) error {
		return withValue(co, "outer", func() error {
			for text, body := range map[string]func() error{
				errA.Error(): func() error { return errA },
				"timed out":  func() error { return hang(co) },
				"boom":       func() error { panic("boom") },
			} {
				wantText(t, co.Recover(func() error {
					return co.Timeout(sec, func() error { return withValue(co, "inner", body) })
				}), text)
				v, _ := valueOf(co)
				want(t, "value", v, "outer")
			}
			return nil
		})
	})
}

func TestValuesNeverEnd(t *testing.T) {
	run(t, func(co *aio.Co) error {
		ctx, cancel := context.WithTimeout(co.Values(), 0)
		defer cancel()
		return co.WithValues(ctx, func() error {
			_, err := aio.Call(co, func(ctx context.Context) (int, error) {
				_, bounded := ctx.Deadline()
				want(t, "has a deadline", bounded, false)
				return 0, context.Cause(ctx)
			})
			want(t, "Done", co.Values().Done(), nil)
			return err
		})
	})
}

func TestValuesFlowThroughDoAndOutThroughCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := context.WithValue(t.Context(), valueKey("id"), "loop")
		l := aio.Start(context.WithValue(ctx, valueKey("service"), "shop"))
		got, _ := aio.Do(context.WithValue(t.Context(), valueKey("id"), "request"), l, func(co *aio.Co) ([]any, error) {
			return aio.Map(co, 0, []valueKey{"id", "service", "absent"}, func(co *aio.Co, key valueKey) (any, error) {
				return aio.Call(co, func(ctx context.Context) (any, error) { return ctx.Value(key), nil })
			})
		})
		wantItems(t, "values", got, "request", "shop", nil)
		want(t, "Stop's error", l.Stop(), nil)
	})
}

// profiledLabel returns the "job" label that a profile gives the calling goroutine.
func profiledLabel(t *testing.T) string {
	var profile strings.Builder
	if err := pprof.Lookup("goroutine").WriteTo(&profile, 1); err != nil {
		t.Error(err)
	}
	for record := range strings.SplitSeq(profile.String(), "\n\n") {
		if m := regexp.MustCompile(`"job":"(\w+)"`).FindStringSubmatch(record); m != nil && strings.Contains(record, "profiledLabel") {
			return m[1]
		}
	}
	return ""
}

func TestProfileLabelsFollowTheTask(t *testing.T) {
	labelled := func(job string) context.Context {
		return pprof.WithLabels(context.Background(), pprof.Labels("job", job))
	}
	withLoop(t, func(t *testing.T, l *aio.Loop) {
		check := func(job string) func(*aio.Co) error {
			return func(co *aio.Co) error {
				want(t, "label at the start", profiledLabel(t), job)
				co.Yield()
				want(t, "label after a switch", profiledLabel(t), job)
				return nil
			}
		}
		_ = doPlain(labelled("request"), l, func(co *aio.Co) error {
			return co.Group(func(g *aio.Group) error {
				g.Go(check("request"))
				_ = co.WithValues(labelled("inner"), func() error {
					g.Go(check("inner"))
					got, _ := aio.Call(co, func(context.Context) (string, error) {
						synctest.Wait() // until the children have taken their profiles
						return profiledLabel(t), nil
					})
					want(t, "label in Call", got, "inner")
					return check("inner")(co)
				})
				return check("request")(co)
			})
		})
		_ = doPlain(t.Context(), l, check("")) // on a coroutine from the pool
	})
}

func TestCallbackHasTheValuesOfItsRegistration(t *testing.T) {
	type key struct{}
	run(t, func(co *aio.Co) error {
		var got []any
		note := func(co *aio.Co) error { got = append(got, co.Values().Value(key{})); return nil }
		return co.Group(func(g *aio.Group) error {
			callback := func() {
				_ = note(co)
				co.Go(note)
				co.After(0, func() { g.Go(note) })
			}
			for _, name := range []string{"After", "OnDone"} {
				_ = co.WithValues(context.WithValue(co.Values(), key{}, name), func() error {
					if name == "After" {
						co.After(sec, callback)
					} else {
						co.Go(sleeps(2*sec, nil)).OnDone(callback)
					}
					return nil
				})
			}
			co.Sleep(time.Minute)
			wantItems(t, "values", got, "After", "After", "After", "OnDone", "OnDone", "OnDone")
			return nil
		})
	})
}
