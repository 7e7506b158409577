package aiohttp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiohttp"
	"github.com/aio-go/aio/aioio"
	"github.com/aio-go/aio/aiotest"
)

func fetchAll(co *aio.Co, client *http.Client, r *http.Request) (text string, err error) {
	err = aiohttp.Fetch(co, client, r, func(_ *http.Response, body *aioio.Reader) error {
		all, err := body.ReadAll(co, 1<<20)
		text = string(all)
		return err
	})
	return text, err
}

func run(t *testing.T, main func(*aio.Co) error) {
	t.Helper()
	if err := aio.Run(t.Context(), main, aio.WithDebug()); err != nil {
		t.Error(err)
	}
}

func TestFetchUsesItsConnectionAgain(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		s, dials := start(t, p, sleeper), 0
		s.transport.DialContext = func(_ context.Context, network, addr string) (net.Conn, error) {
			dials++
			return net.Dial(network, addr)
		}
		run(t, func(co *aio.Co) error {
			for range 20 {
				if text, err := fetchAll(co, s.client, request(t.Context(), s.url+"/0s", nil)); err != nil || text != "asleep, awake" {
					return fmt.Errorf("got %q, %w", text, err)
				}
			}
			return nil
		})
		if dials != 1 {
			t.Errorf("%d dials", dials)
		}
	})
}

func TestHoweverFetchEndsTheServerSeesTheClientLeave(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		left := make(chan struct{}, 1)
		s := start(t, p, func(co *aio.Co, w *aiohttp.Writer, r *http.Request) error {
			return co.Catch(func() error { return sleeper(co, w, r) }, func(error) error {
				aio.Send(co, left, struct{}{})
				return nil
			})
		})
		run(t, func(co *aio.Co) error {
			for ending, want := range map[string]error{"returns": nil, "fails": errSecret, "panics": errSecret, "times out": aio.ErrTimeout, "ctx": errSecret} {
				ctx, cancel := context.WithCancelCause(t.Context())
				defer cancel(nil)
				err := co.TimeoutAt(time.Time{}, func(deadline *aio.Deadline) error {
					return co.Recover(func() error {
						return aiohttp.Fetch(co, s.client, request(ctx, s.url+"/1h", nil), func(_ *http.Response, body *aioio.Reader) error {
							switch ending {
							case "panics":
								panic(want)
							case "times out":
								deadline.Move(time.Now().Add(time.Millisecond))
							case "ctx":
								cancel(want)
							default:
								return want
							}
							_, err := body.ReadAll(co, 100)
							return err
						})
					})
				})
				if !errors.Is(err, want) {
					t.Errorf("%s: Fetch = %v", ending, err)
				}
				aio.Recv(co, left)
			}
			return nil
		})
	})
}

// online runs scenario on virtual time, with a client of a server that runs fn.
func online(t *testing.T, fn handler, scenario func(*testing.T, *aio.Co, *http.Client)) {
	eachPlainProtocol(t, func(t *testing.T, p protocol) {
		aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
			l := newWire()
			serving := serve(co, serverOf(co, p, fn), l)
			scenario(t, co, l.client(p))
			if took := stop(t, co, serving); took > time.Second {
				t.Errorf("a request was left open for %v", took)
			}
			return nil
		})
	})
}

func TestAReadThatTimesOutInFetchCanBeMadeAgain(t *testing.T) {
	online(t, sleeper, func(t *testing.T, co *aio.Co, client *http.Client) {
		var text []byte
		timeouts := 0
		err := aiohttp.Fetch(co, client, request(t.Context(), "http://wire/3500ms", nil), func(_ *http.Response, body *aioio.Reader) error {
			for ; ; timeouts++ {
				err := co.Timeout(time.Second, func() (err error) { text, err = body.ReadAll(co, 100); return err })
				if !errors.Is(err, aio.ErrTimeout) {
					return err
				}
			}
		})
		if err != nil || timeouts != 3 || string(text) != "asleep, awake" {
			t.Errorf("got %q, %v after %d timeouts", text, err, timeouts)
		}
	})
}

func mute(co *aio.Co, _ *aiohttp.Writer, r *http.Request) error {
	_, _ = aioio.NewReader(r.Body).ReadAll(co, 100)
	co.Sleep(time.Hour)
	return nil
}

func TestFetchHonoursTheRequestsDeadline(t *testing.T) {
	online(t, mute, func(t *testing.T, co *aio.Co, client *http.Client) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		began := time.Now()
		for range 2 { // the second time it has passed
			_, err := fetchAll(co, client, request(ctx, "http://wire", nil))
			if took := time.Since(began); took != time.Second || !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("Fetch = %v after %v", err, took)
			}
		}
	})
}

func TestFetchCanBeCancelledWhileItsUploadIsBlocked(t *testing.T) {
	online(t, mute, func(t *testing.T, co *aio.Co, client *http.Client) {
		pipe, _ := io.Pipe()
		deaf, feed := io.Pipe()
		defer feed.Close()
		for _, upload := range []io.Reader{pipe, io.NopCloser(deaf)} { // closing ends only the first's Read
			err := co.Timeout(time.Second, func() error {
				_, err := fetchAll(co, client, request(t.Context(), "http://wire", upload))
				return err
			})
			if !errors.Is(err, aio.ErrTimeout) {
				t.Errorf("Fetch = %v", err)
			}
		}
	})
}

func TestTheTransportSeesTheValuesOfTheRequestAndOfTheTask(t *testing.T) {
	online(t, sleeper, func(t *testing.T, co *aio.Co, client *http.Client) {
		var heard []string
		trace := func(ctx context.Context, name string) context.Context {
			return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { heard = append(heard, name) }})
		}
		err := co.WithValues(trace(co.Values(), "task"), func() error {
			_, first := fetchAll(co, client, request(t.Context(), "http://wire/0s", nil))
			_, second := fetchAll(co, client, request(trace(t.Context(), "request"), "http://wire/0s", nil))
			return errors.Join(first, second)
		})
		if err != nil || strings.Join(heard, " ") != "task request" {
			t.Errorf("heard %v, %v", heard, err)
		}
	})
}

// A countedBody counts itself in open until it is closed.
type countedBody struct {
	io.ReadCloser
	open *atomic.Int32
}

func counted(body io.ReadCloser, open *atomic.Int32) io.ReadCloser {
	open.Add(1)
	return &countedBody{body, open}
}

func (b *countedBody) Close() error {
	defer b.open.Add(-1)
	return b.ReadCloser.Close()
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestSweepFetchClosesBothBodiesOnce(t *testing.T) {
	aiotest.SweepFaults(t, func(t *testing.T, co *aio.Co) error {
		var open atomic.Int32
		client := &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
			r.Body.Close()
			time.Sleep(time.Second) // so it succeeds even if it is cancelled
			return &http.Response{Body: counted(io.NopCloser(strings.NewReader("text")), &open)}, nil
		})}
		_, _ = aiotest.Target(co, func(co *aio.Co) error {
			r := request(t.Context(), "http://wire", counted(io.NopCloser(strings.NewReader("upload")), &open))
			_ = co.Cleanup(time.Hour, func() error { co.Yield(); return nil }) // a request can be overdue after it
			_, err := fetchAll(co, client, r)
			return err
		}).Await(co)
		if n := open.Load(); n != 0 {
			t.Errorf("%d bodies are open", n)
		}
		return nil
	})
}
