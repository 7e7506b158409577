package aiohttp_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiohttp"
	"github.com/aio-go/aio/aiotest"
)

// A connection or goroutine that a sweep leaves behind fails it, as its bubble cannot end.

func TestSweepAResponseIsWholeOrAborted(t *testing.T) {
	eachPlainProtocol(t, func(t *testing.T, p protocol) {
		aiotest.Sweep(t, func(t *testing.T, co *aio.Co) error {
			l, big, wrote := newWire(), strings.Repeat("x", 40<<10), false
			serving := serve(co, serverOf(co, p, func(co *aio.Co, w *aiohttp.Writer, _ *http.Request) error {
				w.WriteHeader(http.StatusOK)
				began := false
				_, _ = aiotest.Target(co, func(co *aio.Co) error {
					began = true
					_ = say(co, w, "a")
					_, _ = w.Write(co, []byte(big))
					wrote = say(co, w, "z") == nil
					return nil
				}).Await(co)
				if !began {
					return errSecret
				}
				return nil // only the Writer knows that a write was cancelled
			}), l)
			if a := receive(co, l.get(p, "/")); wrote {
				a.is(t, http.StatusOK, "a"+big+"z")
			} else {
				a.isAborted(t)
			}
			stop(t, co, serving)
			return nil
		})
	})
}

func TestSweepServeFinishesTheRequestsThatItHasBegun(t *testing.T) {
	eachPlainProtocol(t, func(t *testing.T, p protocol) {
		aiotest.Sweep(t, func(t *testing.T, co *aio.Co) error {
			l, begun, running := newWire(), false, 0
			server := serverOf(co, p, func(co *aio.Co, w *aiohttp.Writer, r *http.Request) error {
				begun = true
				running++
				defer func() { running-- }()
				return sleeper(co, w, r)
			})
			answered := l.get(p, "/2s")
			co.After(time.Second, func() { l.Close() })
			serving := aiotest.Target(co, func(co *aio.Co) error { return aiohttp.Serve(co, server, l) })
			if _, err := serving.Await(co); running != 0 || serving.Failed() {
				t.Errorf("Serve = %v, with %d handlers running", err, running)
			}
			if a := receive(co, answered); begun {
				a.is(t, http.StatusOK, "asleep, awake")
			}
			return nil
		})
	})
}

func TestSweepFetchLeavesNoRequestOpen(t *testing.T) {
	eachPlainProtocol(t, func(t *testing.T, p protocol) {
		aiotest.SweepFaults(t, func(t *testing.T, co *aio.Co) error {
			l := newWire()
			serving := serve(co, serverOf(co, p, sleeper), l)
			_, _ = aiotest.Target(co, func(co *aio.Co) error {
				text, err := fetchAll(co, l.client(p), request(t.Context(), "http://wire/1h", nil))
				if err == nil && text != "asleep, awake" {
					t.Errorf("got %q", text)
				}
				return err
			}).Await(co)
			co.Sleep(time.Millisecond)
			if took := stop(t, co, serving); took > time.Second {
				t.Errorf("a request was left open for %v", took)
			}
			return nil
		})
	})
}
