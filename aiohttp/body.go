package aiohttp

import (
	"io"
	"net/http"
	"sync"
	"sync/atomic"
)

// A body is a request's body that can be taken back. A cancelled task may leave a goroutine
// blocked in Read, and net/http allows no read after ServeHTTP has returned.
type body struct {
	from io.Reader
	turn sync.Mutex
	err  atomic.Pointer[error]

	// Read sets reading before it looks at closed. So after Close, either reading shows a
	// Read or that Read will not touch from.
	reading, closed atomic.Bool
}

func (b *body) Read(p []byte) (int, error) {
	b.turn.Lock()
	defer b.turn.Unlock()
	b.reading.Store(true)
	defer b.reading.Store(false)
	if b.closed.Load() {
		return 0, http.ErrBodyReadAfterClose
	}
	n, err := b.from.Read(p)
	if err != nil && err != io.EOF {
		b.err.Store(new(err))
	}
	return n, err
}

// Close leaves it to net/http to close the real body, which can block.
func (b *body) Close() error {
	b.closed.Store(true)
	return nil
}

// wait blocks until a Read in progress has returned.
func (b *body) wait() {
	b.turn.Lock()
	defer b.turn.Unlock()
}

// fault returns the error of the last Read that failed, or nil.
func (b *body) fault() error {
	if err := b.err.Load(); err != nil {
		return *err
	}
	return nil
}
