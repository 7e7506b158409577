package outcome

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiovet/analyzer/testdata/library"
)

type conn = library.Conn

type pool struct {
	idle []*conn
	free chan *conn
}

func (p *pool) put(c *conn, err error) {
	if err != nil {
		c.Close()
		return
	}
	p.idle = append(p.idle, c)
}

func (p *pool) giveUp(c *conn, broken bool) {
	if !broken {
		select {
		case p.free <- c:
		default:
		}
	}
}

func isBad(err error) bool {
	switch err {
	case nil, io.EOF:
		return false
	}
	return true
}

func (p *pool) sort(c *conn, err error) { p.giveUp(c, isBad(err)) }

func (p *pool) finish(c *conn, err error, finished bool) { p.giveUp(c, !finished || err != nil) }

func handsTheError(co *aio.Co, p *pool, l *library.Pool, c *conn) (err error) {
	defer func() { p.put(c, err) }()                                      // want `err still nil`
	defer func() { p.sort(c, err) }()                                     // want `err still nil`
	defer func() { p.giveUp(c, err != nil) }()                            // want `err still nil`
	defer func() { p.put(c, errors.Join(err, nil)) }()                    // want `err still nil`
	defer func() { ok := err == nil; l.DoneIf(c, ok) }()                  // want `err still nil`
	defer func() { l.Done(c, err) }()                                     // want `err still nil`
	defer l.DoneAt(c, &err)                                               // want `err still nil`
	defer func(e *error) { p.put(c, *e) }(&err)                           // want `err still nil`
	defer func() { p.giveUp(c, err != nil && !errors.Is(err, io.EOF)) }() // want `err still nil`
	done := func() { p.put(c, err) }
	defer done() // want `err still nil`
	return c.Ask(co)
}

func toWhatCannotBeSeen(co *aio.Co, p interface{ Put(*conn, error) }, release func(error), w *io.PipeWriter, c *conn) (err error) {
	defer func() { p.Put(c, err) }()         // want `err still nil`
	defer func() { release(err) }()          // want `err still nil`
	defer func() { w.CloseWithError(err) }() // want `err still nil`
	return c.Ask(co)
}

type generic[T any] struct{ idle []T }

func (g *generic[T]) back(v T, err error) {
	if err == nil {
		g.idle = append(g.idle, v)
	}
}

func otherDecisions(co *aio.Co, g *generic[*conn], c *conn, f *os.File, cache map[string]string) (text string, err error) {
	defer func() { g.back(c, err) }() // want `err still nil`
	defer func() {
		if err != nil && !errors.Is(err, io.EOF) { // want `err still nil`
			library.HangUp(c)
		}
	}()
	defer func() {
		if closeErr := f.Close(); err == nil { // want `err still nil`
			err = closeErr
		}
		if err != nil {
			os.Remove(f.Name())
		}
	}()
	defer func() {
		if err == nil { // want `err still nil`
			cache["key"] = text
		}
	}()
	defer func() {
		_ = co.Cleanup(time.Second, func() error {
			if err == nil { // want `err still nil`
				return c.Ask(co)
			}
			return nil
		})
	}()
	return "", co.Timeout(time.Second, func() error { return c.Ask(co) })
}

func hopefulFlags(co *aio.Co, p *pool, l *library.Pool, c *conn) error {
	healthy := true
	var broken, failed bool
	defer func() { l.DoneIf(c, healthy) }() // want `healthy still true`
	defer func() { p.giveUp(c, broken) }()  // want `broken still false`
	defer func() {
		if failed { // want `failed still false`
			c.Close()
		}
	}()
	if err := c.Ask(co); err != nil {
		healthy, broken = false, true
		return err
	}
	err := c.Ask(co)
	failed = err != nil
	return err
}

type session struct {
	conn   *conn
	pool   *pool
	broken bool
}

func (s *session) end() { s.pool.giveUp(s.conn, s.broken) }

func (s *session) hopefulField(co *aio.Co) error {
	defer s.end() // want `broken still false`
	err := s.conn.Ask(co)
	if err != nil {
		s.broken = true
	}
	return err
}

func (s *session) marks(co *aio.Co) (err error) {
	defer func() {
		if err != nil { // want `err still nil`
			s.broken = true
		}
	}()
	return s.conn.Ask(co)
}

func (s *session) copies(co *aio.Co) (err error) {
	defer func() { s.broken = err != nil; s.end() }() // want `err still nil`
	return s.conn.Ask(co)
}

var errUnfinished = errors.New("unfinished")

