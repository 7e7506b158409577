package cleanup

import (
	"bufio"
	"errors"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiosync"
)

type session struct{ open bool }

func (s *session) goodbye(co *aio.Co) error { co.Yield(); return nil }

func (s *session) close(co *aio.Co) error {
	return co.Cleanup(time.Second, func() error { return s.goodbye(co) })
}

func (s *session) forget(*aio.Co) { s.open = false }

func suspendsInADefer(co *aio.Co, s *session) (err error) {
	defer co.Sleep(time.Second) // want `co.Sleep suspends in a deferred call, .* use Co.Finally or Co.Cleanup`
	defer s.goodbye(co)         // want `s.goodbye suspends in a deferred call`
	defer func() {
		s.forget(co)
		err = co.Timeout(time.Second, func() error { return s.goodbye(co) }) // want `co.Timeout suspends in a deferred call`
	}()
	return nil
}

func drops(co *aio.Co, fn func() error) {
	defer co.Cleanup(time.Second, fn)                             // want `the error of Cleanup is dropped, .* use Co.Finally`
	co.Cleanup(time.Second, fn)                                   // want `the error of Cleanup is dropped`
	co.Finally(fn, time.Second, func(error) error { return nil }) // want `the error of Finally is dropped`
}

func flushes(co *aio.Co, c *aionet.Conn) (err error) {
	w := bufio.NewWriter(c.IO(co))
	defer w.Flush()                    // want `w.Flush suspends in a deferred call`
	defer func() { err = w.Flush() }() // want `w.Flush suspends in a deferred call`
	defer func() { err = co.Cleanup(time.Second, w.Flush) }()
	return nil
}

// The rest is correct.

func protectedOrPrompt(co *aio.Co, s *session, mu *aiosync.Mutex) (err error) {
	mu.Lock(co)
	defer mu.Unlock()
	defer s.close(co)
	defer s.forget(co)
	defer co.Go(s.goodbye)
	defer func() {
		err = errors.Join(err, co.Cleanup(time.Second, func() error { return s.goodbye(co) }))
	}()
	return co.Cleanup(time.Second, func() error {
		defer s.goodbye(co)
		return nil
	})
}

func discardsOnPurpose(co *aio.Co, fn func() error) {
	_ = co.Cleanup(time.Second, fn)
}
