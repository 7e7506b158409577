package aiohttp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioio"
)

// closeBound is how long Fetch waits for a body's Close. On a stalled HTTP/2 connection
// that can block, and it then goes on in the background.
const closeBound = time.Second

// Fetch sends r with client, or with [http.DefaultClient] if that is nil, and calls use in
// the task with the response and a reader of its body. It returns the error of the request
// or of use. As with [http.Client.Do], no status is an error. It suspends until the header
// has come, and again as it closes the body, which it does however use ends.
//
// The end of r's own ctx fails the request, or the reading of the body. The transport sees
// the values of that ctx, and behind them the task's. A read that times out in use can be
// made again. Read the body to its end to let HTTP/1 use the connection again.
//
// If cancelled, Fetch gives the request up and closes both bodies. The server may have acted
// on the request all the same.
func Fetch(co *aio.Co, client *http.Client, r *http.Request, use func(*http.Response, *aioio.Reader) error) error {
	f := &fetch{client: cmp.Or(client, http.DefaultClient), r: r, closed: make(chan struct{})}
	closeBodies := sync.OnceFunc(func() { go f.close() })
	defer closeBodies() // within a bound that has ended, the cleanup may not run

	return co.Finally(func() error {
		response, err := aio.Call(co, f.send) //nolint:bodyclose // f.close does
		if err != nil {
			return err
		}
		body := aioio.NewReader(explained{response.Body, f.ctx})
		defer body.Close()
		return use(response, body)
	}, 2*closeBound, func(error) error {
		closeBodies()
		endsWithin(co, f.closed, closeBound)
		return nil
	})
}

// A fetch is one request. Its Call may never begin, or be abandoned, so send and close
// settle between themselves who closes what.
type fetch struct {
	client *http.Client
	r      *http.Request
	closed chan struct{}

	mu       sync.Mutex
	over     bool
	ctx      context.Context
	release  func()    // nil unless send has begun
	download io.Closer // nil unless there is a response
}

func (f *fetch) send(call context.Context) (*http.Response, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.over {
		return nil, aio.ErrCancelled
	}

	own := f.r.Context()
	ctx, release := endingWith(bothValues{call, context.WithoutCancel(own)}, own)
	f.ctx, f.release = ctx, release

	// HTTP/1 does not give a request up while a Read of its body is blocked, as one of a pipe
	// or of a stalled client's request can be. A body that can be had again is in memory.
	r := f.r.WithContext(ctx)
	if upload := r.Body; upload != nil && upload != http.NoBody && r.GetBody == nil {
		r.Body = detach(ctx, upload)
	}

	response, err := f.client.Do(r)
	if err == nil {
		f.download = response.Body
	}
	return response, err
}

func (f *fetch) close() {
	defer close(f.closed)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.over = true
	if f.release != nil {
		f.release()
	} else if f.r.Body != nil {
		f.r.Body.Close()
	}
	if f.download != nil {
		f.download.Close()
	}
}

// endingWith returns a child of parent that also ends when second does, with the same Err.
func endingWith(parent, second context.Context) (_ context.Context, release func()) {
	expire := context.CancelFunc(func() {})
	deadline, expires := second.Deadline()
	if expires {
		parent, expire = context.WithDeadline(parent, deadline)
	}
	ctx, cancel := context.WithCancelCause(parent)
	ended := func() {
		// Only the timer can say DeadlineExceeded, so nothing may overtake it.
		if !expires || !errors.Is(second.Err(), context.DeadlineExceeded) {
			cancel(context.Cause(second))
		}
	}
	if second.Err() != nil {
		ended()
	}
	stop := context.AfterFunc(second, ended)
	return ctx, func() {
		stop()
		cancel(nil)
		expire()
	}
}

// bothValues is a ctx with another's values in front of its own.
type bothValues struct {
	context.Context
	front context.Context
}

func (c bothValues) Value(key any) any {
	if value := c.front.Value(key); value != nil {
		return value
	}
	return c.Context.Value(key)
}

// explained is a body that fails with the cause of its ctx, once that has ended. HTTP/2 would
// give no cause, or tell of the server's answer to the cancellation.
type explained struct {
	body io.Reader
	ctx  context.Context
}

func (e explained) Read(p []byte) (int, error) {
	n, err := e.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = cmp.Or(context.Cause(e.ctx), err)
	}
	return n, err
}

// detach returns a view of upload whose Read ends with ctx, whatever upload's own does.
func detach(ctx context.Context, upload io.ReadCloser) io.ReadCloser {
	r, w := io.Pipe()
	closeUpload := sync.OnceValue(upload.Close)
	context.AfterFunc(ctx, func() {
		w.CloseWithError(context.Cause(ctx))
		_ = closeUpload()
	})
	go func() {
		_, err := io.Copy(w, upload)
		w.CloseWithError(err)
		_ = closeUpload()
	}()
	return r
}
