package aiohttp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiohttp"
	"github.com/aio-go/aio/aioio"
)

var errSecret = errors.New("a secret")

func withHeader(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Outer", "kept")
		next.ServeHTTP(w, r)
	})
}

func TestAResponseArrivesWhole(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		for _, size := range []int{0, 5, 32 << 10, 32<<10 + 1, 1 << 20} {
			want := strings.Repeat("0123456", size)[:size]
			s := start(t, p, func(co *aio.Co, w *aiohttp.Writer, r *http.Request) error {
				h := w.Header()
				h.Set("Inner", fmt.Sprint(h.Get("Outer"), r.ProtoMajor))
				h.Set("Trailer", "Sum")
				w.WriteHeader(http.StatusEarlyHints)
				w.WriteHeader(http.StatusCreated)
				w.WriteHeader(http.StatusTeapot)
				h.Set("Late", "ignored")
				for _, half := range []string{want[:size/2], want[size/2:]} {
					p := []byte(half)
					if n, err := w.Write(co, p); err != nil || n != len(p) {
						return fmt.Errorf("wrote %d: %w", n, err)
					}
					clear(p)
				}
				h.Set("Sum", "right")
				return nil
			}, withHeader)
			a := s.get("/")
			a.is(t, http.StatusCreated, want)
			if a.header.Get("Inner") != fmt.Sprint("kept", p.major) || a.header.Get("Outer") != "kept" ||
				a.header.Get("Late") != "" || a.trailer.Get("Sum") != "right" {
				t.Errorf("header %v, trailer %v", a.header, a.trailer)
			}
			s.logged("")
		}
	})
}

func TestAHandlerMaySetOnlyAHeader(t *testing.T) {
	a := start(t, http1, func(_ *aio.Co, w *aiohttp.Writer, _ *http.Request) error {
		w.Header().Set("Inner", "set")
		return nil
	}).get("/")
	if a.is(t, http.StatusOK, ""); a.header.Get("Inner") != "set" {
		t.Errorf("header = %v", a.header)
	}
}

func TestWriteRefusesWhatTheHeaderRulesOut(t *testing.T) {
	s := start(t, http2, func(co *aio.Co, w *aiohttp.Writer, r *http.Request) error {
		want := http.ErrContentLength
		if r.URL.Path == "/none" {
			w.WriteHeader(http.StatusNoContent)
			want = http.ErrBodyNotAllowed
		} else {
			w.Header().Set("Content-Length", "3")
			_, _ = w.Write(co, []byte("abc"))
		}
		if _, err := w.Write(co, []byte("d")); !errors.Is(err, want) {
			t.Errorf("Write = %v, want %v", err, want)
		}
		return nil
	})
	s.get("/none").is(t, http.StatusNoContent, "")
	s.get("/three").is(t, http.StatusOK, "abc")
}

func TestAnEarlyErrorIsABare500(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		for _, err := range []error{errSecret, aio.ErrCancelled, aio.ErrTimeout} {
			s := start(t, p, func(_ *aio.Co, w *aiohttp.Writer, _ *http.Request) error {
				w.Header().Set("Set-Cookie", "a=b")
				return err
			}, withHeader)
			a := s.get("/")
			a.is(t, http.StatusInternalServerError, "Internal Server Error\n")
			if a.header.Get("Set-Cookie") != "" || a.header.Get("Outer") != "kept" {
				t.Errorf("header = %v", a.header)
			}
			s.logged(err.Error())
		}
	})
}

func recovering(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() { _ = recover() }()
		next.ServeHTTP(w, r)
	})
}

func TestALateErrorAbortsTheResponse(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		fn := func(co *aio.Co, w *aiohttp.Writer, r *http.Request) error {
			switch r.URL.Path {
			case "/buffered":
				_, _ = w.Write(co, []byte("half"))
			case "/flushed":
				_ = say(co, w, "half")
			case "/declared":
				w.Header().Set("Content-Length", fmt.Sprint(64<<10))
				_, _ = w.Write(co, make([]byte, 64<<10))
			case "/panic":
				_ = say(co, w, "half")
				panic("a bug")
			}
			return errSecret
		}
		for _, s := range []*site{start(t, p, fn), start(t, p, fn, recovering)} {
			for _, path := range []string{"/buffered", "/flushed", "/declared", "/panic"} {
				s.get(path).isAborted(t)
			}
			s.logged(errSecret.Error())
		}
	})
}

