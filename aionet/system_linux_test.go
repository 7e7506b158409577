package aionet_test

import (
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

// silentListener fills a listener's backlog, after which Linux does not answer a client.
func (t rig) silentListener(address string) net.Listener {
	l, err := net.Listen("tcp", address)
	t.ok(err)
	raw, err := l.(*net.TCPListener).SyscallConn()
	t.ok(err)
	t.ok(raw.Control(func(fd uintptr) { err = syscall.Listen(int(fd), 0) }))
	t.ok(err)
	t.ok(t.goDial(l.Addr()).Close())
	return l
}

func TestADialThatHangsIsCancelled(t *testing.T) {
	withoutCollector(t)
	each(t, backEnds, func(t rig, co *aio.Co) {
		l := t.silentListener("127.0.0.1:0")
		defer l.Close()
		var err error
		for err == nil {
			err = co.Timeout(20*time.Millisecond, func() error { return errOf(aionet.Dial(co, "tcp", l.Addr().String())) })
		}
		t.equal([]byte(err.Error()), aio.ErrTimeout.Error())
	})
}
