package aionet_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

func TestAnAcceptThatTimesOutAsAClientConnectsLeavesTheClient(t *testing.T) {
	each(t, plain, func(t rig, co *aio.Co) {
		l := t.listen()
		for i := range 200 {
			client := co.Go(func(co *aio.Co) error {
				c := t.dial(co, l)
				defer c.Close()
				return errOf(c.Write(co, []byte{byte(i)}))
			})
			var c *aionet.Conn
			accept := func() (err error) {
				c, err = l.Accept(co)
				return err
			}
			if err := co.Timeout(time.Duration(i%20)*10*time.Microsecond, accept); err != nil {
				t.is(err, aio.ErrTimeout)
				t.ok(accept())
			}
			t.expect(c, string([]byte{byte(i)}))
			t.ok(errors.Join(t.await(client), c.Close()))
		}
	})
}

func TestCancelledDialsAndListensLeakNothing(t *testing.T) {
	withoutCollector(t)
	each(t, backEnds, func(t rig, co *aio.Co) {
		l := t.listen()
		co.Go(func(co *aio.Co) error { return aionet.Serve(co, l, echo) })
		for i := range 400 {
			bound := co.Timeout
			if i%2 == 0 {
				bound = co.Cleanup // which abandons the goroutine
			}
			err := bound(time.Duration(i/2%20)*5*time.Microsecond, func() error {
				if i%3 == 0 {
					return errOf(aionet.Listen(co, "tcp", "127.0.0.1:0"))
				}
				return errOf(aionet.Dial(co, "tcp", l.Addr().String()))
			})
			if err != nil {
				t.is(err, aio.ErrTimeout)
			}
		}
	})
}

func TestClosingAListenerDropsTheClientsThatWait(t *testing.T) {
	withoutCollector(t)
	each(t, plain, func(t rig, co *aio.Co) {
		l := t.listen()
		t.timesOut(func() error { return errOf(l.Accept(co)) })
		client := t.dial(co, l)
		t.ok(l.Close())
		if _, err := client.Read(co, make([]byte, 1)); err == nil {
			t.Fatal("read from a server that never accepted")
		}
		if t.network == "unix" {
			t.is(errOf(os.Stat(l.Addr().String())), fs.ErrNotExist)
		}
	})
}

func TestAddresses(t *testing.T) {
	each(t, plain, func(t rig, _ *aio.Co) {
		client, server := t.pair()
		t.equal([]byte(client.RemoteAddr().String()), server.LocalAddr().String())
		t.equal([]byte(server.RemoteAddr().String()), client.LocalAddr().String())
		t.equal([]byte(server.RemoteAddr().Network()), t.network)
	})
	each(t, backEnds, func(t rig, co *aio.Co) {
		l, err := aionet.Listen(co, "tcp", ":0")
		t.ok(err)
		_, port, _ := net.SplitHostPort(l.Addr().String())
		client, err := aionet.Dial(co, "tcp", "localhost:"+port)
		t.ok(err)
		server, err := l.Accept(co)
		t.ok(err)
		t.equal([]byte(server.LocalAddr().String()), client.RemoteAddr().String())
		t.equal([]byte(server.RemoteAddr().String()), client.LocalAddr().String())
	})
}

func TestIPv6(t *testing.T) {
	each(t, backEnds, func(t rig, co *aio.Co) {
		l, err := aionet.Listen(co, "tcp6", "[::1]:0")
		if err != nil {
			t.Skip(err)
		}
		client := t.dial(co, l)
		server, err := l.Accept(co)
		t.ok(err)
		t.equal([]byte(server.RemoteAddr().String()), client.LocalAddr().String())
		t.send(client, "hello")
		t.expect(server, "hello")
		t.mentions(errOf(aionet.Dial(co, "tcp4", l.Addr().String())), "no suitable address")
	})
}

