package aionet

import (
	"io"
	"sync"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/driver"
	"github.com/aio-go/aio/internal/list"
	"github.com/aio-go/aio/internal/memnet"
)

const (
	// linger is how long a write that is under way may go on after Close, and how long
	// anything may after the loop's end.
	linger = time.Second

	// goodbyePatience is how long TLS's close_notify waits for room. Without it, the peer
	// cannot know that it has had all the data.
	goodbyePatience = 30 * time.Second
)

// A host is what this package keeps for one loop. It is the loop's sched.Poller.
type host struct {
	kernel
	loop    driver.Loop
	open    list.List[io.Closer]
	helpers sync.WaitGroup // the goroutines that make blocking calls
	ended   chan struct{}

	names     memnet.Names
	simulated memnet.Internet // nil unless the loop is a host of package aiosim
}

func hostOf(co *aio.Co) *host {
	loop := driver.LoopOf(co)
	if h, ok := loop.Poller().(*host); ok {
		return h
	}
	h := &host{loop: loop, ended: make(chan struct{}), names: memnet.Names{}}
	h.simulated, _ = loop.Network().(memnet.Internet)
	loop.SetPoller(h)
	loop.AtExit(h.close)
	return h
}

func (h *host) close() {
	for !h.open.Empty() {
		h.open.Front().Value.Close()
	}
	close(h.ended)
	h.helpers.Wait()
	h.release()
}

// closeOffLoop closes what may block in Close. Nobody is left to tell of a failure.
func (h *host) closeOffLoop(c io.Closer) { h.helpers.Go(func() { c.Close() }) }

// sayGoodbye blocks while it writes to a connection that is being closed, but not for ever.
// The caller's Close ends a write that it has given up on.
func (h *host) sayGoodbye(write func()) {
	written := make(chan struct{})
	h.helpers.Go(func() {
		defer close(written)
		write()
	})
	select {
	case <-written:
	case <-time.After(goodbyePatience):
	case <-h.ended:
		select {
		case <-written:
		case <-time.After(linger):
		}
	}
}
