package aionet

import (
	"cmp"
	"net"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/stream"
)

const (
	// maxGatheredWrite is about where copying a write costs as much as a system call.
	maxGatheredWrite = 8 << 10

	maxGathered = 64 << 10
)

// A gathering lets the tasks that write to a connection on one turn share a system call.
// Each adds its bytes and waits, and a step of the next turn sends them all.
//
//   - Bytes that have been added go out, whatever becomes of their task, and ahead of
//     any later write.
//   - None are added while the transport is blocked, so cancelled writes cannot pile up.
//   - Writes return in the order of their bytes, so their tasks can read replies in turn.
type gathering struct {
	stream.Buffer
	added, taken, sent uint64 // bytes, since the connection began
	line               aio.WaitQueue
	members            int  // Writes that have added bytes and not yet returned
	due                bool // the step is in the ready queue
	stalled            bool

	writer *aio.Co // the latest
	turn   uint64  // on which it wrote
	writes int     // in the buffer
	shared bool    // the last system call had several
}

func (g *gathering) pending() bool { return g.sent < g.added }

// gathers reports whether a write of n bytes should wait for others. A connection that
// makes no system calls has nothing to gain.
func (c *Conn) gathers(co *aio.Co, n int, queued bool) bool {
	if c.end.source == nil {
		return false
	}
	g, turn := &c.gathering, c.end.host.loop.Turns()
	crowded := queued || g.shared || g.members > 0 || g.turn == turn && g.writer != co
	g.writer, g.turn = co, turn
	return crowded && n > 0 && n <= maxGatheredWrite && g.Len()+n <= maxGathered &&
		!g.stalled && !c.partial && c.writeErr == nil && !c.end.closed()
}

func (c *Conn) writeGathered(co *aio.Co, p []byte) (int, error) {
	g := &c.gathering
	start := g.added
	g.Put(p)
	g.added += uint64(len(p))
	g.writes++
	if c.replies.watched {
		c.requested(co)
	}
	if !g.due {
		g.due = true
		c.end.host.loop.Schedule((*sender)(c))
	}
	g.members++
	defer func() { g.members-- }()
	if g.line.Wait(co, nil); g.sent > start {
		return len(p), nil
	}
	return int(min(max(g.taken, start)-start, uint64(len(p)))), cmp.Or(c.writeErr, c.end.fail("write", net.ErrClosed))
}

// A sender is a Conn as the step that sends what has been gathered.
type sender Conn

func (s *sender) Run() {
	c, g := (*Conn)(s), &s.gathering
	// Tasks that have queued up while the transport was full come one on each turn.
	if g.turn+1 >= c.end.host.loop.Turns() && g.writes > 0 && c.writersQueued() {
		c.end.host.loop.Schedule(s)
		return
	}
	if g.due = false; g.pending() && !c.end.closed() {
		_ = c.sendGathered() // a failure is kept for the writers
	}
}

func (c *Conn) writersQueued() bool {
	free := c.writing.TryLock()
	if free {
		c.writing.Unlock()
	}
	return !free
}

// sendGathered hands the gathered bytes to the system. If it is blocked, it is called
// again when there is room.
func (c *Conn) sendGathered() error {
	g, err := &c.gathering, c.writeErr
	if g.writes > 0 {
		g.shared, g.writes = g.writes > 1, 0
	}
	for err == nil && g.Len() > 0 {
		var n int
		n, err = c.transport.Write(g.Bytes())
		g.Discard(n)
		g.taken += uint64(n)
	}
	if err == nil {
		err = c.transport.flush()
	}
	if c.stall(blocked(err)); g.stalled {
		return err
	}
	if c.writeErr = c.end.fail("write", err); err == nil {
		g.sent = g.added
	}
	g.line.WakeAll()
	return c.writeErr
}

// stall keeps the loop watching while gathered bytes wait, even if no task does.
func (c *Conn) stall(stalled bool) {
	if g := &c.gathering; stalled && !g.stalled {
		g.stalled, c.end.resume = true, func() { _ = c.sendGathered() }
		c.end.expect(1)
	} else if !stalled && g.stalled {
		g.stalled, c.end.resume = false, nil
		c.end.expect(-1)
		c.end.writers.WakeAll()
	}
}

// endGathering is the last try, before c is closed. What is left counts as torn.
func (c *Conn) endGathering() {
	if g := &c.gathering; g.pending() && !c.end.closed() {
		_ = c.sendGathered()
		c.stall(false)
		c.partial = c.partial || g.Len() > 0
		g.Discard(g.Len())
		g.line.WakeAll()
	}
}
