package aionet_test

import (
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

// Linux does not answer a client while the listener's backlog is full.
func TestADialThatHangsIsCancelled(t *testing.T) {
	withoutCollector(t)
	each(t, backEnds, func(t rig, co *aio.Co) {
		l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		t.ok(err)
		defer l.Close()
		raw, err := l.SyscallConn()
		t.ok(err)
		t.ok(raw.Control(func(fd uintptr) { err = syscall.Listen(int(fd), 0) }))
		t.ok(err)
		for err == nil {
			err = co.Timeout(20*time.Millisecond, func() error { return errOf(aionet.Dial(co, "tcp", l.Addr().String())) })
		}
		t.equal([]byte(err.Error()), aio.ErrTimeout.Error())
	})
}
