package aionet_test

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/netip"
	"syscall"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/internal/observe"
)

type (
	wrappedListener struct{ net.Listener }
	wrappedPackets  struct{ net.PacketConn }
)

func TestAnAdoptedListenerServesClientsThatCameBeforeAndAfter(t *testing.T) {
	each(t, backEnds, func(t rig, co *aio.Co) {
		for _, wrapped := range []bool{false, true} {
			inner, err := net.Listen("tcp", "127.0.0.1:0")
			t.ok(err)
			early, err := aionet.Dial(co, "tcp", inner.Addr().String())
			t.ok(err)
			if wrapped {
				inner = wrappedListener{inner}
			}
			l, err := aionet.AdoptListener(co, inner)
			t.ok(err)
			server := serve(co, l, echo)
			for _, c := range []*aionet.Conn{early, t.dial(co, l)} {
				t.send(c, "hello\n")
				t.expect(c, "hello\n")
			}
			t.ok(co.CancelAndWait(server))
		}
	})
}

func TestAnAdoptedPacketConnSendsAndReceives(t *testing.T) {
	each(t, backEnds, func(t rig, co *aio.Co) {
		for _, wrapped := range []bool{false, true} {
			inner, err := net.ListenPacket("udp", "127.0.0.1:0")
			t.ok(err)
			t.ok(inner.SetDeadline(time.Unix(1, 0)))
			if wrapped {
				inner = wrappedPackets{inner}
			}
			c, err := aionet.AdoptPacketConn(co, inner)
			t.ok(err)
			t.ok(c.WriteTo(co, []byte("ping"), c.LocalAddr()))
			p := make([]byte, 9)
			n, from, err := c.ReadFrom(co, p)
			t.ok(err)
			t.equal(p[:n], "ping")
			t.equal([]byte(from.String()), c.LocalAddr().String())
		}
	})
}

func TestAConfigsControlCanRefuse(t *testing.T) {
	each(t, backEnds, func(t rig, co *aio.Co) {
		config := &net.ListenConfig{Control: func(string, string, syscall.RawConn) error { return errFault }}
		t.is(errOf(aionet.ListenWith(co, config, "tcp", "127.0.0.1:0")), errFault)
		t.is(errOf(aionet.ListenPacketWith(co, config, "udp", "127.0.0.1:0")), errFault)
	})
}

func TestAnAbandonedListenIsClosedAndNotReported(t *testing.T) {
	withoutCollector(t)
	var log bytes.Buffer
	each(t, backEnds, func(t rig, co *aio.Co) {
		abandoned := make(chan struct{})
		defer close(abandoned)
		config := &net.ListenConfig{Control: func(string, string, syscall.RawConn) error { <-abandoned; return nil }}
		t.is(co.Cleanup(time.Millisecond, func() error { return errOf(aionet.ListenWith(co, config, "tcp", "127.0.0.1:0")) }), aio.ErrTimeout)
	}, logInto(&log))
	if bytes.Contains(log.Bytes(), []byte("succeeded")) {
		t.Errorf("logged %s", &log)
	}
}

func TestARetryLoopAroundWhatFailsAtOnceCanBeCancelled(t *testing.T) {
	each(t, backEnds[:1], func(t rig, co *aio.Co) {
		t.ok(errOf(aionet.Listen(co, "memory", "taken")))
		for _, attempt := range []func() error{
			func() error { return errOf(aionet.Dial(co, "carrier pigeon", "")) },
			func() error { return errOf(aionet.Listen(co, "memory", "taken")) },
			func() error { return errOf(aionet.ListenPacket(co, "tcp", "")) },
		} {
			t.timesOut(func() error {
				for attempt() != nil {
					continue
				}
				return nil
			})
		}
	})
}

func TestEachCallAsksForOneFault(t *testing.T) {
	asked := 0
	each(t, plain, func(t rig, co *aio.Co) {
		once := func(name string, call func()) {
			t.Helper()
			asked = 0
			if call(); asked != 1 {
				t.Errorf("%s asked %d times", name, asked)
			}
		}
		var l *aionet.Listener
		var udp *aionet.PacketConn
		once("Listen", func() { l = t.listen() })
		once("Dial", func() { t.dial(co, l) })
		once("ListenPacket", func() { udp = get(aionet.ListenPacket(co, "udp", "127.0.0.1:0")) })
		once("WriteTo", func() { t.ok(udp.WriteTo(co, nil, udp.LocalAddr())) })
		if to, err := netip.ParseAddrPort(l.Addr().String()); err == nil {
			once("Dial by name", func() { get(aionet.Dial(co, "tcp4", "localhost"+to.String()[len("127.0.0.1"):])) })
		}
	}, observe.Option(observe.Observer{Fault: func(observe.Task) error { asked++; return nil }}).(aio.Option))
}

func TestAHandlerThatIsInterruptedInALibraryHasNotFailed(t *testing.T) {
	var log bytes.Buffer
	err := aio.Run(context.Background(), func(co *aio.Co) error {
		t := rig{t, setup{network: "memory"}, co}
		l := t.listen()
		server := serve(co, l, func(co *aio.Co, c *aionet.Conn) error {
			return errors.Join(errOf(c.Write(co, []byte("hi"))), errOf(c.IO(co).Read(make([]byte, 1))))
		})
		t.expect(t.dial(co, l), "hi")
		return co.CancelAndWait(server)
	}, logInto(&log))
	if err != nil || log.Len() > 0 {
		t.Fatalf("got %v, and logged %s", err, &log)
	}
}