func sentinelIsOverwritten(co *aio.Co, p *pool, c *conn) error {
	err := errUnfinished
	defer func() { p.put(c, err) }() // want `err still nil`
	if err = c.Ask(co); err != nil {
		return err
	}
	err = c.Ask(co)
	return err
}

func (p *pool) with(c *conn, fn func() error) (err error) {
	defer func() { p.put(c, err) }()
	return fn()
}

func inCodeThatKnowsNoTasks(co *aio.Co, p *pool, l *library.Pool, c *conn) {
	ask := func() error { return c.Ask(co) }
	p.with(c, ask)    // want `^the function passed to p.with can unwind, which skips or misleads its cleanup; .* Co.Intercept`
	l.With(c, ask)    // want `passed to l.With can unwind`
	l.Borrow(c, ask)  // want `passed to l.Borrow can unwind`
	l.Through(c, ask) // want `passed to l.Through can unwind`
}

// The rest is correct.

func givesItAnError(co *aio.Co, p *pool, l *library.Pool, c *conn) {
	ask := func() error { return c.Ask(co) }
	p.with(c, func() error { return co.Intercept(ask) })
	l.With(c, c.Close)
	library.Retry(ask)
}

type stats struct {
	mu      sync.Mutex
	good    int
	bad     atomic.Int64
	last    error
	lastFor map[string]time.Time
}

func (s *stats) add(name string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.last = err; err != nil {
		s.bad.Add(1)
		s.dump()
		return
	}
	s.success(name)
}

func (s *stats) success(name string) { s.good++; s.lastFor[name] = time.Now() }

func (s *stats) dump() {
	f, _ := os.Create("stats")
	defer f.Close()
}

func wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("wrapped: %w", err)
}

func logsWrapsOrRecords(co *aio.Co, s *stats, l *library.Pool, c *conn, span interface{ End(error) }, hits interface{ Inc() }, cancel context.CancelCauseFunc) (err error) {
	defer func() { s.add("ask", err) }()
	defer func() { l.Note(err) }()
	defer func() { err = wrap(err) }()
	defer library.Annotate(&err)
	defer func() { slog.Info("asked", "ok", err == nil, "err", err) }()
	defer func() { span.End(err) }()
	defer func() { cancel(err) }()
	defer func() { err = errors.Join(err, c.Close()) }()
	defer func() {
		if err == nil {
			hits.Inc()
			slog.With("a", 1).Info("asked")
		}
	}()
	return c.Ask(co)
}

func doubtfulFlags(co *aio.Co, p *pool, l *library.Pool, c *conn) (err error) {
	var healthy, finished bool
	broken := true
	defer func() { l.DoneIf(c, healthy) }()
	defer func() { p.giveUp(c, broken) }()
	defer func() { p.finish(c, err, finished) }()
	defer func() { l.DoneUnless(c, err, finished) }()
	defer func() {
		if !finished {
			err = errUnfinished
		}
		p.put(c, err)
	}()
	defer func() {
		if !finished {
			c.Close()
			return
		}
		p.put(c, err)
	}()
	defer func() { p.giveUp(c, err != nil || co.Cancelling() > 0) }()
	err = c.Ask(co)
	healthy, broken, finished = err == nil, err != nil, true
	return err
}

func (s *session) doubtfulField(co *aio.Co) error {
	s.broken = true
	defer s.end()
	if err := s.conn.Ask(co); err != nil {
		return err
	}
	s.broken = false
	return nil
}

func sentinelStands(co *aio.Co, p *pool, c *conn) error {
	err := errUnfinished
	defer func() { p.put(c, err) }()
	err = c.Ask(co)
	return err
}

func handlerSetsTheFlag(co *aio.Co, p *pool, c *conn) error {
	broken := false
	defer func() { p.giveUp(c, broken) }()
	return co.Finally(func() error { return c.Ask(co) }, time.Second, func(outcome error) error {
		broken = outcome != nil
		return nil
	})
}

func anEarlierError(co *aio.Co, p *pool, c *conn, reuse bool) {
	err := c.Ask(co)
	defer func() { p.put(c, err) }()
	defer func() { p.giveUp(c, !reuse) }()
	co.Yield()
}

func seesAnError(co *aio.Co, p *pool, c *conn) (err error) {
	defer func() { p.put(c, err) }()
	return co.Intercept(func() error { return c.Ask(co) })
}

func givenTheOutcome(co *aio.Co, p *pool, c *conn) error {
	return co.Defers(time.Second, func(d *aio.Defers) error {
		d.Add(func(_ *aio.Co, outcome error) error { p.put(c, outcome); return nil })
		return c.Ask(co)
	})
}
