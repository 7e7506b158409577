// Errgroup is the crawler on goroutines, context and errgroup, for comparison. It
// passes the same tests.
package main

import (
	"context"
	"database/sql"
	"errors"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/aio-go/aio/examples/crawler/site"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
)

type crawler struct {
	site.Options
	db      *sql.DB
	limiter *rate.Limiter
	slots   *semaphore.Weighted // with SetLimit, pages that start pages would deadlock
	drain   <-chan struct{}
}

func main() {
	if err := run(site.ParseFlags()); err != nil {
		log.Fatal(err)
	}
}

func run(o site.Options) error {
	db, err := site.Open(o.Database)
	if err != nil {
		return err
	}
	defer db.Close()
	pending, err := site.Pending(context.Background(), db, o.Start)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	c := &crawler{o, db, rate.NewLimiter(rate.Limit(o.Rate), 1), semaphore.NewWeighted(int64(o.Workers)), watchSignals(o.Grace, cancel)}
	g, ctx := errgroup.WithContext(ctx)
	c.start(ctx, g, pending)
	if g.Wait() != nil {
		return context.Cause(ctx)
	}
	return nil
}

// watchSignals closes drain on the first signal, and cancels on the second or after
// grace. A third signal has its usual effect.
func watchSignals(grace time.Duration, cancel func(error)) <-chan struct{} {
	signals, drain := make(chan os.Signal, 2), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer signal.Stop(signals)
		<-signals
		close(drain)
		log.Print("stopping")
		time.AfterFunc(grace, func() { cancel(errors.New("still running after a signal")) })
		<-signals
		cancel(errors.New("a second signal"))
	}()
	return drain
}

// start visits each address, and then what it links to. Only the database's failure
// stops the crawl.
func (c *crawler) start(ctx context.Context, g *errgroup.Group, addresses []string) {
	for _, address := range addresses {
		g.Go(func() error {
			if err := c.slots.Acquire(ctx, 1); err != nil {
				return err
			}
			defer c.slots.Release(1)
			page, ok := c.fetch(ctx, address)
			if !ok {
				return ctx.Err()
			}
			found, err := c.save(ctx, page)
			if err == nil {
				log.Printf("%s: %q", address, page.Result)
				c.start(ctx, g, found)
			}
			return err
		})
	}
}

// fetch reports false if the page is left for the next run.
func (c *crawler) fetch(ctx context.Context, address string) (site.Page, bool) {
	for attempt := 1; c.wait(ctx, c.limiter.Reserve().Delay()); attempt++ {
		attemptCtx, cancel := context.WithTimeout(ctx, c.Timeout)
		page, err := site.Get(attemptCtx, address)
		cancel()
		if err == nil {
			return page, true
		}
		if ctx.Err() != nil {
			break // the crawl was cancelled, which is no failure of the page
		}
		if attempt == c.Attempts {
			return site.Page{URL: address, Result: "failed: " + err.Error()}, true
		}
		c.wait(ctx, c.Pause<<(attempt-1))
	}
	return site.Page{}, false
}

// wait waits for d, and reports false as soon as the crawl is to stop.
func (c *crawler) wait(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-c.drain:
	case <-ctx.Done():
	}
	select { // the first picks at random if several are ready
	case <-c.drain:
		return false
	default:
		return ctx.Err() == nil
	}
}

func (c *crawler) save(ctx context.Context, page site.Page) ([]string, error) {
	tx, err := c.db.BeginTx(context.WithoutCancel(ctx), nil) // a cancellation must not cut the commit short
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }()
	found, err := page.Save(ctx, tx)
	if err != nil {
		return nil, err
	}
	return found, tx.Commit()
}
