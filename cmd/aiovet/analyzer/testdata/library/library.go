// Package library stands for a dependency, which is known only by its facts.
package library

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"sync"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

type Client struct{}

func (c *Client) Ping() error { return c.get("/ping") }

func (*Client) get(path string) error {
	_, err := http.Get(path)
	return err
}

func Take[T any](ch chan T) T { return <-ch }

func Brief() {
	time.Sleep(time.Microsecond) //aiovet:ignore too short to matter
}

func InBackground() { go time.Sleep(time.Second) }

func Pause(co *aio.Co) { co.Sleep(time.Second) }

func Launch(co *aio.Co) { co.Go(func(co *aio.Co) error { Pause(co); return nil }) }

func LogPanic() {
	if r := recover(); r != nil {
		log.Print(r)
	}
}

func Try(fn func()) {
	defer LogPanic()
	fn()
}

func Retry(fn func() error) {
	for fn() != nil {
	}
}

func Locked(mu *sync.Mutex, fn func()) {
	mu.Lock()
	defer mu.Unlock()
	fn()
}

func Detach(fn func()) { go fn() }

type Conn struct{ broken bool }

func Dial(co *aio.Co) (*Conn, error) { co.Yield(); return new(Conn), nil }

func (*Conn) Ask(co *aio.Co) error { co.Yield(); return nil }

func (*Conn) Close() error { return nil }

func HangUp(c *Conn) {
	if c != nil {
		c.Close()
	}
}

type Pool struct {
	idle     []*Conn
	slots    aiosync.Semaphore
	failures int
}

func (p *Pool) Done(c *Conn, err error) { p.DoneIf(c, err == nil) }

func (p *Pool) DoneIf(c *Conn, healthy bool) {
	if healthy {
		p.idle = append(p.idle, c)
	}
}

func (p *Pool) DoneAt(c *Conn, err *error) { p.Done(c, *err) }

func (p *Pool) DoneUnless(c *Conn, err error, finished bool) { p.DoneIf(c, finished && err == nil) }

func (p *Pool) Note(err error) {
	if err == nil {
		log.Print("fine")
		return
	}
	p.failures++
}

func Annotate(err *error) {
	if *err != nil {
		*err = fmt.Errorf("asking: %w", *err)
	}
}

func (p *Pool) Enter(co *aio.Co) { p.slots.Acquire(co) }
func (p *Pool) Leave()           { p.slots.Release() }

var global aiosync.Mutex

func Begin(co *aio.Co) { global.Lock(co) }
func End()             { global.Unlock() }

type Stream struct{ resp *http.Response }

func OpenStream(ctx context.Context) (*Stream, error) {
	resp, err := send(ctx)
	return &Stream{resp}, err
}

func send(ctx context.Context) (*http.Response, error) {
	req, _ := http.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
	return http.DefaultClient.Do(req)
}

func Get(co *aio.Co) (*http.Response, error) { return aio.Call(co, send) }

func CallWithin[T any](co *aio.Co, fn func(context.Context) (T, error)) (v T, err error) {
	err = co.Timeout(time.Second, func() (err error) { v, err = aio.Call(co, fn); return err })
	return v, err
}

func (p *Pool) With(c *Conn, fn func() error) (err error) {
	defer p.DoneAt(c, &err)
	return fn()
}

func (p *Pool) Through(c *Conn, fn func() error) error { return p.With(c, fn) }

func (p *Pool) Borrow(c *Conn, fn func() error) {
	if err := fn(); err != nil {
		c.Close()
	}
}
