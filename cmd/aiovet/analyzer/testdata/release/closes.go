package release

import (
	"bufio"
	"compress/gzip"
	"context"
	"database/sql"
	"errors"
	"io"
	"os"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/cmd/aiovet/analyzer/testdata/library"
)

type conn = library.Conn

func handshake(co *aio.Co) (*conn, error) {
	c, err := library.Dial(co)
	if err != nil {
		return nil, err
	}
	if err := c.Ask(co); err != nil {
		c.Close() // want `^c.Close is called only if c.Ask returns an error, and a cancellation unwinds past it; .* Co.Finally$`
		return nil, err
	}
	return c, nil
}

func otherErrorPaths(co *aio.Co, a, b, c, d *conn, p interface{ Discard(*conn) }) error {
	err := co.Timeout(time.Second, func() error { return a.Ask(co) })
	if err != nil {
		return errors.Join(err, a.Close()) // want `only if co.Timeout returns`
	}
	switch err := b.Ask(co); {
	case err != nil:
		library.HangUp(b) // want `library.HangUp is called only if`
	}
	fail := func(err error) error { c.Close(); return err }
	if err := c.Ask(co); err != nil {
		return fail(err) // want `fail is called only if`
	}
	if err = d.Ask(co); err == nil {
		return nil
	}
	p.Discard(d) // want `p.Discard is called only if`
	return err
}

type client struct{ conn *conn }

func (c *client) fail(err error) error { c.conn.Close(); return err }

func (c *client) roundTrip(co *aio.Co) error {
	if err := c.conn.Ask(co); err != nil {
		return c.fail(err) // want `c.fail is called only if c.conn.Ask`
	}
	return nil
}

func testedInPlace(co *aio.Co, c *conn) {
	if c.Ask(co) != nil {
		c.Close() // want `only if c.Ask returns`
	}
}

func second(co *aio.Co) (a, b *conn, err error) {
	if a, err = library.Dial(co); err != nil {
		return nil, nil, err
	}
	if b, err = library.Dial(co); err != nil {
		a.Close() // want `a.Close is called only if library.Dial`
	}
	return a, b, err
}

func afterAnotherSuspension(co *aio.Co, check func() error) (*conn, error) {
	c, _ := library.Dial(co)
	co.Yield()
	if _, err := os.Stat("ready"); err != nil {
		c.Close() // want `co.Yield skips c.Close`
		return nil, err
	}
	return c, nil
}

func temporaryFile(co *aio.Co) error {
	f, _ := os.CreateTemp("", "")
	defer f.Close()
	if err := co.Call(func(context.Context) error { return f.Sync() }); err != nil {
		os.Remove(f.Name()) // want `os.Remove is called only if co.Call`
		return err
	}
	return nil
}

func transactionWithoutACtx(co *aio.Co, db *sql.DB) error {
	tx, _ := aio.Call(co, func(context.Context) (*sql.Tx, error) { return db.Begin() })
	if err := work(co); err != nil {
		return co.Call(func(context.Context) error { return tx.Rollback() }) // want `tx.Rollback is called only if work`
	}
	return nil
}

func atTheEnd(co *aio.Co) error {
	c, _ := library.Dial(co)
	return errors.Join(c.Ask(co), c.Close()) // want `c.Ask skips c.Close`
}

func deferredLate(co *aio.Co) {
	a, _ := library.Dial(co)
	b, _ := library.Dial(co)
	defer a.Close() // want `library.Dial unwinds before a.Close is deferred`
	defer b.Close()
}

func (*client) serve(co *aio.Co, l *aionet.Listener) error { return aionet.Serve(co, l, nil) }

func closedByAHelper(co *aio.Co, c *client) error {
	l, _ := aionet.Listen(co, "tcp", ":0")
	work(co)
	return c.serve(co, l) // want `^a cancellation in work skips the release in c.serve; defer l.Close\(\) right after aionet.Listen$`
}

func deferredInAScope(co *aio.Co) error {
	c, _ := library.Dial(co)
	work(co)
	return co.Timeout(time.Second, func() error {
		defer c.Close() // want `work unwinds before c.Close is deferred`
		return c.Ask(co)
	})
}

// The rest is correct.

func underAFlag(co *aio.Co) (*conn, error) {
	c, err := library.Dial(co)
	if err != nil {
		return nil, err
	}
	ready := false
	defer func() {
		if !ready {
			c.Close()
		}
	}()
	if err := c.Ask(co); err != nil {
		return nil, err
	}
	ready = true
	return c, nil
}

func alsoDeferred(co *aio.Co, c *conn) error {
	defer library.HangUp(c)
	return co.Timeout(time.Second, func() error {
		if err := c.Ask(co); err != nil {
			return c.Close()
		}
		return nil
	})
}

func byFinally(co *aio.Co) (*conn, error) {
	c, _ := library.Dial(co)
	return c, co.Finally(func() error { return c.Ask(co) }, time.Second, func(outcome error) error {
		if outcome != nil {
			return c.Close()
		}
		return nil
	})
}

func seesErrors(co *aio.Co, c *conn, r *aioio.Reader) {
	if err := co.Intercept(func() error { return c.Ask(co) }); err != nil {
		c.Close()
	}
	if _, err := bufio.NewReader(r.IO(co)).ReadString('\n'); err != nil {
		r.Close()
	}
}

func failsWithoutSuspending(co *aio.Co) (*conn, error) {
	c, err := library.Dial(co)
	if err != nil {
		library.HangUp(c)
		return nil, err
	}
	if _, err := os.Stat("ready"); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func settle(co *aio.Co, c *conn) error {
	if err := c.Ask(co); err != nil {
		return c.Close()
	}
	return nil
}

func inACleanup(co *aio.Co, c *conn) error {
	return co.Cleanup(time.Second, func() error { return settle(co, c) })
}

func oneErrorOnly(co *aio.Co, c *conn) {
	if err := c.Ask(co); errors.Is(err, io.EOF) {
		c.Close()
	}
}

func retries(co *aio.Co) {
	for {
		c, err := library.Dial(co)
		if err != nil {
			co.Sleep(time.Second)
			continue
		}
		c.Close()
	}
}

func endsWithItsCtx(co *aio.Co, db *sql.DB) error {
	tx, _ := aio.Call(co, func(ctx context.Context) (*sql.Tx, error) { return db.BeginTx(ctx, nil) })
	if err := work(co); err != nil {
		return co.Call(func(context.Context) error { return tx.Rollback() })
	}
	return nil
}

func closeOnlyFlushes(co *aio.Co, w io.Writer) error {
	z := gzip.NewWriter(w)
	work(co)
	return z.Close()
}

func closedByServe(co *aio.Co, l *aionet.Listener) error {
	return aionet.Serve(co, l, func(co *aio.Co, c *aionet.Conn) error {
		if _, err := c.Write(co, nil); err != nil {
			c.Close()
		}
		return nil
	})
}

func (c *client) pump(co *aio.Co) error {
	if err := c.conn.Ask(co); err != nil {
		c.fail(err)
		return nil
	}
	return nil
}

func handsOver(co *aio.Co, g *aio.Group) {
	for {
		c, _ := library.Dial(co)
		g.Go(func(co *aio.Co) error {
			defer c.Close()
			return c.Ask(co)
		})
	}
}
