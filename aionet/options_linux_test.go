package aionet_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

// descriptorOf finds the socket under a TCP connection.
func (t rig) descriptorOf(c *aionet.Conn) int {
	is := func(addr net.Addr, get func(int) (unix.Sockaddr, error), fd int) bool {
		sa, _ := get(fd)
		in, ok := sa.(*unix.SockaddrInet4)
		return ok && in.Port == addr.(*net.TCPAddr).Port
	}
	for fd := range 1 << 14 {
		if is(c.LocalAddr(), unix.Getsockname, fd) && is(c.RemoteAddr(), unix.Getpeername, fd) {
			return fd
		}
	}
	t.Fatal("the connection has no socket")
	return 0
}

// optionsOf gives TCP_NODELAY and SO_KEEPALIVE, and then the probes' times and count if there are any.
func (t rig) optionsOf(c *aionet.Conn) []byte {
	fd := t.descriptorOf(c)
	tcp := func(name int) int { return get(unix.GetsockoptInt(fd, unix.IPPROTO_TCP, name)) }
	if get(unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_KEEPALIVE)) == 0 {
		return fmt.Append(nil, tcp(unix.TCP_NODELAY), 0)
	}
	return fmt.Append(nil, tcp(unix.TCP_NODELAY), 1, tcp(unix.TCP_KEEPIDLE), tcp(unix.TCP_KEEPINTVL), tcp(unix.TCP_KEEPCNT))
}

func TestEarlyAndLateClientsGetTheirOptions(t *testing.T) {
	each(t, backEnds, func(t rig, co *aio.Co) {
		for _, multipath := range []bool{false, true} {
			var config net.ListenConfig
			config.SetMultipathTCP(multipath)
			inner := get(config.Listen(t.Context(), "tcp", "127.0.0.1:0"))
			get(aionet.Dial(co, "tcp", inner.Addr().String()))
			l := get(aionet.AdoptListener(co, inner))
			t.equal(t.optionsOf(get(l.Accept(co))), "1 1 15 15 9")
			t.timesOut(func() error { return errOf(l.Accept(co)) })
			t.equal(t.optionsOf(t.dial(co, l)), "1 1 15 15 9")
			t.equal(t.optionsOf(get(l.Accept(co))), "1 1 15 15 9")
		}
	})
}

func TestAConfigsKeepAliveMeansWhatItDoesInPackageNet(t *testing.T) {
	each(t, backEnds, func(t rig, co *aio.Co) {
		for want, config := range map[string]*net.ListenConfig{
			"1 0":         {KeepAlive: -1},
			"1 1 2 15 9":  {KeepAlive: 1500 * time.Millisecond},
			"1 1 15 60 3": {KeepAlive: -1, KeepAliveConfig: net.KeepAliveConfig{Enable: true, Interval: time.Minute, Count: 3}},
		} {
			config.SetMultipathTCP(false)
			l := get(aionet.ListenWith(co, config, "tcp", "127.0.0.1:0"))
			t.timesOut(func() error { return errOf(l.Accept(co)) })
			t.dial(co, l)
			t.equal(t.optionsOf(get(l.Accept(co))), want)
		}
	})
}

// The peer reads only after Close has returned, so a Close that lingered would never do so.
func TestCloseDoesNotLingerAndLosesNothing(t *testing.T) {
	lingering := func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(fd uintptr) {
			must(unix.SetsockoptLinger(int(fd), unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1, Linger: 3600}))
		})
	}
	each(t, backEnds, func(t rig, co *aio.Co) {
		l := get(aionet.ListenWith(co, &net.ListenConfig{Control: lingering}, "tcp", "127.0.0.1:0"))
		dialled := t.dial(co, l)
		accepted := get(l.Accept(co))
		adopted := get(aionet.Adopt(co, offLoop(t, func() (net.Conn, error) {
			return (&net.Dialer{Control: lingering}).Dial("tcp", l.Addr().String())
		})))
		for c, peer := range map[*aionet.Conn]*aionet.Conn{accepted: dialled, adopted: get(l.Accept(co))} {
			data := string(tooMuch[:512<<10]) // more than the peer's kernel takes, and less than ours
			t.send(c, data)
			t.ok(c.Close())
			t.equal(get(peer.ReadAll(co, len(data))), data)
		}
	})
}

