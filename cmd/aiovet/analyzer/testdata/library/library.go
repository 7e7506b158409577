// Package library stands for a dependency, which is known only by its facts.
package library

import (
	"log"
	"net/http"
	"time"

	"github.com/aio-go/aio"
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

func Detach(fn func()) { go fn() }
