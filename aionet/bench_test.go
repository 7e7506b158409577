package aionet_test

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/netip"
	"testing"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

// These time what bench/echo does not. Both ends are in this process.

func beside(b *testing.B, withAio func(*testing.B, *aio.Co), withNet func(*testing.B)) {
	b.Run("aio", func(b *testing.B) {
		b.ReportAllocs()
		must(aio.Run(b.Context(), func(co *aio.Co) error {
			withAio(b, co)
			return nil
		}))
	})
	b.Run("net", func(b *testing.B) {
		b.ReportAllocs()
		withNet(b)
	})
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func get[T any](v T, err error) T {
	must(err)
	return v
}

// The server closes first, which keeps the client's ports out of TIME_WAIT.
func BenchmarkDialAndAccept(b *testing.B) {
	beside(b, func(b *testing.B, co *aio.Co) {
		l := get(aionet.Listen(co, "tcp", "127.0.0.1:0"))
		address := l.Addr().String()
		for b.Loop() {
			c := get(aionet.Dial(co, "tcp", address))
			must(errors.Join(get(l.Accept(co)).Close(), c.Close()))
		}
	}, func(b *testing.B) {
		l := listenPlainTCP(b)
		address := l.Addr().String()
		for b.Loop() {
			c := get(net.Dial("tcp", address))
			must(errors.Join(get(l.Accept()).Close(), c.Close()))
		}
	})
}

func listenPlainTCP(b *testing.B) net.Listener {
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	l := get(config.Listen(b.Context(), "tcp", "127.0.0.1:0"))
	b.Cleanup(func() { l.Close() })
	return l
}

func BenchmarkTLSEcho1KiB(b *testing.B)  { benchmarkTLSEcho(b, 1<<10) }
func BenchmarkTLSEcho64KiB(b *testing.B) { benchmarkTLSEcho(b, 64<<10) }

func benchmarkTLSEcho(b *testing.B, size int) {
	answer := func(c io.ReadWriter) {
		for p := make([]byte, size); errOf(io.ReadFull(c, p)) == nil; {
			get(c.Write(p))
		}
	}
	ask := func(b *testing.B, c io.ReadWriter) {
		for p := make([]byte, size); b.Loop(); {
			get(c.Write(p))
			get(io.ReadFull(c, p))
		}
	}
	beside(b, func(b *testing.B, co *aio.Co) {
		l := get(aionet.Listen(co, "tcp", "127.0.0.1:0"))
		serve(co, l, func(co *aio.Co, c *aionet.Conn) error {
			must(c.ServerTLS(co, serverConfig))
			answer(c.IO(co))
			return nil
		})
		ask(b, get(aionet.DialTLS(co, "tcp", l.Addr().String(), clientConfig)).IO(co))
	}, func(b *testing.B) {
		l := listenPlainTCP(b)
		go func() {
			c := tls.Server(get(l.Accept()), serverConfig)
			defer c.Close()
			answer(c)
		}()
		c := get(tls.Dial("tcp", l.Addr().String(), clientConfig))
		defer c.Close()
		ask(b, c)
	})
}

func BenchmarkDatagram(b *testing.B) {
	p := make([]byte, 512)
	beside(b, func(b *testing.B, co *aio.Co) {
		c := get(aionet.ListenPacket(co, "udp", "127.0.0.1:0"))
		for self := c.LocalAddr(); b.Loop(); {
			must(c.WriteTo(co, p, self))
			_, _, err := c.ReadFrom(co, p)
			must(err)
		}
	}, func(b *testing.B) {
		c := get(net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.MustParseAddrPort("127.0.0.1:0"))))
		defer c.Close()
		for self := c.LocalAddr().(*net.UDPAddr).AddrPort(); b.Loop(); {
			get(c.WriteToUDPAddrPort(p, self))
			_, _, err := c.ReadFromUDPAddrPort(p)
			must(err)
		}
	})
}

// With no system call in the way, this shows the cost of a Conn itself.
func BenchmarkPipe16Lines(b *testing.B) {
	b.ReportAllocs()
	lines := bytes.Repeat(append(make([]byte, 63), '\n'), 16)
	must(aio.Run(b.Context(), func(co *aio.Co) error {
		for near, far := aionet.Pipe(co); b.Loop(); {
			get(near.Write(co, lines))
			for range 16 {
				get(far.ReadUntil(co, '\n'))
			}
		}
		return nil
	}))
}

func BenchmarkTCPEcho1KiB(b *testing.B) {
	b.ReportAllocs()
	must(aio.Run(b.Context(), func(co *aio.Co) error {
		l := get(aionet.Listen(co, "tcp", "127.0.0.1:0"))
		serve(co, l, func(co *aio.Co, c *aionet.Conn) error {
			for p := make([]byte, 1<<10); errOf(c.ReadFull(co, p)) == nil; {
				get(c.Write(co, p))
			}
			return nil
		})
		c := get(aionet.Dial(co, "tcp", l.Addr().String()))
		for p := make([]byte, 1<<10); b.Loop(); {
			get(c.Write(co, p))
			get(c.ReadFull(co, p))
		}
		return nil
	}))
}