func TestAnAbortedHTTP10ResponseEndsInAReset(t *testing.T) {
	stalled := make(chan struct{})
	s := start(t, http1, func(co *aio.Co, w *aiohttp.Writer, r *http.Request) error {
		if r.URL.Path == "/stall" {
			defer close(stalled)
			return writeUntilStalled(co, w)
		}
		return errors.Join(say(co, w, "half"), errSecret)
	})
	for _, path := range []string{"/stall", "/fail"} {
		conn, err := net.Dial("tcp", s.addr)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(conn, "GET %s HTTP/1.0\r\n\r\n", path)
		<-stalled
		if _, err := io.Copy(io.Discard, conn); err == nil {
			t.Errorf("%s: the response looks complete", path)
		}
		conn.Close()
	}
}

// A wrappingListener hides its sockets' own methods, as one that limits or counts them does.
type wrappingListener struct{ net.Listener }

func (l wrappingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return struct{ net.Conn }{conn}, err
}

func TestAnAbortedResponseEndsInAResetBehindAWrapper(t *testing.T) {
	loop := aio.Start(t.Context(), new(journal).option())
	defer loop.Stop() //nolint:errcheck // it has no tasks of its own
	server := httptest.NewUnstartedServer(aiohttp.Handler(loop, func(co *aio.Co, w *aiohttp.Writer, _ *http.Request) error {
		return errors.Join(say(co, w, "half"), errSecret)
	}))
	server.Listener = wrappingListener{server.Listener}
	server.Start()
	defer server.Close()
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprint(conn, "GET / HTTP/1.0\r\n\r\n")
	if _, err := io.Copy(io.Discard, conn); err == nil {
		t.Error("the response looks complete")
	}
}

func TestAWriteToAStalledClientCanBeCancelled(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		severed, survived := make(chan error, 1), make(chan bool, 1)
		s := start(t, p, func(co *aio.Co, w *aiohttp.Writer, r *http.Request) error {
			defer close(survived)
			aio.Send(co, severed, writeUntilStalled(co, w))
			aio.Recv(co, r.Context().Done())
			co.Sleep(10 * time.Millisecond)
			aio.Send(co, survived, say(co, w, "more") != nil)
			return nil
		})
		body := s.open("/")
		if err := <-severed; !errors.Is(err, aio.ErrTimeout) {
			t.Errorf("the write ended with %v", err)
		}
		if !<-survived {
			t.Error("the handler was cancelled by its own write, or could write on")
		}
		if _, err := io.Copy(io.Discard, body); err == nil {
			t.Error("the response looks complete")
		}
		s.logged("")
	})
}

// A deafConn reads nothing once it has been told to, as if its host had frozen.
type deafConn struct {
	net.Conn
	deaf *atomic.Bool
	over <-chan struct{}
}

func (c deafConn) Read(p []byte) (int, error) {
	if c.deaf.Load() {
		<-c.over
	}
	return c.Conn.Read(p)
}

func TestAWriteToAFrozenHTTP2ConnectionCanBeCancelled(t *testing.T) {
	t.Parallel()
	var deaf atomic.Bool
	opened, severed := make(chan struct{}), make(chan error, 1)
	s := start(t, protocol{major: 2, encryption: true}, func(co *aio.Co, w *aiohttp.Writer, _ *http.Request) error {
		_ = w.Flush(co)
		aio.Recv(co, opened)
		aio.Send(co, severed, writeUntilStalled(co, w))
		return nil
	})
	s.transport.HTTP2 = &http.HTTP2Config{MaxReceiveBufferPerStream: 1 << 30}
	s.transport.DialContext = func(_ context.Context, network, addr string) (net.Conn, error) {
		conn, err := net.Dial(network, addr)
		return deafConn{conn, &deaf, t.Context().Done()}, err
	}
	s.open("/")
	deaf.Store(true)
	close(opened)
	if err := <-severed; !errors.Is(err, aio.ErrTimeout) {
		t.Errorf("the write ended with %v", err)
	}
	s.logged("outlasted the drain")
}

