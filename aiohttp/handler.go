package aiohttp

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"

	"github.com/aio-go/aio/internal/failure"

	"github.com/aio-go/aio"
)

// Handler returns a handler that runs fn as a task of l, with the request's values.
// A client that leaves cancels the task, and so does any other end of the request's
// ctx. The task's own interrupted write does not.
//
// If fn returns nil, the rest of the response is sent. If it returns an error, that goes
// to the loop's logger, and never to the client. The client gets a bare 500 if fn has not
// begun the response, and otherwise the response is aborted. It is aborted too if fn is
// cancelled. A panic is raised again in ServeHTTP, and does not stop the loop. Once the
// loop has stopped, the answer is 503.
//
// r.Body blocks, so read it through aioio.NewReader. A read that is still blocked when
// fn ends is interrupted. Neither w nor r.Body works after that.
func Handler(l *aio.Loop, fn func(co *aio.Co, w *Writer, r *http.Request) error) http.Handler {
	return http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		v := &visit{fn: fn}
		v.w.out.open(rw, r)
		defer v.w.out.close()
		defer unwrapAbort()
		v.conclude(l.Do(&v.w.out.ctx, v.run))
	})
}

// A visit is one request's task, and how that ended.
type visit struct {
	fn       func(*aio.Co, *Writer, *http.Request) error
	w        Writer
	logger   *slog.Logger // nil if fn never ran
	returned bool
	cause    error // of the cancellation that unwound it
}

func (v *visit) run(co *aio.Co) error {
	if err := v.w.out.r.Context().Err(); err != nil {
		return err
	}
	v.logger = co.Logger()
	// Watching the client costs much of what a small request does, and a task that never
	// suspends cannot be cancelled. So that begins on the next turn.
	defer co.After(0, v.w.out.watchClient)()
	defer v.w.end()
	err := co.Catch(func() error { return v.fn(co, &v.w, v.w.out.inner) }, func(cause error) error {
		v.cause = cause
		return nil
	})
	v.returned = true
	return err
}

// conclude ends the response, once the task has ended with err.
func (v *visit) conclude(err error) {
	out := &v.w.out
	if v.logger == nil {
		out.refuse(http.StatusServiceUnavailable)
		return
	}
	if err == nil && !out.torn {
		if err = out.finish(); err == nil {
			return
		}
	}
	v.report(cmp.Or(err, out.fault))
	if !v.returned || out.begun() || out.torn {
		out.abort()
		panic(http.ErrAbortHandler)
	}
	out.refuse(http.StatusInternalServerError)
}

// report logs err, unless all it says is that the task was cancelled or the client left.
func (v *visit) report(err error) {
	r := v.w.out.r
	expected := []error{v.cause}
	left := r.Context().Err() != nil
	if left || !v.returned {
		expected = append(expected, aio.ErrCancelled)
	}
	if body := v.w.out.body; left && body != nil {
		expected = append(expected, body.fault())
	}
	// HTTP/2 can fail a write a moment before it ends the request's ctx.
	fault := v.w.out.fault
	if _, panicked := errors.AsType[*aio.PanicError](fault); !panicked {
		expected = append(expected, fault)
	}
	if err == nil || failure.EndsIn(err, expected...) {
		return
	}
	level, message := slog.LevelError, "aiohttp: a handler failed"
	if !v.returned {
		level, message = slog.LevelWarn, "aiohttp: a handler met an error as it was cancelled"
	}
	v.logger.Log(r.Context(), level, message, "method", r.Method, "path", r.URL.Path, "peer", r.RemoteAddr, "err", err)
}

// unwrapAbort lets net/http know its own way to abort quietly, which it compares with ==.
func unwrapAbort() {
	value := recover()
	if p, ok := value.(*aio.PanicError); ok && p.Value == any(http.ErrAbortHandler) {
		value = p.Value
	}
	if value != nil {
		panic(value)
	}
}
