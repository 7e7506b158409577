package aionet

import (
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
// Each adds its bytes and lets the others run, and the first to run again sends them all.
//
//   - Bytes that have been added go out, whatever becomes of their task, and ahead of
//     any later write.
//   - None are added while the transport is blocked, so cancelled writes cannot pile up.
type gathering struct {
	stream.Buffer
	added, sent uint64 // bytes, since the connection began
	stalled     bool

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
	crowded := queued || g.shared || g.pending() || g.turn == turn && g.writer != co
	g.writer, g.turn = co, turn
	return crowded && n > 0 && n <= maxGatheredWrite && g.Len()+n <= maxGathered &&
		!g.stalled && !c.partial && c.writeErr == nil && !c.end.closed()
}

// writeGathered is called with the task's turn to write, which it gives up.
func (c *Conn) writeGathered(co *aio.Co, p []byte) (int, error) {
	g := &c.gathering
	g.Put(p)
	g.added += uint64(len(p))
	g.writes++
	if c.replies.watched {
		c.requested(co)
	}
	end := g.added
	defer func() {
		if g.sent < end && !g.stalled {
			_ = c.sendGathered() // the task is unwinding; a failure is kept for the next write
		}
	}()
	// Tasks that have queued up while the transport was full come one on each turn.
	if c.writing.Unlock(); c.writing.TryLock() {
		c.writing.Unlock()
		co.Yield()
	} else {
		c.writing.Lock(co)
		c.writing.Unlock()
	}
	for g.sent < end {
		if err := c.sendGathered(); c.end.settled(co, &c.end.writers, 0, err) && err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// sendGathered hands the gathered bytes to the system. If it is blocked, it is called
// again when there is room.
func (c *Conn) sendGathered() error {
	if c.end.closed() {
		return c.end.fail("write", net.ErrClosed)
	}
	g, err := &c.gathering, c.writeErr
	if g.writes > 0 {
		g.shared, g.writes = g.writes > 1, 0
	}
	for err == nil && g.Len() > 0 {
		var n int
		n, err = c.transport.Write(g.Bytes())
		g.Discard(n)
	}
	if err == nil {
		err = c.transport.flush()
	}
	c.stall(blocked(err))
	if err == nil {
		g.sent = g.added
	} else if !g.stalled {
		c.writeErr = c.end.fail("write", err)
		return c.writeErr
	}
	return err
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
	if g := &c.gathering; g.pending() {
		_ = c.sendGathered()
		c.stall(false)
		c.partial = c.partial || g.Len() > 0
		g.Discard(g.Len())
	}
}