func TestAClientThatLeavesCancelsTheHandler(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		for path, log := range map[string]string{"/waits": "", "/writes": "", "/cleanup-fails": errSecret.Error()} {
			outcomes := make(chan error, 1)
			s := start(t, p, func(co *aio.Co, w *aiohttp.Writer, _ *http.Request) error {
				return co.Finally(func() error {
					err := say(co, w, "hello")
					for path == "/writes" && err == nil {
						err = say(co, w, "hello")
					}
					co.Sleep(time.Hour)
					return nil
				}, time.Minute, func(outcome error) error {
					aio.Send(co, outcomes, outcome)
					if log != "" {
						return errSecret
					}
					return nil
				})
			})
			s.open(path).Close()
			if err := <-outcomes; !errors.Is(err, aio.ErrCancelled) {
				t.Errorf("%s: outcome = %v", path, err)
			}
			s.logged(log)
		}
	})
}

func TestAWriteThatFindsTheClientGoneIsNoFailure(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		s := start(t, p, func(co *aio.Co, w *aiohttp.Writer, _ *http.Request) error {
			return co.Cleanup(time.Minute, func() error {
				for {
					if err := say(co, w, "hello"); err != nil {
						return fmt.Errorf("greeting: %w", err)
					}
				}
			})
		})
		s.open("/").Close()
		s.logged("")
	})
}

func TestAPanicFailsOnlyItsRequest(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		for path, log := range map[string]string{"/bug": "a bug", "/status": "three digits", "/abort": ""} {
			s := start(t, p, func(co *aio.Co, w *aiohttp.Writer, r *http.Request) error {
				switch r.URL.Path {
				case "/bug":
					panic("a bug")
				case "/status":
					w.WriteHeader(0)
				case "/abort":
					panic(http.ErrAbortHandler)
				}
				return say(co, w, "well")
			})
			s.get(path).isAborted(t)
			s.get("/").is(t, http.StatusOK, "well")
			s.logged(log)
		}
	})
}

func TestStoppingTheLoopAbortsItsHandlersAndRefusesMore(t *testing.T) {
	loop := aio.Start(t.Context())
	server := httptest.NewServer(aiohttp.Handler(loop, func(co *aio.Co, w *aiohttp.Writer, _ *http.Request) error {
		for {
			if err := say(co, w, "more"); err != nil {
				return err
			}
		}
	}))
	defer server.Close()
	s := &site{t: t, url: server.URL, client: server.Client()}
	body := s.open("/")
	if err := loop.Stop(); err != nil {
		t.Error(err)
	}
	if _, err := io.Copy(io.Discard, body); err == nil {
		t.Error("the response looks complete")
	}
	s.get("/").is(t, http.StatusServiceUnavailable, "Service Unavailable\n")
}

func TestAStalledUploadCanBeTimedOutAndAnswered(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		fn := func(co *aio.Co, w *aiohttp.Writer, r *http.Request) error {
			body, patience := aioio.NewReader(r.Body), time.Hour
			defer body.Close()
			if r.URL.Path != "/whole" {
				patience = 100 * time.Millisecond
			}
			var text []byte
			if co.Timeout(patience, func() (err error) { text, err = body.ReadAll(co, 100); return err }) != nil {
				w.WriteHeader(http.StatusRequestTimeout)
			}
			if r.URL.Path == "/flush" {
				return w.Flush(co)
			}
			_, err := w.Write(co, text)
			return err
		}
		for _, s := range []*site{start(t, p, fn), start(t, p, fn, hiding)} {
			for _, path := range []string{"/", "/flush"} {
				upload, sender := io.Pipe()
				go func() { _, _ = io.WriteString(sender, "the start") }()
				ask(s.client, request(t.Context(), s.url+path, upload)).is(t, http.StatusRequestTimeout, "")
				sender.Close()
				ask(s.client, request(t.Context(), s.url+"/whole", strings.NewReader("all"))).is(t, http.StatusOK, "all")
			}
			s.logged("")
		}
	})
}

func TestTheFilesOfAFormAreRemoved(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	s := start(t, http1, func(co *aio.Co, _ *aiohttp.Writer, r *http.Request) error {
		return co.Call(func(context.Context) error { return r.ParseMultipartForm(0) })
	})
	r := request(t.Context(), s.url, strings.NewReader("--b\r\nContent-Disposition: form-data; name=f; filename=f\r\n\r\ntext\r\n--b--\r\n"))
	r.Header.Set("Content-Type", "multipart/form-data; boundary=b")
	ask(s.client, r).is(t, http.StatusOK, "")
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
}

