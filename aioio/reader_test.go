package aioio_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioio"
	"github.com/aio-go/aio/aiotest"
)

// trickle gives one piece each second.
func trickle(pieces ...string) io.Reader {
	return readFunc(func(p []byte) (int, error) {
		time.Sleep(time.Second)
		if len(pieces) == 0 {
			return 0, io.EOF
		}
		n := copy(p, pieces[0])
		if pieces[0] = pieces[0][n:]; pieces[0] == "" {
			pieces = pieces[1:]
		}
		return n, nil
	})
}

func TestAReaderCancelledAnywhereLosesNoByte(t *testing.T) {
	aiotest.Sweep(t, func(t *testing.T, co *aio.Co) error {
		r := aioio.NewReader(trickle("ab\r", "\nc", "de", "fg", "h"))
		var got []byte
		reader := aiotest.Target(co, func(co *aio.Co) error {
			got, _ = r.ReadUntil(co, '\r', '\n')
			p := make([]byte, 4)
			n, _ := r.ReadFull(co, p)
			got = append(got, p[:n]...)
			n, _ = r.Read(co, p)
			got = append(got, p[:n]...)
			rest, err := r.ReadAll(co, 100)
			got = append(got, rest...)
			return err
		})
		aio.Wait(co, aio.AllDone, reader)
		rest, err := r.ReadAll(co, 100)
		equal(t, string(got)+string(rest), "ab\r\ncdefgh")
		return err
	})
}

func TestAStreamSurvivesConstantTimeouts(t *testing.T) {
	aiotest.Shuffle(t, 5, func(t *testing.T, co *aio.Co) error {
		data := make([]byte, 2<<20)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		random, rest := rand.New(rand.NewPCG(1, 2)), data
		var pieces []string
		for len(rest) > 0 {
			n := min(len(rest), 1+random.IntN(1<<random.IntN(19)))
			pieces, rest = append(pieces, string(rest[:n])), rest[n:]
		}
		r := aioio.NewReader(trickle(pieces...))
		r.SetLineLimit(len(data))
		var got []byte
		timeouts, room := 0, make([]byte, 1<<17)
		for err := error(nil); err == nil; {
			err = co.Timeout(700*time.Millisecond, func() (err error) {
				n, p := 0, room[:1+random.IntN(1<<random.IntN(18))]
				switch random.IntN(3) {
				case 0:
					n, err = r.Read(co, p)
				case 1:
					n, err = r.ReadFull(co, p)
				default:
					p, err = r.ReadUntil(co, []byte{7, 9}[:1+random.IntN(2)]...)
					n = len(p)
				}
				got = append(got, p[:n]...)
				return err
			})
			if errors.Is(err, aio.ErrTimeout) {
				timeouts, err = timeouts+1, nil
			}
		}
		if !bytes.Equal(got, data) || timeouts < 50 {
			t.Errorf("got %d of %d bytes, or wrong ones, through %d timeouts", len(got), len(data), timeouts)
		}
		return nil
	})
}

func TestADelimiterIsFoundWhereverItIsSplit(t *testing.T) {
	const text = "a\r\n\r\r\n\r\nb\r\n"
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		for i := range len(text) {
			r := aioio.NewReader(trickle(text[:i], text[i:]))
			head, err := r.ReadUntil(co, []byte("\r\n\r\n")...)
			is(t, err, nil)
			equal(t, string(head), "a\r\n\r\r\n\r\n")
			rest, err := r.ReadUntil(co, []byte("\r\n\r\n")...)
			is(t, err, io.ErrUnexpectedEOF)
			equal(t, string(rest), "b\r\n")
			is(t, errOf(r.ReadUntil(co, '\n')), io.EOF)
		}
		return nil
	})
}

func TestInputPastALimitIsRefusedAndKept(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		r := aioio.NewReader(strings.NewReader("ab\r\nabc\r\n"))
		r.SetLineLimit(4)
		is(t, errOf(r.ReadUntil(co, '\r', '\n')), nil)
		_, err := r.ReadUntil(co, '\r', '\n')
		is(t, err, aioio.ErrTooLong)
		mentions(t, err, `no "\r\n" within 4 bytes`)
		is(t, errOf(r.ReadAll(co, 4)), aioio.ErrTooLong)
		rest, err := r.ReadAll(co, 5)
		equal(t, string(rest), "abc\r\n")

		endless := aioio.NewReader(zeros)
		mentions(t, errOf(endless.ReadUntil(co, '\n')), "within 65536 bytes")
		is(t, errOf(endless.ReadAll(co, 1<<20)), aioio.ErrTooLong)
		return err
	})
}

