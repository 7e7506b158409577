package aionet

import (
	"io"
	"sync"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/driver"
	"github.com/aio-go/aio/internal/list"
)

// A host is what this package keeps for one loop. It is the loop's sched.Poller.
type host struct {
	kernel
	loop    driver.Loop
	open    list.List[io.Closer]
	helpers sync.WaitGroup // the portable back end's goroutines
	names   map[string]*memoryListener
}

func hostOf(co *aio.Co) *host {
	loop := driver.LoopOf(co)
	if h, ok := loop.Poller().(*host); ok {
		return h
	}
	h := &host{loop: loop, names: map[string]*memoryListener{}}
	loop.SetPoller(h)
	loop.AtExit(h.close)
	return h
}

func (h *host) close() {
	for !h.open.Empty() {
		h.open.Front().Value.Close()
	}
	h.helpers.Wait()
	h.release()
}
