package aiohttp

import (
	"context"
	"maps"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"github.com/aio-go/aio"
)

// past is a deadline that interrupts at once.
var past = time.Unix(1, 0)

// An exchange is net/http's side of one request. Invariants:
//
//   - The loop has it while the task runs, and ServeHTTP's goroutine before and after.
//   - While the task runs, whatever can block is done by a helper goroutine. The task need
//     not wait for that: no deadline frees a write to a stalled HTTP/2 connection.
//   - One goroutine at a time uses rw, apart from setting its deadlines to interrupt another.
//   - ServeHTTP returns only after the helpers have.
type exchange struct {
	rw     http.ResponseWriter
	r      *http.Request
	inner  *http.Request // r as the task sees it
	body   *body         // nil if there is none
	preset http.Header   // what middleware had set

	// net/http ends the request's ctx when a write is interrupted, so the task has its own.
	task tether

	status    int         // zero until the response begins
	header    http.Header // the task's last, if it still matters
	unsent    []byte
	torn      bool  // part of the response is lost
	fault     error // why, if a write failed
	concluded bool

	helpers     sync.WaitGroup
	sent        chan error
	wroteHeader bool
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
	x.task.tie(context.WithoutCancel(r.Context()), r.Context())
}

func (x *exchange) begun() bool { return x.status != 0 }

func (x *exchange) begin(status int, header http.Header) {
	x.status = status
	x.setHeader(header)
}

func (x *exchange) setHeader(header http.Header) {
	if header != nil {
		to := x.rw.Header()
		clear(to)
		maps.Copy(to, header)
	}
}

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
		x.closeIfReading()
		x.rw.WriteHeader(x.status)
	}
	if len(x.unsent) > 0 {
		_, err = x.rw.Write(x.unsent)
		x.unsent = x.unsent[:0]
	}
	return err
}

// closeIfReading keeps HTTP/1 from waiting for the rest of a stalled request before it
// answers, and from using the connection again after that read has been interrupted.
func (x *exchange) closeIfReading() {
	if x.r.ProtoMajor == 1 && x.body != nil && x.body.reading.Load() {
		x.rw.Header().Set("Connection", "close")
	}
}

// finish writes the rest of a response whose handler has succeeded.
func (x *exchange) finish() error {
	if !x.begun() {
		x.begin(http.StatusOK, x.header)
	}
	x.endBody()
	x.fault = x.write()
	x.setHeader(x.header) // for the trailers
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
	x.task.follow(from.life)
	x.helpers.Go(func() {
		if served && x.r.ProtoMajor == 1 {
			reset(from.conn)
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
			reset(conn)
		}
	}
}

// endBody takes the request's body from the task, and interrupts a read that is blocked.
func (x *exchange) endBody() {
	if x.body == nil {
		return
	}
	x.body.Close()
	x.closeIfReading()
	if x.body.reading.Load() && http.NewResponseController(x.rw).SetReadDeadline(past) != nil {
		// Middleware hides the deadlines.
		if x.r.ProtoMajor > 1 {
			x.r.Body.Close()
		} else if from, served := originOf(x.r); served {
			_ = from.conn.SetReadDeadline(past)
		}
	}
	x.body.wait()
}

// close is the last thing that ServeHTTP does, even in a panic.
func (x *exchange) close() {
	if !x.concluded && (x.begun() || x.torn) {
		x.abort()
	} else if !x.concluded {
		x.endBody()
	}
	x.task.release()
	if form := x.inner.MultipartForm; form != nil && form != x.r.MultipartForm {
		_ = form.RemoveAll() // net/http does that only for the request that it made
	}
}
