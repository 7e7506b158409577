package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiosync"
)

const (
	maxLine    = 1 << 10
	maxBacklog = 64          // lines that may wait for one guest
	patience   = time.Second // for room in a backlog, and for a goodbye
)

var errTooSlow = errors.New("the guest does not keep up")

// A room needs no lock: its tasks run one at a time.
type room struct {
	guests map[*guest]struct{}
	seen   int
}

type guest struct {
	name   string
	outbox *aiosync.Queue[string]
	conn   *aionet.Conn
	fault  error // why the room has hung up
}

func newRoom() *room { return &room{guests: map[*guest]struct{}{}} }

// host looks after one guest, until the guest leaves or the server is cancelled.
func (r *room) host(co *aio.Co, c *aionet.Conn) error {
	c.SetLineLimit(maxLine)
	r.seen++
	g := &guest{name: fmt.Sprint("guest", r.seen), outbox: aiosync.NewQueue[string](maxBacklog), conn: c}
	g.tell(co, "* welcome, "+g.name)
	r.guests[g] = struct{}{}

	// The sender is in no group, so this task's cancellation cuts no line off.
	// Shield keeps the loop's shutdown from cancelling it.
	sender := co.Go(g.send)
	aio.Shield(sender)
	return co.Finally(func() error { return r.listen(co, g) }, 2*patience, func(outcome error) error {
		delete(r.guests, g)
		if errors.Is(outcome, aio.ErrCancelled) {
			g.tell(co, "* the server is shutting down")
		}
		g.outbox.Close()
		if _, err := aio.WaitFor(co, patience, sender); !errors.Is(err, aio.ErrTimeout) {
			return err
		}
		return nil
	})
}

// listen passes on what g says.
func (r *room) listen(co *aio.Co, g *guest) error {
	r.broadcast(co, g, "* "+g.name+" has joined")
	for {
		line, err := g.conn.ReadUntil(co, '\n')
		if text := printable(line); text != "" {
			r.broadcast(co, g, g.name+": "+text)
		}
		if err == nil {
			continue
		}
		if errors.Is(err, aionet.ErrTooLong) {
			g.tell(co, fmt.Sprintf("* a line may have at most %d bytes", maxLine))
		}
		r.broadcast(co, g, "* "+g.name+" has left")
		if g.fault != nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return g.fault
		}
		return err
	}
}

func (r *room) broadcast(co *aio.Co, from *guest, line string) {
	for g := range r.guests {
		if g != from {
			g.tell(co, line)
		}
	}
}

// tell queues a line. A guest who holds up the room for long is dropped.
func (g *guest) tell(co *aio.Co, line string) {
	err := co.Timeout(patience, func() error { return g.outbox.Put(co, line) })
	if errors.Is(err, aio.ErrTimeout) {
		g.hangUp(errTooSlow)
	}
}

// send writes g's lines, until the outbox is closed and empty.
func (g *guest) send(co *aio.Co) error {
	for line := range g.outbox.All(co) {
		if _, err := g.conn.Write(co, []byte(line+"\n")); err != nil {
			g.hangUp(err)
			return nil
		}
	}
	return nil
}

// hangUp wakes the task that listens to g, which reports why.
func (g *guest) hangUp(why error) {
	if g.conn.Close() == nil {
		g.fault = why
	}
	g.outbox.Close()
}

// printable drops the line's end, and whatever else could steer a terminal.
func printable(line []byte) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' {
			return -1
		}
		return r
	}, string(line))
}
