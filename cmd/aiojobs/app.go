package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/console"
	"github.com/aio-go/aio/cmd/aiojobs/internal/queue"
)

// lastWords is how long aiojobs waits, once signalled, for a reader or a broker that
// it no longer needs.
const lastWords = time.Second

// An app is what every command shares.
type app struct {
	config  queue.Config
	console *console.Console
	signal  syscall.Signal // the one that stopped the workers, if any has
}

var queueName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

const defaultDir = ".aiojobs"

func newApp(root *cobra.Command) *app {
	a := &app{console: console.New()}
	c, flags := &a.config, root.PersistentFlags()
	c.Warn = a.console.Say
	flags.StringVar(&c.Dir, "dir", defaultDir, "`directory` of the embedded server's store")
	flags.StringVar(&c.URL, "nats", "", "use the NATS servers at these `URLs` instead; whoever can publish to the queue can run commands")
	flags.StringVar(&c.Creds, "creds", "", "NATS credentials `file`")
	flags.StringVar(&c.CA, "tls-ca", "", "`file` of certificates to trust the servers by")
	flags.StringVar(&c.Cert, "tls-cert", "", "client certificate `file`")
	flags.StringVar(&c.Key, "tls-key", "", "`file` with the key of --tls-cert")
	flags.StringVar(&c.Name, "queue", queue.DefaultName, "`name` of the queue on --nats")
	flags.IntVar(&c.Replicas, "replicas", 0, "copies of a new queue on --nats (default 3 in a cluster, else 1)")
	flags.DurationVar(&c.Lease, "lease", 30*time.Second, "for a new queue on --nats, how long a silent worker keeps a job")
	root.MarkFlagsMutuallyExclusive("dir", "nats")
	root.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		for _, name := range []string{"nats", "creds", "tls-ca", "tls-cert", "queue", "replicas", "lease"} {
			if flags.Changed(name) && c.URL == "" {
				return fmt.Errorf("--%s needs a URL in --nats", name)
			}
		}
		switch {
		case c.Dir == "":
			return errors.New("--dir is empty")
		case !queueName.MatchString(c.Name):
			return errors.New("--queue must be 1 to 64 letters, digits, '-' or '_'")
		case c.Replicas < 0 || c.Replicas > 5:
			return errors.New("--replicas must be from 1 to 5")
		case c.Lease < time.Second:
			return errors.New("--lease must be at least 1s")
		}
		return nil
	}
	return a
}

// withQueue runs body on a loop, with the queue open and the console printing.
func (a *app) withQueue(body func(*aio.Co, *queue.Queue) error) error {
	return a.withConsole(func(co *aio.Co) error { return a.open(co, body) })
}

func (a *app) withConsole(body func(*aio.Co) error) error {
	// A closed pipe or terminal must not end aiojobs before it has stopped its jobs.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	hangUp := make(chan os.Signal, 1)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(hangUp, syscall.SIGHUP)
	}

	var outcome error
	var flushed bool
	err := aio.Run(context.Background(), func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error {
			g.Background(a.console.Serve).Named("console")
			g.Background(func(co *aio.Co) error {
				aio.Recv(co, hangUp)
				return stoppedBy(syscall.SIGHUP)
			}).Named("hang-up")
			outcome = body(co)
			a.flush(co)
			flushed = true
			return nil
		})
	}, aio.WithGrace(lastWords), aio.WithLogger(slog.New(slog.DiscardHandler))) // what matters is in err too
	switch {
	case errors.Is(err, syscall.EPIPE):
		return stoppedBy(syscall.SIGPIPE)
	case err == nil:
		return outcome
	case a.signal != 0 && flushed: // and a write, to a reader or the broker, was left stuck
		return cmp.Or(outcome, stoppedBy(a.signal))
	case a.config.Work && errors.Is(err, console.ErrWrite):
		return fmt.Errorf("%w; no output is lost: run the same command again to get the rest", err)
	}
	return err
}

func (a *app) open(co *aio.Co, body func(*aio.Co, *queue.Queue) error) error {
	q, err := queue.Open(co, a.config)
	if err != nil {
		return err
	}
	defer q.Close(co)
	return body(co, q)
}

// flush waits for the console: for a pager as long as it takes, unless signalled.
func (a *app) flush(co *aio.Co) {
	_ = a.briefIfSignalled(co, func() error {
		a.console.Flush(co)
		return nil
	})
}

func (a *app) briefIfSignalled(co *aio.Co, body func() error) error {
	if a.signal != 0 {
		return co.Timeout(lastWords, body)
	}
	return body()
}

// hint returns an aiojobs command line that reaches the same queue.
func (a *app) hint(command string) string {
	switch c := a.config; {
	case c.URL != "":
		command += " --nats ..." // the URL may hold a password
	case c.Dir != defaultDir:
		command += " --dir '" + strings.ReplaceAll(c.Dir, "'", `'\''`) + "'"
	}
	return "`aiojobs " + command + "`"
}
