package interop

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// An operation is one use of a library. No two of a test have the same id.
type operation func(co *aio.Co, id int) error

const workers = 4

// reports fails the test on any report but those that these tests cause on purpose, or
// that a loaded machine does.
type reports struct {
	slog.Handler
	t *testing.T
}

func (reports) Enabled(context.Context, slog.Level) bool { return true }

func (h reports) Handle(_ context.Context, r slog.Record) error {
	attrs := map[string]string{}
	r.Attrs(func(a slog.Attr) bool { attrs[a.Key] = a.Value.String(); return true })
	if kind := attrs["report"]; kind != "interrupted-call" && kind != "stall" {
		h.t.Errorf("%s %v", r.Message, attrs)
	}
	return nil
}

func strict(t *testing.T) aio.Option {
	return aio.WithLogger(slog.New(reports{slog.DiscardHandler, t}))
}

func run(t *testing.T, main func(*aio.Co) error) {
	t.Helper()
	check(t, aio.Run(t.Context(), main, strict(t)))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A fuse picks timeouts. It grows after each one that fires and shrinks after each that
// does not, so that on any machine they fall all over the operation.
type fuse struct {
	*rand.Rand
	length float64
}

func (f *fuse) next() time.Duration { return time.Duration(2 * f.length * f.Float64()) }

func (f *fuse) learn(fired bool) {
	if fired {
		f.length *= 1.2
	} else {
		f.length = math.Max(f.length/1.1, 1000)
	}
}

// underTimeouts runs op n times, several at once, each under a random timeout. It
// returns which ids succeeded. Any error but the bare timeout fails the test.
func underTimeouts(t *testing.T, n int, op operation) (succeeded map[int]bool) {
	t.Helper()
	succeeded = map[int]bool{}
	f := fuse{rand.New(rand.NewPCG(1, uint64(n))), float64(time.Millisecond)}
	ids := f.Perm(n)
	run(t, func(co *aio.Co) error {
		_, err := aio.Map(co, workers, ids, func(co *aio.Co, id int) (struct{}, error) {
			var returned error
			err := co.Timeout(f.next(), func() error { returned = op(co, id); return returned })
			if f.learn(err != nil); err == nil {
				succeeded[id] = true
			} else if returned != nil || !errors.Is(err, aio.ErrTimeout) {
				return struct{}{}, fmt.Errorf("operation %d: %w", id, err)
			}
			return struct{}{}, nil
		})
		return err
	})
	if t.Logf("%d of %d timed out", n-len(succeeded), n); len(succeeded) < n/10 || len(succeeded) > n*9/10 {
		t.Error("too few operations ended in one of the two ways")
	}
	return succeeded
}

// stopsCleanly stops workers that repeat op, n times at random moments, in each of the
// ways that are to give nil. Its ids are negative.
func stopsCleanly(t *testing.T, n int, op operation) {
	t.Helper()
	random, id := rand.New(rand.NewPCG(2, uint64(n))), 0
	for i := range n {
		busy := make(chan struct{})
		last, pause := id-1-random.IntN(2*workers), time.Duration(random.IntN(500))*time.Microsecond
		work := func(co *aio.Co) error {
			return co.Group(func(g *aio.Group) error {
				for range workers {
					g.Go(func(co *aio.Co) error {
						for {
							if id--; id == last {
								co.After(pause, func() { close(busy) })
							}
							if err := op(co, id); err != nil {
								return err
							}
						}
					})
				}
				return nil
			})
		}
		if err := stops[i%len(stops)](t, work, busy); err != nil {
			t.Errorf("stop %d: %v", i, err)
		}
	}
}

var stops = []func(t *testing.T, work func(*aio.Co) error, busy <-chan struct{}) error{
	func(t *testing.T, work func(*aio.Co) error, busy <-chan struct{}) error {
		return aio.Run(t.Context(), func(co *aio.Co) error {
			return co.Group(func(g *aio.Group) error {
				g.Go(work)
				aio.Recv(co, busy)
				g.Cancel()
				return nil
			})
		}, strict(t))
	},
	func(t *testing.T, work func(*aio.Co) error, busy <-chan struct{}) error {
		return aio.Run(t.Context(), func(co *aio.Co) error {
			task := co.Go(work)
			aio.Recv(co, busy)
			return co.CancelAndWait(task)
		}, strict(t))
	},
	func(t *testing.T, work func(*aio.Co) error, busy <-chan struct{}) error {
		loop := aio.Start(t.Context(), strict(t))
		if err := loop.Post(work); err != nil {
			return err
		}
		<-busy
		return loop.Stop()
	},
}

// eventually waits for what a library, or a server, does in the background.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came true that %s", what)
		}
	}
}

func wrongReply(got, want int) error {
	if got != want {
		return fmt.Errorf("the reply to %d was %d", want, got)
	}
	return nil
}
