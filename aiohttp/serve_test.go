package aiohttp_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiohttp"
	"github.com/aio-go/aio/aiotest"
)

// sleeper answers after the time that its path gives.
func sleeper(co *aio.Co, w *aiohttp.Writer, r *http.Request) error {
	d, _ := time.ParseDuration(r.URL.Path[1:])
	if err := say(co, w, "asleep, "); err != nil {
		return err
	}
	co.Sleep(d)
	return say(co, w, "awake")
}

func receive[T any](co *aio.Co, ch <-chan T) T {
	v, _ := aio.Recv(co, ch)
	return v
}

// stop cancels serving, checks that the stop is clean, and returns how long it took.
func stop(t *testing.T, co *aio.Co, serving aio.Handle) time.Duration {
	t.Helper()
	began := time.Now()
	if err := co.CancelAndWait(serving); err != nil {
		t.Errorf("the stop was not clean: %v", err)
	}
	return time.Since(began)
}

func serve(co *aio.Co, server *http.Server, l net.Listener) *aio.Task[struct{}] {
	return co.Go(func(co *aio.Co) error { return aiohttp.Serve(co, server, l) })
}

func TestTheEndOfRunsCtxDrainsHandlersOnTheSameLoop(t *testing.T) {
	eachPlainProtocol(t, func(t *testing.T, p protocol) {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(time.Second, cancel)
			var log journal
			l, began, cleaned := newWire(), time.Now(), 0
			brief, endless := l.get(p, "/3s"), l.get(p, "/1h")
			err := aio.Run(ctx, func(co *aio.Co) error {
				return aiohttp.Serve(co, serverOf(co, p, func(co *aio.Co, w *aiohttp.Writer, r *http.Request) error {
					return co.Finally(func() error { return sleeper(co, w, r) }, time.Minute, func(outcome error) error {
						if outcome != nil {
							co.Sleep(4 * time.Second)
						}
						cleaned++
						return nil
					})
				}), l)
			}, log.option())
			(<-brief).is(t, http.StatusOK, "asleep, awake")
			(<-endless).isAborted(t)
			if took := time.Since(began); took != 8*time.Second || cleaned != 2 || err.Error() != "aio: cancelled: context canceled" {
				t.Errorf("Run = %v after %v and %d cleanups", err, took, cleaned)
			}
			if text := log.String(); strings.Count(text, "\n") != 1 || !strings.Contains(text, "requests=1") {
				t.Errorf("log = %q", text)
			}
		})
	})
}

func TestIdleAndSilentConnectionsDoNotDelayAStop(t *testing.T) {
	eachPlainProtocol(t, func(t *testing.T, p protocol) {
		aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
			l := newWire()
			serving := serve(co, serverOf(co, p, sleeper), l)
			receive(co, l.get(p, "/0s")).is(t, http.StatusOK, "asleep, awake")
			_, err := aio.Call(co, func(ctx context.Context) (net.Conn, error) { return l.dial(ctx, "", "") })
			co.Sleep(time.Millisecond)
			// HTTP/2 gives a client a second to hear that the server is going away.
			if took := stop(t, co, serving); took > time.Duration(p.major-1)*time.Second {
				t.Errorf("the stop took %v", took)
			}
			return err
		})
	})
}

func TestClosingTheListenerOrShutdownDrainsWithoutABound(t *testing.T) {
	eachPlainProtocol(t, func(t *testing.T, p protocol) {
		for _, byShutdown := range []bool{false, true} {
			aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
				l, server, told := newWire(), serverOf(co, p, sleeper), make(chan struct{})
				server.RegisterOnShutdown(func() { close(told) }) // a second call would panic
				serving, slow := serve(co, server, l), l.get(p, "/1h")
				co.Sleep(time.Second)
				if byShutdown {
					go server.Shutdown(t.Context()) //nolint:errcheck // Serve tells
				} else {
					l.Close()
				}
				aio.Recv(co, told)
				_, err := serving.Await(co)
				receive(co, slow).is(t, http.StatusOK, "asleep, awake")
				return err
			})
		}
	})
}

func TestServeStopsAndJoinsHandlersThatHaveNoConnection(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		l, loop, ended := newWire(), co.Loop(), 0
		wait := func(co *aio.Co) error {
			defer func() { ended++ }()
			co.Sleep(time.Hour)
			return nil
		}
		mux := http.NewServeMux()
		mux.HandleFunc("/hijack", func(w http.ResponseWriter, r *http.Request) {
			conn, _, err := http.NewResponseController(w).Hijack()
			if err != nil {
				t.Error(err)
				return
			}
			defer conn.Close()
			_ = loop.Do(r.Context(), wait)
		})
		mux.Handle("/torn", aiohttp.Handler(loop, func(co *aio.Co, w *aiohttp.Writer, _ *http.Request) error {
			_ = co.Timeout(0, func() error { return w.Flush(co) })
			return wait(co)
		}))
		serving := serve(co, &http.Server{Handler: mux, BaseContext: func(net.Listener) context.Context { return t.Context() }}, l)
		l.get(http1, "/hijack")
		l.get(http1, "/torn")
		co.Sleep(time.Second)
		if took := stop(t, co, serving); took != 3*time.Second || ended != 2 {
			t.Errorf("the stop took %v, and ended %d handlers", took, ended)
		}
		return nil
	})
}

func TestServeFailsIfAHandlerWillNotStop(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		l := newWire()
		serving := serve(co, &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() })}, l)
		l.get(http1, "/")
		co.Sleep(time.Second)
		began := time.Now()
		err := co.CancelAndWait(serving)
		if took := time.Since(began); took != 10*time.Second || err == nil || !strings.Contains(err.Error(), "still running") {
			t.Errorf("Serve = %v after %v", err, took)
		}
		return nil
	})
}

func TestAHardBoundAroundServeCutsItsConnections(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		l, began := newWire(), time.Now()
		endless := l.get(http1, "/1h")
		err := co.Cleanup(time.Second, func() error { return aiohttp.Serve(co, serverOf(co, http1, sleeper), l) })
		receive(co, endless).isAborted(t)
		aio.Recv(co, l.closed)
		if took := time.Since(began); took != time.Second || !errors.Is(err, aio.ErrTimeout) {
			t.Errorf("Cleanup = %v after %v", err, took)
		}
		co.Sleep(time.Millisecond)
		return nil
	})
}

type brokenListener struct{ net.Listener }

func (brokenListener) Accept() (net.Conn, error) { return nil, errSecret }

func TestServeReturnsAFailureToAccept(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		if err := aiohttp.Serve(co, serverOf(co, http1, sleeper), brokenListener{newWire()}); !errors.Is(err, errSecret) {
			t.Errorf("Serve = %v", err)
		}
		return nil
	})
}

func TestServesThatShareAServerStopTogether(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		server, a, b := serverOf(co, http1, sleeper), newWire(), newWire()
		first, second, slow := serve(co, server, a), serve(co, server, b), b.get(http1, "/2s")
		receive(co, a.get(http1, "/1s")).is(t, http.StatusOK, "asleep, awake")
		stop(t, co, first)
		receive(co, slow).is(t, http.StatusOK, "asleep, awake")
		_, err := second.Await(co)
		return err
	})
}
