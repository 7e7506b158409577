// Package site is the part of the crawler that is plain Go, and knows nothing of how
// the work is run: its flags, one page's download, and the tables.
package site

import (
	"flag"
	"fmt"
	"net/url"
	"os"
	"time"
)

// Options is the command line.
type Options struct {
	Start, Database       string
	Workers, Attempts     int
	Rate                  float64
	Timeout, Pause, Grace time.Duration
}

// ParseFlags reads the command line, and exits if it is wrong.
func ParseFlags() (o Options) {
	flags := flag.NewFlagSet("crawler", flag.ExitOnError)
	flags.StringVar(&o.Database, "db", "crawl.db", "the SQLite `file` to keep the crawl in")
	flags.IntVar(&o.Workers, "workers", 4, "how many pages to work on at once")
	flags.IntVar(&o.Attempts, "attempts", 3, "how often to try a page")
	flags.Float64Var(&o.Rate, "rate", 5, "requests per second")
	flags.DurationVar(&o.Timeout, "timeout", 10*time.Second, "the limit for one attempt")
	flags.DurationVar(&o.Pause, "pause", time.Second, "the first pause between attempts; it doubles")
	flags.DurationVar(&o.Grace, "grace", 15*time.Second, "how long pages may go on after a signal")
	_ = flags.Parse(os.Args[1:])

	refuse := func(why string) {
		fmt.Fprintf(os.Stderr, "%s\nusage: crawler [flags] URL\n", why)
		flags.PrintDefaults()
		os.Exit(2)
	}
	start, err := url.Parse(flags.Arg(0))
	switch {
	case flags.NArg() != 1 || err != nil || start.Host == "" || start.Scheme != "http" && start.Scheme != "https":
		refuse("give one http or https URL, after the flags")
	case o.Workers < 1 || o.Attempts < 1 || o.Rate <= 0 || o.Timeout <= 0:
		refuse("-workers, -attempts, -rate and -timeout must be positive")
	}
	o.Start = canonical(start)
	return o
}
