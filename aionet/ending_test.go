package aionet_test

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiotest"
)

type (
	embedsTCP  struct{ *net.TCPConn }
	embedsConn struct{ net.Conn }
	embedsDeep struct{ embedsConn }
)

func TestATornStreamIsResetThroughWrappers(t *testing.T) {
	each(t, backEnds[:1], func(t rig, co *aio.Co) {
		l := t.listen()
		for _, wrap := range []func(net.Conn) net.Conn{
			func(c net.Conn) net.Conn { return embedsTCP{c.(*net.TCPConn)} },
			func(c net.Conn) net.Conn { return &embedsConn{c} },
			func(c net.Conn) net.Conn { return embedsDeep{embedsConn{&embedsConn{c}}} },
		} {
			c, err := aionet.Adopt(co, wrap(t.goDial(l.Addr())))
			t.ok(err)
			peer, err := l.Accept(co)
			t.ok(err)
			t.timesOut(func() error { return errOf(c.Write(co, tooMuch)) })
			t.ok(c.Close())
			t.mentions(errOf(peer.ReadAll(co, len(tooMuch))), "read tcp")
		}
	})
}

// A lateWriter's reads show a clean end while its write has yet to return what it was told.
type lateWriter struct {
	net.Conn
	after time.Duration
	told  error
}

func (lateWriter) Read([]byte) (int, error) { return 0, io.EOF }

func (c lateWriter) Write(p []byte) (int, error) {
	time.Sleep(c.after)
	return len(p), c.told
}

func TestAnEndWaitsAMomentForAWriteThatMayHaveMetAReset(t *testing.T) {
	for _, test := range []struct {
		after      time.Duration
		told, want error
	}{
		{time.Millisecond, syscall.ECONNRESET, syscall.ECONNRESET},
		{time.Millisecond, syscall.ETIMEDOUT, syscall.ETIMEDOUT},
		{time.Millisecond, syscall.EPIPE, io.EOF},
		{time.Hour, nil, io.EOF},
	} {
		aiotest.Run(t, func(tt *testing.T, co *aio.Co) error {
			t, start := rig{T: tt, co: co}, time.Now()
			near, _ := net.Pipe()
			c, err := aionet.Adopt(co, lateWriter{near, test.after, test.told})
			t.ok(err)
			writer := co.Go(func(co *aio.Co) error { return errOf(c.Write(co, []byte("x"))) })
			co.Yield()
			t.is(errOf(c.Read(co, make([]byte, 1))), test.want)
			if took := time.Since(start); took > min(test.after, time.Second) {
				t.Errorf("the end came after %v", took)
			}
			t.is(t.await(writer), test.told)
			return nil
		})
	}
}

func TestTLSWithoutCloseNotifyIsNotAWholeStream(t *testing.T) {
	each(t, backEnds, func(t rig, co *aio.Co) {
		l := t.listen()
		for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
			raw, config := t.goDial(l.Addr()), clientConfig.Clone()
			defer raw.Close()
			config.MaxVersion = version
			go func() {
				_, _ = io.WriteString(tls.Client(raw, config), "the first half")
				_ = raw.(*net.TCPConn).CloseWrite()
			}()
			c, err := l.Accept(co)
			t.ok(err)
			t.ok(c.ServerTLS(co, serverConfig))
			got, err := c.ReadAll(co, 100)
			t.equal(got, "the first half")
			t.is(err, io.ErrUnexpectedEOF)
			t.mentions(err, "close_notify")
			t.is(errOf(c.ReadUntil(co, '\n')), io.EOF)
		}
	})
}

// Some of these sizes leave the window no room for close_notify, or for only a part of it.
func TestCloseNotifyFollowsDataThatFillsTheWindow(t *testing.T) {
	aiotest.Run(t, func(tt *testing.T, co *aio.Co) error {
		t := rig{tt, setup{network: "memory", tls: true}, co}
		for size := 65_000; ; size += 11 {
			client, server := t.pair()
			if err := co.Timeout(time.Second, func() error { return errOf(client.Write(co, tooMuch[:size])) }); err != nil {
				if size == 65_000 {
					t.Fatal("the first size is too large")
				}
				return nil
			}
			t.ok(client.Close())
			got, err := server.ReadAll(co, size)
			t.ok(err)
			t.equal(got, string(tooMuch[:size]))
		}
	})
}

type (
	slowConn     struct{ net.Conn }
	slowListener struct {
		net.Listener
		closed chan struct{}
	}
)

func (c slowConn) Close() error { time.Sleep(time.Minute); return c.Conn.Close() }

func (slowListener) Addr() net.Addr              { return &net.TCPAddr{} }
func (l slowListener) Accept() (net.Conn, error) { <-l.closed; return nil, net.ErrClosed }
func (l slowListener) Close() error              { time.Sleep(time.Minute); close(l.closed); return nil }

func TestAWrapperThatBlocksInCloseDoesNotHoldTheLoop(t *testing.T) {
	aiotest.Run(t, func(tt *testing.T, co *aio.Co) error {
		t := rig{T: tt, co: co}
		near, _ := net.Pipe()
		c, err := aionet.Adopt(co, slowConn{near})
		t.ok(err)
		l, err := aionet.AdoptListener(co, slowListener{closed: make(chan struct{})})
		t.ok(err)
		t.timesOut(func() error { return errOf(l.Accept(co)) })
		start := time.Now()
		t.ok(errors.Join(c.Close(), l.Close()))
		if synctest.Wait(); time.Since(start) > 0 {
			t.Errorf("Close took %v", time.Since(start))
		}
		return nil
	})
}
