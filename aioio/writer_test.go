package aioio_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioio"
	"github.com/aio-go/aio/aiotest"
)

// A slowWriter takes a second for each byte.
type slowWriter struct{ got []byte }

func (w *slowWriter) Write(p []byte) (int, error) {
	for i := range p {
		time.Sleep(time.Second)
		w.got = append(w.got, p[i])
	}
	return len(p), nil
}

func TestAWriterCancelledAnywhereWritesWholeAndInOrder(t *testing.T) {
	aiotest.Sweep(t, func(t *testing.T, co *aio.Co) error {
		var out slowWriter
		w, finished := aioio.NewWriter(&out), ""
		writer := aiotest.Target(co, func(co *aio.Co) error {
			p := make([]byte, 3)
			defer clear(p)
			for _, word := range []string{"one", "two"} {
				copy(p, word)
				if _, err := w.Write(co, p); err != nil {
					return err
				}
				finished += word
			}
			return nil
		})
		aio.Wait(co, aio.AllDone, writer)
		_, err := w.Write(co, []byte("."))
		if got := string(out.got); !slices.Contains([]string{".", "one.", "onetwo."}, got) || !strings.HasPrefix(got, finished) {
			t.Errorf("got %q after %q had been written", got, finished)
		}
		return err
	})
}

func TestCancelledWritesDoNotPileUp(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		var out slowWriter
		w := aioio.NewWriter(&out)
		for i := range 100 {
			is(t, co.Timeout(time.Millisecond, func() error { return errOf(w.Write(co, fmt.Append(nil, "write ", i))) }), aio.ErrTimeout)
		}
		err := w.Flush(co)
		equal(t, string(out.got), "write 0")
		return err
	})
}

func TestWritersTakeTurns(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		var out slowWriter
		w := aioio.NewWriter(&out)
		err := co.Group(func(g *aio.Group) error {
			for _, word := range []string{"one", "two", "three"} {
				g.Go(func(co *aio.Co) error { return errOf(io.WriteString(w.IO(co), word)) })
			}
			return nil
		})
		equal(t, string(out.got), "onetwothree")
		return err
	})
}

func TestNothingIsWrittenAfterAFailure(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		for _, c := range []struct {
			n, wantN int
			err      error
			want     string
		}{{2, 2, errBroken, "broken"}, {2, 2, nil, "short write"}, {9, 0, nil, "9 bytes of 3"}} {
			calls := 0
			w := aioio.NewWriter(writeFunc(func([]byte) (int, error) { calls++; return c.n, c.err }))
			n, err := w.Write(co, []byte("abc"))
			equal(t, n, c.wantN)
			mentions(t, err, c.want)
			is(t, errOf(w.Write(co, []byte("def"))), err)
			is(t, w.Flush(co), err)
			equal(t, calls, 1)
		}
		w := aioio.NewWriter(writeFunc(func([]byte) (int, error) { panic(errBroken) }))
		is(t, co.Recover(func() error { _, _ = w.Write(co, []byte("abc")); return nil }), errBroken)
		is(t, w.Flush(co), errBroken)
		return nil
	})
}

func TestTheFailureOfACancelledWriteIsNotLost(t *testing.T) {
	for name, c := range map[string]struct {
		then   func(*testing.T, *aio.Co, *aioio.Writer)
		logged int
	}{
		"a task waits":       {func(t *testing.T, co *aio.Co, w *aioio.Writer) { is(t, w.Flush(co), errBroken) }, 0},
		"a task asks later":  {func(t *testing.T, co *aio.Co, w *aioio.Writer) { co.Sleep(time.Hour); is(t, w.Flush(co), errBroken) }, 1},
		"the loop has ended": {func(*testing.T, *aio.Co, *aioio.Writer) {}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, strings.Count(logOf(t, func(t *testing.T, co *aio.Co) {
				w := aioio.NewWriter(writeFunc(func([]byte) (int, error) { time.Sleep(time.Minute); return 1, errBroken }))
				is(t, co.Timeout(time.Second, func() error { return errOf(w.Write(co, []byte("abc"))) }), aio.ErrTimeout)
				c.then(t, co, w)
			}), "broken"), c.logged)
		})
	}
}

func TestAnEncoderSeesACancellationAsAnError(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		var seen error
		w := aioio.NewWriter(new(slowWriter))
		is(t, co.Timeout(time.Millisecond, func() error {
			_, seen = fmt.Fprint(w.IO(co), 42)
			return seen
		}), aio.ErrTimeout)
		is(t, seen, aio.ErrCancelled)
		return w.Flush(co)
	})
}