func TestBadAddressesAreNamed(t *testing.T) {
	each(t, plain, func(t rig, co *aio.Co) {
		l := t.listen()
		address := l.Addr().String()
		t.mentions(errOf(aionet.Listen(co, t.network, address)), address)
		t.ok(l.Close())
		_, err := aionet.Dial(co, t.network, address)
		t.mentions(err, address)
		if t.network != "unix" {
			t.mentions(err, "refused")
		}
		t.mentions(errOf(aionet.Dial(co, "udp", address)), "unknown network udp")
		t.mentions(errOf(aionet.Listen(co, "unixpacket", address)), "unknown network unixpacket")
		t.mentions(errOf(aionet.Dial(co, "tcp", "localhost")), "missing port")
	})
}

func TestAdopt(t *testing.T) {
	each(t, backEnds, func(t rig, co *aio.Co) {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		t.ok(err)
		defer l.Close()
		near, far := t.goDial(l.Addr()), offLoop(t, l.Accept)
		nearPipe, farPipe := net.Pipe()
		for near, far := range map[net.Conn]net.Conn{near: far, nearPipe: farPipe} {
			defer far.Close()
			go func() { _, _ = io.Copy(far, io.TeeReader(far, io.Discard)) }() // not spliced, which would keep a pipe
			t.ok(near.SetDeadline(time.Unix(1, 0)))
			c, err := aionet.Adopt(co, near)
			t.ok(err)
			t.send(c, "half")
			t.timesOut(func() error { return errOf(c.ReadUntil(co, '\n')) })
			t.send(c, " a line\n")
			t.expect(c, "half a line\n")
			if near == nearPipe {
				t.is(c.CloseWrite(co), errors.ErrUnsupported)
			}
		}

		packets, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
		t.ok(err)
		t.mentions(errOf(aionet.Adopt(co, packets)), "unknown network udp")
	})
}

func TestAWaitingLoopHearsTimersAndGoroutines(t *testing.T) {
	each(t, backEnds, func(t rig, co *aio.Co) {
		_, server := t.pair()
		idle := co.Go(func(co *aio.Co) error { return errOf(server.Read(co, make([]byte, 1))) })
		for range 5000 {
			t.ok(errOf(aio.Call(co, func(context.Context) (int, error) { return 0, nil })))
		}
		co.Sleep(time.Millisecond)
		if idle.Done() {
			t.Fatal("a read returned with nothing sent")
		}
	})
}

func TestABusyLoopHearsTheNetwork(t *testing.T) {
	each(t, backEnds, func(t rig, co *aio.Co) {
		client, server := t.pair()
		reader := co.Go(func(co *aio.Co) error { return errOf(server.Read(co, make([]byte, 1))) })
		co.Yield()
		t.send(client, "x")
		for !reader.Done() {
			co.Yield()
		}
		t.ok(t.await(reader))
	})
}

func TestAnotherLoopsConnectionIsMisuse(t *testing.T) {
	each(t, backEnds[:1], func(t rig, co *aio.Co) {
		c, _ := t.pair()
		t.mentions(errOf(aio.Call(co, func(ctx context.Context) (int, error) {
			return 0, aio.Run(ctx, func(co *aio.Co) error {
				return co.Recover(func() error { return errOf(c.Write(co, nil)) })
			})
		})), "of another loop")
	})
}

func TestIdleSocketsDoNotHideADeadlock(t *testing.T) {
	err := aio.Run(context.Background(), func(co *aio.Co) error {
		l := rig{t, backEnds[0], co}.listen()
		_ = co.Timeout(0, func() error { return errOf(l.Accept(co)) })
		c, _ := aionet.Pipe(co)
		return errOf(c.Read(co, make([]byte, 1)))
	})
	if !errors.Is(err, aio.ErrDeadlock) {
		t.Fatalf("got %v, want a deadlock", err)
	}
}

func TestMemoryStreamsRunOnVirtualTime(t *testing.T) {
	for _, withTLS := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			err := aio.Run(t.Context(), func(co *aio.Co) error {
				client, server := rig{t, setup{network: "memory", tls: withTLS}, co}.pair()
				co.Go(func(co *aio.Co) error {
					co.Sleep(time.Hour)
					return errOf(io.Copy(client.IO(co), strings.NewReader("late\n")))
				})
				return errOf(server.ReadUntil(co, '\n'))
			})
			if took := time.Since(start); err != nil || took != time.Hour {
				t.Fatalf("got %v after %v", err, took)
			}
		})
	}
}
