package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiosync"
)

const maxSeconds = 1_000_000_000 // of a BLPOP's timeout

type list struct {
	items   []string // the head is last
	filled  aiosync.Cond
	poppers int
}

func (s *server) list(key string) *list {
	if s.lists[key] == nil {
		s.lists[key] = new(list)
	}
	return s.lists[key]
}

// tidy forgets a list that is empty and that nobody waits for.
func (s *server) tidy(key string) {
	if l := s.lists[key]; len(l.items) == 0 && l.poppers == 0 {
		delete(s.lists, key)
	}
}

func (s *server) isString(key string) bool {
	_, ok := s.strings[key]
	return ok
}

func (l *list) push(item string) {
	l.items = append(l.items, item)
	l.filled.Signal()
}

func (l *list) pop() string {
	last := len(l.items) - 1
	item := l.items[last]
	l.items = slices.Delete(l.items, last, last+1)
	return item
}

func (c *client) lpush(key string, items [][]byte) {
	if c.isString(key) {
		c.fail(wrongType)
		return
	}
	l := c.list(key)
	for _, item := range items {
		l.push(string(item))
	}
	c.integer(len(l.items))
}

// blpop waits for an item in one task, and for the client to leave in another.
// Whichever ends first cancels the other, and a cancelled wait has taken nothing.
func (c *client) blpop(co *aio.Co, key, timeout string) error {
	seconds, err := strconv.ParseFloat(timeout, 64)
	if inRange := 0 <= seconds && seconds <= maxSeconds; err != nil || !inRange {
		c.fail(fmt.Sprintf("ERR the timeout must be 0 to %d seconds", maxSeconds))
		return nil
	}
	if c.isString(key) {
		c.fail(wrongType)
		return nil
	}
	var deadline time.Time // 0 seconds is none
	if seconds > 0 {
		deadline = time.Now().Add(time.Duration(seconds * float64(time.Second)))
	}
	if err := c.flush(co); err != nil {
		return err
	}
	return co.Group(func(g *aio.Group) error {
		g.Go(func(co *aio.Co) error {
			defer g.Cancel()
			return c.deliver(co, key, deadline)
		})
		return c.awaitLeaving(co)
	})
}

// awaitLeaving leaves pipelined requests in place, if it is cancelled.
func (c *client) awaitLeaving(co *aio.Co) error {
	switch _, err := c.conn.ReadAll(co, maxRequest); {
	case errors.Is(err, aionet.ErrTooLong):
		return fmt.Errorf("%w: at most %d bytes may wait behind a BLPOP", errProtocol, maxRequest)
	case err != nil:
		return err
	}
	return io.EOF
}

// deliver sends the list's head, and puts it back unless the system took the whole
// reply. From then on the item is the client's: the protocol has no acknowledgement.
func (c *client) deliver(co *aio.Co, key string, deadline time.Time) error {
	l := c.list(key)
	l.poppers++
	defer func() {
		l.poppers--
		c.tidy(key)
	}()
	if co.TimeoutAt(deadline, func(*aio.Deadline) error {
		l.filled.Wait(co, func() bool { return len(l.items) > 0 })
		return nil
	}) != nil {
		c.noArray()
		return nil
	}
	item, sent := l.pop(), false
	defer func() {
		if !sent && !c.isString(key) { // a SET replaces the whole list
			l.push(item)
		}
	}()
	c.array(key, item)
	err := c.flush(co)
	sent = err == nil
	return err
}