func TestBytesComeBeforeTheErrorThatCameWithThem(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		calls := 0
		r := aioio.NewReader(readFunc(func(p []byte) (int, error) { calls++; return copy(p, "one\ntwo"), errBroken }))
		line, err := r.ReadUntil(co, '\n')
		is(t, err, nil)
		equal(t, string(line), "one\n")
		line, err = r.ReadUntil(co, '\n')
		is(t, err, errBroken)
		equal(t, string(line), "two")
		is(t, errOf(r.Read(co, make([]byte, 1))), errBroken)
		equal(t, calls, 1)
		return nil
	})
}

func TestAReaderThatMisbehavesGivesAnError(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		for want, read := range map[string]readFunc{
			io.ErrNoProgress.Error(): func([]byte) (int, error) { return 0, nil },
			"read -1 bytes":          func([]byte) (int, error) { return -1, nil },
			"claims to have read":    func(p []byte) (int, error) { return len(p) + 1, nil },
			"Goexit":                 func([]byte) (int, error) { runtime.Goexit(); return 0, nil },
		} {
			mentions(t, errOf(aioio.NewReader(read).ReadAll(co, 10)), want)
		}
		got, err := aioio.NewReader(trickle("", "a", "", "", "b")).ReadAll(co, 10)
		equal(t, string(got), "ab")
		return err
	})
}

func TestAPanicReachesTheTaskOrTheLog(t *testing.T) {
	explosive := readFunc(func([]byte) (int, error) { time.Sleep(time.Second); panic(errBroken) })
	read := func(co *aio.Co, r *aioio.Reader) func() error {
		return func() error { return errOf(r.ReadAll(co, 10)) }
	}
	equal(t, logOf(t, func(t *testing.T, co *aio.Co) {
		r := aioio.NewReader(explosive)
		err := co.Recover(func() error { _ = read(co, r)(); return nil })
		is(t, err, errBroken)
		mentions(t, err, "reader_test.go")
		is(t, read(co, r)(), errBroken)
	}), "")
	for _, stay := range []time.Duration{0, time.Minute} {
		equal(t, strings.Count(logOf(t, func(t *testing.T, co *aio.Co) {
			is(t, co.Timeout(time.Millisecond, read(co, aioio.NewReader(explosive))), aio.ErrTimeout)
			co.Sleep(stay)
		}), "panic: broken"), 1)
	}
}

func TestNothingIsReadUntilATaskNeedsIt(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		calls := 0
		r := aioio.NewReader(readFunc(func(p []byte) (int, error) {
			calls++
			time.Sleep(time.Minute)
			return copy(p, "ab"), nil
		}))
		after := func(want int) {
			t.Helper()
			co.Sleep(time.Hour)
			equal(t, calls, want)
		}
		is(t, errOf(r.Read(co, nil)), nil)
		after(0)
		for range 10 {
			is(t, co.Timeout(time.Second, func() error { return errOf(r.ReadAll(co, 100)) }), aio.ErrTimeout)
		}
		after(1)
		is(t, errOf(r.ReadFull(co, make([]byte, 2))), nil)
		after(1)
		return nil
	})
}

func TestAFastStreamTakesFewTrips(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		calls := 0
		r := aioio.NewReader(readFunc(func(p []byte) (int, error) { calls++; return len(p), nil }))
		_, err := io.CopyN(io.Discard, r.IO(co), 16<<20)
		if calls > 80 {
			t.Errorf("16 MiB took %d reads", calls)
		}
		return err
	})
}

func TestReadersTakeTurnsAndACancelledOnePassesItsTurnOn(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		r := aioio.NewReader(trickle("ab", "cde", "fgh"))
		var readers []*aio.Task[string]
		for range 3 {
			readers = append(readers, aio.Spawn(co, func(co *aio.Co) (string, error) {
				p := make([]byte, 4)
				_, err := r.ReadFull(co, p)
				return string(p), err
			}))
		}
		co.Sleep(1500 * time.Millisecond)
		readers[0].Cancel()
		for i, want := range []string{"abcd", "efgh"} {
			got, err := readers[i+1].Await(co)
			is(t, err, nil)
			equal(t, got, want)
		}
		return nil
	})
}

type slowCloser struct{ *io.PipeReader }

func (c slowCloser) Close() error {
	time.Sleep(time.Minute)
	return c.PipeReader.Close()
}

