// Crawler stores the pages and links of one site in SQLite.
//
//	go run ./examples/crawler -db crawl.db http://localhost:8080/
//
// After Ctrl-C it finishes the downloads in progress, and after a second one it drops
// them. The next run goes on from there. It does not read robots.txt, so use it on a
// site of your own. The directory errgroup has the same program without aio.
package main

import (
	"context"
	"database/sql"
	"log"
	"os"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosql"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/examples/crawler/site"
	"golang.org/x/time/rate"
)

type crawler struct {
	site.Options
	db      *sql.DB
	limiter *rate.Limiter
	slots   *aiosync.Semaphore
	drain   aio.Awaitable[os.Signal]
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
	return aio.Run(context.Background(), func(co *aio.Co) error {
		return co.Graceful(o.Grace, func(drain aio.Awaitable[os.Signal]) error {
			drain.OnDone(func() { log.Print("stopping") })
			c := &crawler{o, db, rate.NewLimiter(rate.Limit(o.Rate), 1), aiosync.NewSemaphore(o.Workers), drain}
			return co.Group(func(g *aio.Group) error { c.start(g, pending); return nil })
		})
	})
}

// start visits each address, and then what it links to. Only the database's failure
// stops the crawl.
func (c *crawler) start(g *aio.Group, addresses []string) {
	for _, address := range addresses {
		g.Go(func(co *aio.Co) error {
			c.slots.Acquire(co)
			defer c.slots.Release()
			page, ok := c.fetch(co, address)
			if !ok {
				return nil
			}
			found, err := c.save(co, page)
			if err == nil {
				log.Printf("%s: %q", address, page.Result)
				c.start(g, found)
			}
			return err
		})
	}
}

// fetch reports false if the page is left for the next run. An attempt's timeout comes
// back as an error and a cancellation does not, so neither is taken for the other.
func (c *crawler) fetch(co *aio.Co, address string) (page site.Page, ok bool) {
	for attempt := 1; c.wait(co, c.limiter.Reserve().Delay()); attempt++ {
		err := co.Timeout(c.Timeout, func() (err error) {
			page, err = aio.Call(co, func(ctx context.Context) (site.Page, error) { return site.Get(ctx, address) })
			return err
		})
		if err == nil {
			return page, true
		}
		if attempt == c.Attempts {
			return site.Page{URL: address, Result: "failed: " + err.Error()}, true
		}
		c.wait(co, c.Pause<<(attempt-1))
	}
	return page, false
}

// wait waits for d, and reports false as soon as the crawl is to stop.
func (c *crawler) wait(co *aio.Co, d time.Duration) bool {
	_, err := aio.WaitFor(co, d, c.drain)
	return err != nil
}

func (c *crawler) save(co *aio.Co, page site.Page) (found []string, err error) {
	err = aiosql.Tx(co, c.db, nil, func(tx *sql.Tx) error {
		found, err = aio.Call(co, func(ctx context.Context) ([]string, error) { return page.Save(ctx, tx) })
		return err
	})
	return found, err
}
