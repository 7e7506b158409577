package aionet

import (
	"bytes"
	"context"
	"crypto/tls"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/internal/sched"
)

// handshake runs conn's handshake on a goroutine, while a task does its I/O. The
// two share no memory: each flight of records is copied across.
func (c *Conn) handshake(co *aio.Co, conn *tls.Conn, w *wire) error {
	type answer struct {
		flight []byte
		err    error
	}
	var (
		flight  []byte
		asked   aiosync.Event
		answers = make(chan answer, 1)
	)
	courier := func(co *aio.Co) error {
		for {
			asked.Wait(co)
			asked.Clear()
			_, err := c.write(co, flight, false)
			if err == nil && c.in.Len() == 0 {
				_, err = c.in.Source.Receive(co, nil)
			}
			aio.Send(co, answers, answer{c.in.TakeNew(c.in.Len()), err})
		}
	}
	shake := func(ctx context.Context) (struct{}, error) {
		w.await = func() error {
			out := bytes.Clone(w.out.Bytes())
			w.out.Discard(len(out))
			c.end.host.loop.Post(sched.Func(func() {
				flight = out
				asked.Set()
			}))
			select {
			case a := <-answers:
				w.in.Put(a.flight)
				return a.err
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		err := conn.HandshakeContext(ctx)
		w.await = nil
		return struct{}{}, err
	}

	var failure error
	if err := co.Group(func(g *aio.Group) error {
		g.Background(courier).Named("aionet handshake")
		_, failure = aio.Call(co, shake)
		return nil
	}); err != nil {
		return err
	}
	_, err := c.write(co, w.out.Bytes(), false) // the last flight, or the alert that explains a failure
	w.out.Discard(w.out.Len())
	if failure != nil {
		return failure
	}
	return err
}
