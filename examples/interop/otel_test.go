package interop

import (
	"bufio"
	"context"
	"errors"
	"maps"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiotest"
	"go.opentelemetry.io/otel/codes"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/types/known/emptypb"
)

type tracer struct {
	trace.Tracer
	spans *tracetest.SpanRecorder
}

func newTracer() tracer {
	spans := tracetest.NewSpanRecorder()
	return tracer{sdk.NewTracerProvider(sdk.WithSpanProcessor(spans)).Tracer("interop"), spans}
}

// in runs body in a span, which is the parent of those of its tasks, callbacks and Calls.
func (tr tracer) in(co *aio.Co, name string, body func() error) error {
	ctx, span := tr.Start(co.Values(), name)
	defer span.End()
	return co.WithValues(ctx, body)
}

func (tr tracer) mark(ctx context.Context, name string) {
	_, span := tr.Start(ctx, name)
	span.End()
}

// parents gives the name of each ended span's parent.
func (tr tracer) parents() map[string]string {
	names, parents := map[trace.SpanID]string{}, map[string]string{}
	for _, span := range tr.spans.Started() {
		names[span.SpanContext().SpanID()] = span.Name()
	}
	for _, span := range tr.spans.Ended() {
		parents[span.Name()] = names[span.Parent().SpanID()]
	}
	return parents
}

// request makes a span in each kind of place where code runs for it.
func (tr tracer) request(co *aio.Co, name string) error {
	loop := co.Loop()
	return tr.in(co, name, func() error {
		work := func() error {
			co.After(time.Second, func() { tr.mark(co.Values(), name+" timer") })
			return co.Group(func(g *aio.Group) error {
				g.Go(func(co *aio.Co) error {
					return tr.in(co, name+" task", func() error {
						co.Sleep(2 * time.Second)
						return co.Call(func(ctx context.Context) error {
							ctx, span := tr.Start(ctx, name+" call")
							defer span.End()
							return loop.Do(ctx, func(co *aio.Co) error { tr.mark(co.Values(), name+" do"); return nil })
						})
					})
				}).OnDone(func() { tr.mark(co.Values(), name+" done") })
				return nil
			})
		}
		return co.Finally(work, time.Second, func(error) error {
			return co.Call(func(ctx context.Context) error { tr.mark(ctx, name+" cleanup"); return nil })
		})
	})
}

func family(name string) map[string]string {
	return map[string]string{
		name: "", name + " timer": name, name + " task": name, name + " done": name, name + " cleanup": name,
		name + " call": name + " task", name + " do": name + " call",
	}
}

func TestSpansFollowTasksCallbacksAndCalls(t *testing.T) {
	aiotest.Shuffle(t, 20, func(t *testing.T, co *aio.Co) error {
		tr, want := newTracer(), map[string]string{}
		_, err := aio.Map(co, 0, []string{"a", "b", "c"}, func(co *aio.Co, name string) (struct{}, error) {
			maps.Copy(want, family(name))
			return struct{}{}, tr.request(co, name)
		})
		if got := tr.parents(); !maps.Equal(got, want) {
			t.Errorf("parents = %v, want %v", got, want)
		}
		return err
	})
}

func TestACancelledRequestEndsEverySpanUnderItsOwnParent(t *testing.T) {
	aiotest.Sweep(t, func(t *testing.T, co *aio.Co) error {
		tr := newTracer()
		task := aiotest.Target(co, func(co *aio.Co) error { return tr.request(co, "a") })
		aio.Wait(co, aio.AllDone, task)
		co.Sleep(time.Minute)
		if started, ended := len(tr.spans.Started()), len(tr.spans.Ended()); started != ended {
			t.Errorf("%d spans began, and %d ended", started, ended)
		}
		for name, parent := range tr.parents() {
			if want := family("a")[name]; parent != want {
				t.Errorf("the parent of %q is %q, want %q", name, parent, want)
			}
		}
		return nil
	})
}

// silence is a reader that suspends its task, and never has anything to give.
type silence struct{ co *aio.Co }

func (s silence) Read([]byte) (int, error) {
	return 0, s.co.Intercept(func() error { s.co.Sleep(time.Hour); return nil })
}

func TestALibraryRunsItsErrorPathAndTheTimeoutStillStands(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		tr := newTracer()
		err := co.Timeout(time.Second, func() error {
			// Plain Go, which defers nothing and drops the error.
			_, span := tr.Start(co.Values(), "decode")
			if err := protodelim.UnmarshalFrom(bufio.NewReader(silence{co}), new(emptypb.Empty)); err != nil {
				span.SetStatus(codes.Error, err.Error())
			}
			span.End()
			return nil
		})
		if !errors.Is(err, aio.ErrTimeout) {
			t.Errorf("error = %v, want the timeout", err)
		}
		if ended := tr.spans.Ended(); len(ended) != 1 || ended[0].Status().Code != codes.Error {
			t.Errorf("spans = %v, want one that failed", ended)
		}
		return nil
	})
}