// A Unix socket takes a small record whole, until what is in flight fills its buffer.
func TestCloseNotifyWaitsForRoomInTheKernel(t *testing.T) {
	each(t, unixSockets, func(t rig, co *aio.Co) {
		l := t.listen()
		inner := t.goDial(l.Addr()).(*net.UnixConn)
		twin := get(inner.File())
		full := func() (full bool) {
			t.ok(get(twin.SyscallConn()).Control(func(fd uintptr) {
				full = get(unix.IoctlGetInt(int(fd), unix.SIOCOUTQ)) >= get(unix.GetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_SNDBUF))
			}))
			return full
		}
		c, peer := get(aionet.Adopt(co, inner)), get(l.Accept(co))
		t.secure(c, peer)
		sent := 0
		for ; !full(); sent++ {
			t.send(c, "x")
		}
		t.ok(errors.Join(twin.Close(), c.Close()))
		got, err := peer.ReadAll(co, sent)
		t.ok(err)
		t.equal(got, strings.Repeat("x", sent))
	})
}

// resolveTo gives every name those addresses, through a DNS server in memory.
func resolveTo(t *testing.T, ips ...string) {
	answer := func(c net.Conn) {
		defer c.Close()
		query := make([]byte, 1500)
		if _, err := c.Read(query); err != nil {
			return
		}
		query = query[2:] // a stream gives each message's length first
		end := 12 + bytes.IndexByte(query[12:], 0) + 5
		reply := append([]byte{query[0], query[1], 0x81, 0x80, 0, 1, 0, 0, 0, 0, 0, 0}, query[12:end]...)
		if wantsIPv4 := query[end-3] == 1; wantsIPv4 {
			reply[7] = byte(len(ips))
			for _, ip := range ips {
				reply = append(append(reply, 0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4), netip.MustParseAddr(ip).AsSlice()...)
			}
		}
		_, _ = c.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(reply))), reply...))
	}
	usual := net.DefaultResolver
	t.Cleanup(func() { net.DefaultResolver = usual })
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		go answer(far)
		return near, nil
	}}
}

func TestDialMovesOnFromAddressesThatRefuseOrDoNotAnswer(t *testing.T) {
	withoutCollector(t)
	resolveTo(t, "127.0.0.2", "127.0.0.3", "127.0.0.4")
	each(t, backEnds, func(t rig, co *aio.Co) {
		good := get(aionet.Listen(co, "tcp", "127.0.0.4:0"))
		_, port, _ := net.SplitHostPort(good.Addr().String())
		silent := t.silentListener("127.0.0.3:" + port)
		defer silent.Close()
		c, err := aionet.Dial(co, "tcp", "three.test.:"+port) // with no deadline to share out
		t.ok(err)
		t.equal([]byte(c.RemoteAddr().String()), good.Addr().String())

		t.ok(good.Close())
		t.timesOut(func() error { return errOf(aionet.Dial(co, "tcp", "three.test.:"+port)) })
		t.ok(silent.Close())
		t.mentions(errOf(aionet.Dial(co, "tcp", "three.test.:"+port)), "127.0.0.2:"+port+": connect: connection refused")
	})
}

func TestALoopThatWaitsForASocketOnVirtualTimeHearsACall(t *testing.T) {
	synctest.Test(t, func(tt *testing.T) {
		must(aio.Run(tt.Context(), func(co *aio.Co) error {
			t := rig{tt, backEnds[0], co}
			l := t.listen()
			idle := co.Go(func(co *aio.Co) error { return errOf(l.Accept(co)) })
			for range 200 {
				t.ok(co.Call(func(context.Context) error { return nil }))
			}
			if idle.Done() {
				t.Error("accepted a client that never came")
			}
			return nil
		}))
	})
}

func TestAnIPv6ZoneGoesByItsName(t *testing.T) {
	runtime.LockOSThread() // and the thread ends with the test, since it is in another namespace
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		t.Skip(err)
	}
	if out, err := exec.Command("sh", "-c", "ip link set lo up && ip addr add fe80::1/64 dev lo nodad").CombinedOutput(); err != nil {
		t.Skip(err, string(out))
	}
	inner := get(net.ListenPacket("udp6", "[::]:7000"))
	ended := make(chan error)
	go func() {
		ended <- aio.Run(t.Context(), func(co *aio.Co) error {
			c, to := get(aionet.AdoptPacketConn(co, inner)), netip.MustParseAddrPort("[fe80::1%lo]:7000")
			if err := c.WriteTo(co, nil, to); err != nil {
				return err
			}
			_, from, err := c.ReadFrom(co, nil)
			if from != to {
				t.Errorf("sent to %v, and heard from %v", to, from)
			}
			return err
		})
	}()
	must(<-ended)
}
