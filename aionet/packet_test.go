package aionet_test

import (
	"io"
	"net"
	"net/netip"
	"testing"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

func TestDatagrams(t *testing.T) {
	each(t, backEnds, func(t rig, co *aio.Co) {
		for _, address := range []string{"127.0.0.1:0", ":0"} {
			server, err := aionet.ListenPacket(co, "udp", address)
			t.ok(err)
			client, err := aionet.ListenPacket(co, "udp4", "127.0.0.1:0")
			t.ok(err)
			to := netip.AddrPortFrom(client.LocalAddr().Addr(), server.LocalAddr().Port())
			p := make([]byte, 4)
			read := func(co *aio.Co) error {
				_, _, err := server.ReadFrom(co, p)
				return err
			}
			t.timesOut(func() error { return read(co) })

			for _, message := range []string{"ping", "", "too long", "ok"} {
				t.ok(client.WriteTo(co, []byte(message), to))
				n, from, err := server.ReadFrom(co, p)
				if len(message) > len(p) {
					t.is(err, io.ErrShortBuffer)
					t.mentions(err, "8 bytes")
				} else {
					t.ok(err)
				}
				t.equal(p[:n], message[:min(len(message), len(p))])
				t.equal([]byte(from.String()), client.LocalAddr().String())
			}
			t.ok(server.WriteTo(co, []byte("pong"), client.LocalAddr()))
			n, _, err := client.ReadFrom(co, p)
			t.ok(err)
			t.equal(p[:n], "pong")

			t.mentions(client.WriteTo(co, make([]byte, 1<<17), to), "write udp")
			t.mentions(client.WriteTo(co, p, netip.AddrPort{}), "missing address")
			t.mentions(client.WriteTo(co, p, netip.AddrPortFrom(netip.IPv6Loopback(), to.Port())), "non-IPv4")

			waiter := co.Go(read)
			co.Yield()
			t.ok(server.Close())
			t.is(t.await(waiter), net.ErrClosed)
			t.is(server.WriteTo(co, p, to), net.ErrClosed)
		}
		t.mentions(errOf(aionet.ListenPacket(co, "tcp", "127.0.0.1:0")), "unknown network tcp")
	})
}
