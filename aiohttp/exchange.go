package aiohttp

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"github.com/aio-go/aio/internal/hangup"

	"github.com/aio-go/aio"
)

// past is a deadline that interrupts at once.
var past = time.Unix(1, 0)

// An exchange is net/http's side of one request. Invariants:
//
//   - The loop has it while the task runs, and ServeHTTP's goroutine before and after.
//   - While the task runs, whatever can block is done by a helper goroutine. The task need
//     not wait for that: no deadline frees a write to a stalled HTTP/2 connection.
//   - The loop never touches rw: even a read of the body can, under [http.MaxBytesHandler].
//   - One goroutine at a time uses rw, apart from setting its deadlines to interrupt another.
//   - ServeHTTP returns only after the helpers have.
type exchange struct {
	rw     http.ResponseWriter
	r      *http.Request
	inner  *http.Request // r as the task sees it
	body   *body         // nil if there is none
	preset http.Header   // what middleware had set

	ctx    taskContext
	expire context.CancelFunc // of the deadline that outlives an interruption, or nil

	status    int         // zero until the response begins
	header    http.Header // the task's as the response began, or nil if it has not asked for it
	trailer   http.Header // the task's at its end, if it has trailers
	unsent    []byte
	torn      bool  // part of the response is lost
	fault     error // why, if a write failed
	concluded bool

	helpers     sync.WaitGroup
	sent        chan error
	wroteHeader bool
	readCut     bool // a read of the body has been interrupted
	severed     bool // the connection or stream is being broken from this side
}

func (x *exchange) open(rw http.ResponseWriter, r *http.Request) {
	x.rw, x.r, x.inner = rw, r, r
	if header := rw.Header(); len(header) > 0 {
		x.preset = header.Clone()
	}
	if r.Body != nil && r.Body != http.NoBody {
		x.body = &body{from: r.Body}
		x.inner = r.WithContext(r.Context())
		x.inner.Body = x.body
	}
	x.ctx.Context, x.ctx.done = r.Context(), make(chan struct{})
}

// watchClient makes the end of the request's ctx cancel the task.
func (x *exchange) watchClient() {
	if !x.severed {
		x.ctx.follow(x.r.Context())
	}
}

func (x *exchange) begun() bool { return x.status != 0 }

// start has a helper write what is unsent, and gives its result.
func (x *exchange) start(flush bool) <-chan error {
	if x.sent == nil {
		x.sent = make(chan error, 1)
	}
	x.helpers.Go(func() {
		defer func() {
			if value := recover(); value != nil { // in middleware, where net/http would have caught it
				x.sent <- &aio.PanicError{Value: value, Stack: debug.Stack()}
			}
		}()
		err := x.write()
		if err == nil && flush {
			err = http.NewResponseController(x.rw).Flush()
		}
		x.sent <- err
	})
	return x.sent
}

func (x *exchange) write() (err error) {
	if !x.wroteHeader {
		x.wroteHeader = true
		if x.header != nil {
			clear(x.rw.Header())
			maps.Copy(x.rw.Header(), x.header)
		}
		x.closeIfStalled()
		x.rw.WriteHeader(cmp.Or(x.status, http.StatusOK))
	}
	if len(x.unsent) > 0 {
		_, err = x.rw.Write(x.unsent)
		x.unsent = x.unsent[:0]
	}
	return err
}

// closeIfStalled keeps HTTP/1 from waiting for the rest of a stalled request before it
// answers, and from using the connection again after that read has been interrupted.
func (x *exchange) closeIfStalled() {
	if x.r.ProtoMajor == 1 && x.body != nil && (x.readCut || x.body.reading.Load()) {
		x.rw.Header().Set("Connection", "close")
	}
}

// finish writes the rest of a response whose handler has succeeded.
func (x *exchange) finish() error {
	x.endBody()
	x.fault = x.write()
	maps.Copy(x.rw.Header(), x.trailer)
	x.concluded = x.fault == nil
	return x.fault
}

// refuse answers with nothing but a status.
func (x *exchange) refuse(status int) {
	x.endBody()
	http.Error(x.rw, http.StatusText(status), status)
	x.concluded = true
}

// interrupt breaks the connection or stream, without blocking and without cancelling the task.
func (x *exchange) interrupt() {
	x.torn, x.severed = true, true
	from, served := originOf(x.r)
	life := from.life
	if deadline, ok := x.ctx.Deadline(); ok {
		life, x.expire = context.WithDeadline(life, deadline)
	}
	x.ctx.follow(life)
	x.helpers.Go(func() {
		if served && x.r.ProtoMajor == 1 {
			_ = hangup.Reset(from.conn)
		}
		x.expireDeadlines()
	})
}

func (x *exchange) expireDeadlines() {
	control := http.NewResponseController(x.rw)
	_ = control.SetWriteDeadline(past)
	_ = control.SetReadDeadline(past) // before HTTP/1 writes or closes, it reads the rest of the request
}

// abort breaks the response, so that not even middleware which recovers panics can complete it.
func (x *exchange) abort() {
	x.concluded = true
	if !x.severed {
		x.expireDeadlines()
	}
	x.helpers.Wait()
	x.endBody()
	if !x.r.ProtoAtLeast(1, 1) { // there a plain close is how a whole body ends
		if conn, _, err := http.NewResponseController(x.rw).Hijack(); err == nil {
			_ = hangup.Reset(conn)
		}
	}
}

// endBody takes the request's body from the task, and interrupts a read that is blocked.
func (x *exchange) endBody() {
	if x.body == nil {
		return
	}
	x.body.Close()
	x.readCut = x.readCut || x.body.reading.Load()
	if x.readCut && http.NewResponseController(x.rw).SetReadDeadline(past) != nil {
		// Middleware hides the deadlines.
		if x.r.ProtoMajor > 1 {
			x.r.Body.Close()
		} else if from, served := originOf(x.r); served {
			_ = from.conn.SetReadDeadline(past)
		}
	}
	x.body.wait()
	x.closeIfStalled()
}

// close is the last thing that ServeHTTP does, even in a panic.
func (x *exchange) close() {
	if !x.concluded && (x.begun() || x.torn) {
		x.abort()
	} else if !x.concluded {
		x.endBody()
	}
	if x.ctx.unfollow != nil {
		x.ctx.unfollow()
	}
	if x.expire != nil {
		x.expire()
	}
	if form := x.inner.MultipartForm; form != nil && form != x.r.MultipartForm {
		_ = form.RemoveAll() // net/http does that only for the request that it made
	}
}
