package aionet

import (
	"errors"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/cancel"
	"github.com/aio-go/aio/internal/driver"
)

// ErrOutOfStep is wrapped by the error of every read on a connection whose next bytes
// may be the reply to a request that was cancelled.
//
// A connection from [Dial], [DialTLS] or [Adopt] is waiting from a write, or the start
// of a read, until a read returns bytes. If the code that made its latest write is
// cancelled meanwhile, the reply can still be read. But if a write comes first, reads
// fail from then on. A timeout around the read alone is harmless, and so is cancelling
// a task that only reads. The file docs/streams.md lists the cases that this misses.
var ErrOutOfStep = errors.New("aionet: a request was cancelled before its reply was read, so the next reply may be that one's; " +
	"close the connection and dial again, or call AllowLateReplies beforehand if the protocol can tell its replies apart")

// AllowLateReplies says that c's protocol can tell its replies apart, or has none, so
// that reads must not fail with [ErrOutOfStep]. Call it before using c: it does not
// mend a connection that is out of step already.
func (c *Conn) AllowLateReplies() { c.replies.ignore() }

// replies follows whether a client is owed a reply that nobody is left to read.
type replies struct {
	watched bool
	waiting bool
	latest  cancel.Deed // the write; its Passed counts only while waiting
}

func (r *replies) ignore() {
	r.watched = false
	r.latest.Put(nil, nil)
}

func (r *replies) beginRead() {
	if !r.waiting {
		r.waiting, r.latest.Passed = true, false
	}
}

// endRead is told how many bytes a read has returned. One with none has settled nothing.
func (r *replies) endRead(n int) {
	if n > 0 {
		r.waiting = false
	}
}

// requested is called when the first bytes of a Write have been taken.
func (c *Conn) requested(co *aio.Co) {
	r := &c.replies
	if r.waiting && r.latest.Passed {
		r.ignore()
		c.in.Abort(c.end.fail("read", ErrOutOfStep))
		c.end.Readable()
		return
	}
	r.waiting, r.latest.Passed = true, false
	driver.Track(co, &r.latest)
}