// A slowWriter takes a second for each write, and has no deadlines. The race detector
// sees any use of it that is out of turn.
type slowWriter struct {
	*httptest.ResponseRecorder
	writing bool
}

func (w *slowWriter) Write(p []byte) (int, error) {
	w.writing = true
	time.Sleep(time.Second)
	w.writing = false
	return w.ResponseRecorder.Write(p)
}

// serveSlowly makes one request of fn, and returns what was written and what ServeHTTP panicked with.
func serveSlowly(ctx context.Context, t *testing.T, loop *aio.Loop, fn handler) (body string, panicked any) {
	w := &slowWriter{ResponseRecorder: httptest.NewRecorder()}
	defer func() {
		if body, panicked = w.Body.String(), recover(); w.writing {
			t.Error("ServeHTTP returned in the middle of a write")
		}
	}()
	aiohttp.Handler(loop, fn).ServeHTTP(w, request(ctx, "/", strings.NewReader("upload")))
	return "", nil
}

func TestTasksTakeTurnsToWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := strings.Repeat("a", 100<<10), strings.Repeat("b", 100<<10)
		body, panicked := serveSlowly(t.Context(), t, aio.Start(t.Context()), func(co *aio.Co, w *aiohttp.Writer, _ *http.Request) error {
			return co.Group(func(g *aio.Group) error {
				g.Go(func(co *aio.Co) error { return say(co, w, a) })
				g.Go(func(co *aio.Co) error { return say(co, w, b) })
				return nil
			})
		})
		if body != a+b || panicked != nil {
			t.Errorf("the writes were mixed, or lost: %d bytes, %v", len(body), panicked)
		}
	})
}

func TestATaskThatOutlivesItsHandlerCannotReachTheResponse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		late := make(chan error, 3)
		body, panicked := serveSlowly(t.Context(), t, aio.Start(t.Context()), func(co *aio.Co, w *aiohttp.Writer, r *http.Request) error {
			co.Go(func(co *aio.Co) error {
				aio.Send(co, late, say(co, w, "during"))
				w.Header().Set("After", "yes")
				aio.Send(co, late, say(co, w, "after"))
				_, err := aioio.NewReader(r.Body).ReadAll(co, 100)
				aio.Send(co, late, err)
				return nil
			})
			co.Sleep(time.Millisecond)
			return nil
		})
		if body != "during" || panicked != any(http.ErrAbortHandler) {
			t.Errorf("wrote %q, and ended with %v", body, panicked)
		}
		for i := range cap(late) {
			if <-late == nil {
				t.Errorf("late call %d succeeded", i)
			}
		}
	})
}

func TestTheTaskHasTheRequestsValuesAndDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		type key struct{}
		ctx, cancel := context.WithTimeout(context.WithValue(t.Context(), key{}, "value"), time.Minute)
		defer cancel()
		want, _ := ctx.Deadline()
		var saw string
		_, panicked := serveSlowly(ctx, t, aio.Start(t.Context()), func(co *aio.Co, _ *aiohttp.Writer, _ *http.Request) error {
			return co.Call(func(ctx context.Context) error {
				deadline, _ := ctx.Deadline()
				<-ctx.Done()
				saw = fmt.Sprint(ctx.Value(key{}), " ", deadline.Equal(want), " ", ctx.Err())
				return ctx.Err()
			})
		})
		if saw != "value true context deadline exceeded" || panicked != any(http.ErrAbortHandler) {
			t.Errorf("saw %q, and ended with %v", saw, panicked)
		}
	})
}

func TestTheRequestsDeadlineOutlivesACancelledWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		began := time.Now()
		serveSlowly(ctx, t, aio.Start(t.Context()), func(co *aio.Co, w *aiohttp.Writer, _ *http.Request) error {
			_ = co.Timeout(time.Millisecond, func() error { return say(co, w, "slow") })
			co.Sleep(time.Hour)
			return nil
		})
		if took := time.Since(began); took != time.Minute {
			t.Errorf("the handler ran for %v", took)
		}
	})
}

func TestARequestThatHasEndedStartsNoHandler(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	w := httptest.NewRecorder()
	aiohttp.Handler(aio.Start(t.Context()), func(*aio.Co, *aiohttp.Writer, *http.Request) error { return nil }).ServeHTTP(w, request(ctx, "/", nil))
	if w.Code != http.StatusServiceUnavailable {
		t.Errorf("status = %d", w.Code)
	}
}
