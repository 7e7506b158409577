package aionet_test

import (
	"errors"
	"net"
	"testing"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/internal/observe"
)

var errFault = errors.New("a fault")

// faults returns an option for a loop, and a function that makes its next operation fail.
func faults() (option aio.Option, arm func()) {
	var next error
	return observe.Option(observe.Observer{Fault: func(observe.Task) (err error) {
		err, next = next, nil
		return err
	}}).(aio.Option), func() { next = errFault }
}

func TestAFaultBreaksAConnectionAsAResetWould(t *testing.T) {
	option, arm := faults()
	each(t, all, func(t rig, co *aio.Co) {
		p := make([]byte, 1)
		for _, call := range []func(*aionet.Conn) error{
			func(c *aionet.Conn) error { return errOf(c.Read(co, p)) },
			func(c *aionet.Conn) error { return errOf(c.ReadFull(co, p)) },
			func(c *aionet.Conn) error { return errOf(c.ReadUntil(co, '\n')) },
			func(c *aionet.Conn) error { return errOf(c.ReadAll(co, 9)) },
			func(c *aionet.Conn) error { return errOf(c.Write(co, p)) },
			func(c *aionet.Conn) error { return c.CloseWrite(co) },
		} {
			client, server := t.pair()
			t.send(server, "ab")
			t.expect(client, "a")
			waiting := co.Go(func(co *aio.Co) error { return errOf(client.ReadUntil(co, '\n')) })
			co.Yield()
			arm()
			err := call(client)
			t.is(err, errFault)
			if _, ok := errors.AsType[*net.OpError](err); !ok {
				t.Fatalf("got a %T", err)
			}
			t.is(t.await(waiting), errFault)
			t.is(errOf(client.Read(co, p)), errFault)
			t.is(errOf(client.Write(co, p)), errFault)
			t.ok(client.Close())
			if got, err := server.ReadAll(co, 9); len(got) > 0 || err == nil && t.network != "unix" {
				t.Fatalf("the peer got %q and the error %v", got, err)
			}
		}
	}, option)
}

func TestAFaultFailsOneCallOfAListenerOrPacketSocket(t *testing.T) {
	option, arm := faults()
	each(t, plain, func(t rig, co *aio.Co) {
		once := func(call func() error) {
			t.Helper()
			arm()
			t.is(call(), errFault)
			t.ok(call())
		}
		once(func() error { return errOf(aionet.Listen(co, "memory", "another")) })
		l := t.listen()
		var c *aionet.Conn
		once(func() (err error) { c, err = aionet.Dial(co, t.network, l.Addr().String()); return err })
		once(func() error { return errOf(l.Accept(co)) })
		arm()
		t.is(c.ClientTLS(co, clientConfig), errFault)
		t.is(c.Close(), net.ErrClosed)

		var udp *aionet.PacketConn
		once(func() (err error) { udp, err = aionet.ListenPacket(co, "udp", "127.0.0.1:0"); return err })
		once(func() error { return udp.WriteTo(co, []byte("x"), udp.LocalAddr()) })
		once(func() error { _, _, err := udp.ReadFrom(co, make([]byte, 1)); return err })
	}, option)
}
