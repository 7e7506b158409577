//go:build unix

package aionet_test

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"syscall"
	"testing"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

var unixSockets = []setup{{network: "unix"}, {network: "unix", portable: true}}

// freePath returns a path at which there is nothing.
func (t rig) freePath() string {
	l := t.listen()
	t.ok(l.Close())
	return l.Addr().String()
}

func (t rig) goListenAt(path string) *net.UnixListener {
	l, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	t.ok(err)
	return l
}

func TestOneOfManyServersReplacesADeadOnesSocketFile(t *testing.T) {
	each(t, unixSockets, func(t rig, co *aio.Co) {
		path := t.freePath()
		for range 50 {
			dead := t.goListenAt(path)
			dead.SetUnlinkOnClose(false)
			t.ok(dead.Close())
			var started []*aionet.Listener
			t.ok(co.Group(func(g *aio.Group) error {
				for range 4 {
					g.Go(func(co *aio.Co) error {
						l, err := aionet.Listen(co, "unix", path)
						if err == nil {
							started = append(started, l)
						} else if !errors.Is(err, syscall.EADDRINUSE) {
							return err
						}
						return nil
					})
				}
				return nil
			}))
			if len(started) != 1 {
				t.Fatalf("%d servers started", len(started))
			}
			t.ok(errors.Join(t.dial(co, started[0]).Close(), started[0].Close()))
		}
	})
}

func TestListenDisturbsNeitherALiveServerNorAnotherKindOfFile(t *testing.T) {
	each(t, unixSockets, func(t rig, co *aio.Co) {
		live := t.listen()
		t.is(errOf(aionet.Listen(co, "unix", live.Addr().String())), syscall.EADDRINUSE)
		t.send(t.dial(co, live), "the first client")
		first, err := live.Accept(co)
		t.ok(err)
		t.expect(first, "the first client")

		path := t.freePath()
		t.ok(co.Call(func(context.Context) error { return os.WriteFile(path, []byte("precious"), 0o600) }))
		t.is(errOf(aionet.Listen(co, "unix", path)), syscall.EADDRINUSE)
		t.equal(offLoop(t, func() ([]byte, error) { return os.ReadFile(path) }), "precious")
	})
}

func TestCloseLeavesASuccessorsSocketFile(t *testing.T) {
	each(t, unixSockets, func(t rig, co *aio.Co) {
		for _, old := range []*aionet.Listener{t.listen(), get(aionet.AdoptListener(co, t.goListenAt(t.freePath())))} {
			path := old.Addr().String()
			t.ok(os.Remove(path))
			successor, err := aionet.Listen(co, "unix", path)
			t.ok(err)
			t.ok(old.Close())
			t.dial(co, successor)
			t.ok(successor.Close())
			t.is(errOf(os.Lstat(path)), fs.ErrNotExist)
		}
	})
}

func TestAnInheritedSocketsFileStays(t *testing.T) {
	each(t, unixSockets, func(t rig, co *aio.Co) {
		manager := t.goListenAt(t.freePath())
		defer manager.Close()
		file := get(manager.File())
		defer file.Close()
		for range 2 {
			l, err := aionet.AdoptListener(co, get(net.FileListener(file)))
			t.ok(err)
			t.send(t.dial(co, l), "hello")
			t.expect(get(l.Accept(co)), "hello")
			t.ok(l.Close())
		}
		t.mentions(errOf(aionet.AdoptPacketConn(co, get(net.ListenPacket("unixgram", t.freePath())))), "needs UDP addresses")
	})
}
