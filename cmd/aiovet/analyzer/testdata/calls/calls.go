// Package calls shows where each of aio's calls runs the function that it is given.
package calls

import (
	"bufio"
	"context"
	"database/sql"
	"io"
	"iter"
	"net/http"
	"sync"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioflow"
	"github.com/aio-go/aio/aiohttp"
	"github.com/aio-go/aio/aioio"
	"github.com/aio-go/aio/aiosql"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/cmd/aiovet/analyzer/testdata/library"
)

func work(co *aio.Co) error { co.Yield(); return nil }

func bridges(ctx context.Context, co *aio.Co, l *aio.Loop, h aio.Handle, r *aioio.Reader) {
	co.Call(func(context.Context) error { return work(co) })  // want `used on a goroutine`
	co.Call(func(context.Context) error { return r.Close() }) // want `r.Close is called on a goroutine`
	l.Do(ctx, work)                                           // want `aio.Loop.Do blocks the loop`
	l.Post(func(*aio.Co) error { return work(co) })           // want `co belongs to another task`
	co.Watch(h, func() { work(co) })                          // want `work needs a task`
}

func defers(co *aio.Co, g *aio.Group) {
	co.Defers(time.Second, func(d *aio.Defers) error { // want `the error of Defers is dropped`
		d.Add(func(*aio.Co, error) error { time.Sleep(time.Second); return nil }) // want `time.Sleep blocks`
		g.Go(func(child *aio.Co) error {
			d.Add(func(*aio.Co, error) error { return work(child) }) // want `child belongs to another task`
			return nil
		})
		return nil
	})
}

func underAMutex(co *aio.Co, mu *sync.Mutex, r *aioio.Reader) {
	mu.Lock()
	co.Pace() // want `co.Pace suspends after mu.Lock`
	mu.Unlock()
	mu.Lock()
	co.Intercept(func() error { return work(co) }) // want `co.Intercept suspends after mu.Lock`
	mu.Unlock()
	mu.Lock()
	bufio.NewReader(r.IO(co)).ReadByte() // want `ReadByte suspends after mu.Lock`
	mu.Unlock()
}

func rethrows(co *aio.Co) error {
	defer func() { recover() }() // want `recover can swallow`
	return co.Rethrow(nil)
}

func intercepts(co *aio.Co) iter.Seq[int] {
	return func(yield func(int) bool) {
		_ = co.Intercept(func() error { yield(1); return nil }) // want `yield is called inside co.Intercept`
	}
}

func transaction(co *aio.Co, db *sql.DB) error {
	return aiosql.Tx(co, db, nil, func(tx *sql.Tx) error {
		tx.Exec("") // want `sql.Tx.Exec blocks the loop`
		return co.Call(func(ctx context.Context) error { _, err := tx.ExecContext(ctx, ""); return err })
	})
}

func flows(co *aio.Co, f aioflow.Flow[int]) aioflow.Flow[int] {
	aioflow.Merge(f, func(*aio.Co, func(*aio.Co, int)) error { return work(co) })                               // want `co belongs to another task`
	aioflow.Map(f, 1, func(co *aio.Co, _ int) (*http.Response, error) { return library.Get(co) }).Each(co, nil) // want `ends with the task of aioflow.Map`
	f.Each(co, func(int) error { time.Sleep(time.Second); return work(co) })                                    // want `time.Sleep blocks`
	return func(_ *aio.Co, emit func(*aio.Co, int)) error {
		emit(co, 1) // want `co belongs to another task`
		return nil
	}
}

func emitUnwinds(mu *aiosync.Mutex) aioflow.Flow[int] {
	return func(co *aio.Co, emit func(*aio.Co, int)) error {
		mu.Lock(co)
		emit(co, 1)
		mu.Unlock() // want `emit skips mu.Unlock`
		return nil
	}
}

func pools(co *aio.Co, mu *sync.Mutex) {
	p := aiosync.NewPool(1, library.Get, nil)                                          // want `that library.Get returns needs the ctx`
	p.Use(co, func(*http.Response) error { time.Sleep(time.Second); return work(co) }) // want `time.Sleep blocks`
	mu.Lock()
	aiosync.Select(co) // want `aiosync.Select suspends after mu.Lock`
	mu.Unlock()
}

func serves(outer *aio.Co, req *http.Request) {
	aiohttp.Handler(outer.Loop(), func(co *aio.Co, w *aiohttp.Writer, r *http.Request) error {
		io.ReadAll(r.Body)    // want `io.ReadAll blocks the loop`
		return w.Flush(outer) // want `outer belongs to another task`
	})
	aiohttp.Fetch(outer, nil, req, func(resp *http.Response, body *aioio.Reader) error {
		io.ReadAll(resp.Body) // want `io.ReadAll blocks the loop`
		_, err := io.ReadAll(body.IO(outer))
		return err
	})
}

// The rest is correct.

func scopesAroundEmit() aioflow.Flow[int] {
	return func(co *aio.Co, yield func(*aio.Co, int)) error {
		return co.Group(func(g *aio.Group) error {
			g.Go(func(co *aio.Co) error { yield(co, 1); return nil })
			return co.Timeout(time.Second, func() error { yield(co, 2); return nil })
		})
	}
}

func neverSuspends(co *aio.Co, mu *sync.Mutex, l *aio.Loop, h aio.Handle, d *aio.Defers) {
	mu.Lock()
	defer mu.Unlock()
	defer co.Watch(h, func() {})()
	defer co.Rethrow(nil)
	l.Post(work)
	d.Add(func(*aio.Co, error) error {
		defer work(co)
		return work(co)
	})
}

func fromAGoroutine(ctx context.Context, co *aio.Co, l *aio.Loop, f *aio.Future[int]) error {
	return co.Call(func(context.Context) error {
		time.Sleep(time.Second)
		l.Post(func(*aio.Co) error { return f.SetResult(1) })
		return l.Do(ctx, work)
	})
}
