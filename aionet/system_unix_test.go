//go:build unix

package aionet_test

import (
	"fmt"
	"net"
	"strings"
	"syscall"
	"testing"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiosync"
)

func TestFiveThousandConnectionsLeakNothing(t *testing.T) {
	const count = 5000
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil || limit.Cur < 2*count+100 {
		t.Skipf("only %d descriptors are allowed (%v)", limit.Cur, err)
	}
	each(t, backEnds, func(t rig, co *aio.Co) {
		l := t.listen()
		server := serve(co, l, echo)
		clients := make([]*aionet.Conn, count)
		for i := range clients {
			clients[i] = t.dial(co, l)
			t.send(clients[i], "\n")
			t.expect(clients[i], "\n")
		}
		for i, c := range clients {
			t.send(c, fmt.Sprintln(i))
		}
		for i, c := range clients {
			t.expect(c, fmt.Sprintln(i))
		}
		census := func() (int, error) { return descriptors(), nil }
		open := offLoop(t, census)
		t.ok(co.CancelAndWait(server))
		if closed := open - offLoop(t, census); closed != count+1 {
			t.Fatalf("Serve closed %d descriptors, want %d", closed, count+1)
		}
	})
}

type logFunc func(line string)

func (f logFunc) Write(p []byte) (int, error) {
	f(string(p))
	return len(p), nil
}

func TestServeOutlastsAShortageOfDescriptors(t *testing.T) {
	var warned aiosync.Event
	log := logFunc(func(line string) {
		if strings.Contains(line, "backing off") && strings.Contains(line, "too many open files") {
			warned.Set()
		}
	})
	each(t, backEnds, func(t rig, co *aio.Co) {
		warned.Clear()
		l := t.listen()
		client := t.dial(co, l)

		var usual syscall.Rlimit
		t.ok(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &usual))
		restore := func() { t.ok(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &usual)) }
		defer restore()
		t.ok(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 3, Max: usual.Max}))
		serve(co, l, echo)
		warned.Wait(co)
		t.is(errOf(aionet.Dial(co, "tcp", l.Addr().String())), syscall.EMFILE)
		restore()
		t.send(client, "at last\n")
		t.expect(client, "at last\n")
	}, logInto(log))
}

// In both cases a read stops short with more to come, and no further event says so.
func TestReadsGoPastUrgentDataAndPassedDescriptors(t *testing.T) {
	each(t, []setup{{network: "tcp"}, {network: "unix"}}, func(t rig, co *aio.Co) {
		l := t.listen()
		peer := t.goDial(l.Addr())
		defer peer.Close()
		c, err := l.Accept(co)
		t.ok(err)
		t.timesOut(func() error { return errOf(c.Read(co, make([]byte, 1))) })
		raw, err := peer.(syscall.Conn).SyscallConn()
		t.ok(err)
		t.ok(raw.Control(func(fd uintptr) {
			if t.network == "tcp" {
				err = syscall.Sendmsg(int(fd), []byte("abc!"), nil, nil, syscall.MSG_OOB)
			} else {
				err = syscall.Sendmsg(int(fd), []byte("abc"), syscall.UnixRights(0), nil, 0)
			}
		}))
		t.ok(err)
		offLoop(t, func() (int, error) { return peer.Write([]byte("def")) })
		t.expect(c, "abcdef")
	})
}

func TestAResetThatAWriteMetIsNotReadAsACleanEnd(t *testing.T) {
	each(t, backEnds, func(t rig, co *aio.Co) {
		l := t.listen()
		peer := t.goDial(l.Addr()).(*net.TCPConn)
		c, err := l.Accept(co)
		t.ok(err)
		t.ok(peer.SetLinger(0))
		t.ok(peer.Close())
		if err := errOf(c.Write(co, tooMuch)); err == nil {
			t.Fatal("wrote to a peer that has gone")
		}
		t.is(errOf(c.Read(co, make([]byte, 1))), syscall.ECONNRESET)
	})
}