func TestCloseWakesEveryReaderAndDoesNotWait(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		pr, pw := io.Pipe()
		r, start := aioio.NewReader(slowCloser{pr}), time.Now()
		read := func(co *aio.Co) error { return errOf(r.ReadUntil(co, '\n')) }
		tasks := []*aio.Task[struct{}]{co.Go(read), co.Go(read)}
		co.Yield()
		is(t, r.Close(), nil)
		for _, task := range tasks {
			is(t, errOf(task.Await(co)), fs.ErrClosed)
		}
		is(t, errOf(r.Read(co, nil)), fs.ErrClosed)
		is(t, r.Close(), fs.ErrClosed)
		equal(t, time.Since(start), 0)
		co.Sleep(time.Hour)
		is(t, co.Call(func(context.Context) error { return errOf(pw.Write([]byte("x"))) }), io.ErrClosedPipe)
		return nil
	})
}

func TestAStalledPipeHoldsUpNeitherATimeoutNorRun(t *testing.T) {
	silent, unused, err := os.Pipe()
	is(t, err, nil)
	// The far ends close first. On Windows, Close can miss a call that is just
	// beginning, and then waits for it.
	defer silent.Close()
	defer unused.Close()
	unread, full, err := os.Pipe()
	is(t, err, nil)
	defer full.Close()
	defer unread.Close()
	is(t, aio.Run(t.Context(), func(co *aio.Co) error {
		is(t, co.Timeout(time.Millisecond, func() error { return errOf(aioio.NewReader(silent).ReadAll(co, 1)) }), aio.ErrTimeout)
		is(t, co.Timeout(time.Millisecond, func() error { return errOf(aioio.NewWriter(full).Write(co, make([]byte, 4<<20))) }), aio.ErrTimeout)
		return nil
	}, quiet), nil)
}

func TestOnlyAWaitingTaskRulesOutADeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pr, pw := io.Pipe()
		defer pw.Close()
		r := aioio.NewReader(io.MultiReader(trickle("a"), pr))
		read := false
		is(t, aio.Run(context.Background(), func(co *aio.Co) error {
			read = errOf(r.Read(co, make([]byte, 1))) == nil
			_ = co.Timeout(time.Minute, func() error { return errOf(r.ReadAll(co, 1)) })
			new(aio.WaitQueue).Wait(co, nil)
			return nil
		}), aio.ErrDeadlock)
		equal(t, read, true)
	})
}

func TestAnOuterScopesBodyOutlivesInnerTimeouts(t *testing.T) {
	next := make(chan string)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.(http.Flusher).Flush()
		for piece := range next {
			_, _ = io.WriteString(w, piece)
			w.(http.Flusher).Flush()
		}
	}))
	defer server.Close()
	defer close(next)
	is(t, aio.Run(t.Context(), func(co *aio.Co) error {
		body, err := aio.Call(co, func(ctx context.Context) (*aioio.Reader, error) {
			request, _ := http.NewRequestWithContext(ctx, http.MethodGet, server.URL, nil)
			response, err := server.Client().Do(request) //nolint:bodyclose // the Reader closes it
			if err != nil {
				return nil, err
			}
			return aioio.NewReader(response.Body), nil
		})
		if err != nil {
			return err
		}
		defer body.Close()
		for _, piece := range []string{"data: ", "one\n", "\n"} {
			is(t, co.Timeout(time.Millisecond, func() error { return errOf(body.ReadUntil(co, '\n', '\n')) }), aio.ErrTimeout)
			aio.Send(co, next, piece)
		}
		event, err := body.ReadUntil(co, '\n', '\n')
		equal(t, string(event), "data: one\n\n")
		return err
	}), nil)
}

func TestADecoderSeesACancellationAsAnError(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		var seen error
		r := aioio.NewReader(trickle("[1]"))
		is(t, co.Timeout(time.Millisecond, func() error {
			seen = json.NewDecoder(r.IO(co)).Decode(new(any))
			return seen
		}), aio.ErrTimeout)
		is(t, seen, aio.ErrCancelled)
		return iotest.TestReader(r.IO(co), []byte("[1]"))
	})
}

func TestMisuseNamesTheFix(t *testing.T) {
	r := aioio.NewReader(zeros)
	try := func(call func(*aio.Co)) error {
		return aio.Run(t.Context(), func(co *aio.Co) error { return co.Recover(func() error { call(co); return nil }) })
	}
	read := func(co *aio.Co) { _, _ = r.Read(co, make([]byte, 1)) }
	is(t, try(read), nil)
	mentions(t, try(read), "of another loop")
	mentions(t, try(func(co *aio.Co) { _, _ = r.ReadUntil(co) }), "no delimiter")
	mentions(t, try(func(*aio.Co) { r.SetLineLimit(0) }), "positive")
	mentions(t, try(func(*aio.Co) { aioio.NewReader(nil) }), "nil io.Reader")
	mentions(t, try(func(*aio.Co) { aioio.NewWriter(nil) }), "nil io.Writer")
}
