package aionet_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

func TestGoTLSClientsAreServed(t *testing.T) {
	each(t, backEnds, func(t rig, co *aio.Co) {
		l := t.listen()
		serve(co, l, func(co *aio.Co, c *aionet.Conn) error {
			if err := c.ServerTLS(co, serverConfig); err != nil {
				return err
			}
			question, err := c.ReadAll(co, 100)
			return errors.Join(err, errOf(fmt.Fprintf(c.IO(co), "%s %s", question, tls.VersionName(c.TLS().Version))))
		})
		for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
			config := clientConfig.Clone()
			config.MaxVersion = version
			got, err := aio.Call(co, func(context.Context) ([]byte, error) {
				c, err := tls.Dial("tcp", l.Addr().String(), config)
				if err != nil {
					return nil, err
				}
				defer c.Close()
				if err := errors.Join(errOf(io.WriteString(c, "hello")), c.CloseWrite()); err != nil {
					return nil, err
				}
				return io.ReadAll(c)
			})
			t.ok(err)
			t.equal(got, "hello "+tls.VersionName(version))
		}
	})
}

func TestDialTLSVerifiesAGoServer(t *testing.T) {
	l, err := tls.Listen("tcp", "127.0.0.1:0", serverConfig)
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	_, port, _ := net.SplitHostPort(l.Addr().String())
	each(t, backEnds, func(t rig, co *aio.Co) {
		peer := co.Go(func(co *aio.Co) error {
			return errOf(aio.Call(co, func(context.Context) (int, error) {
				for range 4 {
					c, err := l.Accept()
					if err != nil {
						return 0, err
					}
					_, _ = io.Copy(c, c)
					c.Close()
				}
				return 0, nil
			}))
		})
		trusting := &tls.Config{RootCAs: clientConfig.RootCAs}
		t.mentions(errOf(aionet.DialTLS(co, "tcp", "localhost:"+port, nil)), "failed to verify certificate")
		t.mentions(errOf(aionet.DialTLS(co, "tcp", "127.0.0.1:"+port, trusting)), "127.0.0.1 because")
		c, err := aionet.DialTLS(co, "tcp", "localhost:"+port, trusting)
		t.ok(err)
		t.send(c, "hello")
		t.expect(c, "hello")
		t.ok(c.Close())

		foreign := offLoop(t, func() (*tls.Conn, error) { return tls.Dial("tcp", l.Addr().String(), clientConfig) })
		c, err = aionet.Adopt(co, foreign)
		t.ok(err)
		t.send(c, "adopted")
		t.ok(c.CloseWrite(co))
		t.expect(c, "adopted")
		t.is(errOf(c.Read(co, make([]byte, 1))), io.EOF)
		t.ok(t.await(peer))
	})
}

func TestAReadThatTimesOutInsideARecordLosesNothing(t *testing.T) {
	each(t, plain, func(t rig, co *aio.Co) {
		client, relayIn := aionet.Pipe(co)
		relayOut, server := t.pair()
		relay := func(to, from *aionet.Conn) *aio.Task[struct{}] {
			return co.Go(func(co *aio.Co) error { return errOf(io.Copy(to.IO(co), from.IO(co))) })
		}
		up, down := relay(relayOut, relayIn), relay(relayIn, relayOut)
		t.secure(client, server)
		t.send(server, "ready")
		t.expect(client, "ready")
		t.ok(errors.Join(co.CancelAndWait(up), co.CancelAndWait(down)))

		t.send(client, "secret")
		record := make([]byte, 100)
		n, err := relayIn.Read(co, record)
		t.ok(err)
		for _, b := range record[:n] {
			t.is(co.Timeout(time.Millisecond, func() error { return errOf(server.Read(co, make([]byte, 1))) }), aio.ErrTimeout)
			t.send(relayOut, string([]byte{b}))
		}
		t.expect(server, "secret")
	})
}

func TestTheRestOfACancelledTLSWriteGoesOutByItself(t *testing.T) {
	each(t, secure, func(t rig, co *aio.Co) {
		client, server := t.pair()
		const size = 50_000
		sent := 0
		// Only a write that has begun is whole, so cancel each until one has to wait.
		for {
			writer := co.Go(func(co *aio.Co) error { return errOf(client.Write(co, tooMuch[sent:][:size])) })
			co.Yield()
			co.Yield() // Write may yield once before it begins
			t.ok(co.CancelAndWait(writer))
			if sent += size; writer.Cancelled() {
				break
			}
		}
		t.expect(server, string(tooMuch[:sent]))
		t.send(client, "more")
		t.expect(server, "more")
	})
}

func TestBothDirectionsOfTLSCanBeFullAtOnce(t *testing.T) {
	each(t, secure, func(t rig, co *aio.Co) {
		client, server := t.pair()
		t.secure(client, server) // and one session can carry another
		data := tooMuch[:12<<20]
		t.ok(co.Group(func(g *aio.Group) error {
			for _, c := range []*aionet.Conn{client, server} {
				g.Go(func(co *aio.Co) error { return errors.Join(errOf(c.Write(co, data)), c.CloseWrite(co)) })
				g.Go(func(co *aio.Co) error {
					got, err := c.ReadAll(co, len(data))
					t.equal(got, string(data))
					return err
				})
			}
			return nil
		}))
	})
}

func TestAHandshakeThatIsCancelledOrFailsClosesTheConnection(t *testing.T) {
	each(t, plain, func(t rig, co *aio.Co) {
		client, server := t.pair()
		t.timesOut(func() error { return client.ClientTLS(co, clientConfig) })
		t.is(client.Close(), net.ErrClosed)
		t.ok(server.Close())

		_, server = t.pair()
		t.is(co.Cleanup(time.Millisecond, func() error { return server.ServerTLS(co, serverConfig) }), aio.ErrTimeout)
		t.is(server.Close(), net.ErrClosed)

		client, server = t.pair()
		t.send(client, "GET / HTTP/1.1\r\n")
		t.mentions(server.ServerTLS(co, serverConfig), "does not look like a TLS handshake")
		t.is(server.Close(), net.ErrClosed)

		client, server = t.pair()
		accepting := co.Go(func(co *aio.Co) error { return server.ServerTLS(co, serverConfig) })
		t.mentions(client.ClientTLS(co, &tls.Config{ServerName: "localhost"}), "failed to verify certificate")
		t.mentions(t.await(accepting), "bad certificate")

		client, server = t.pair()
		t.mentions(server.ServerTLS(co, nil), "tls.Config is nil")
		t.mentions(client.ClientTLS(co, &tls.Config{Renegotiation: tls.RenegotiateOnceAsClient}), "renegotiation")
	})
}

func TestPlainTextSentBeforeAnUpgradeIsNeverData(t *testing.T) {
	each(t, plain, func(t rig, co *aio.Co) {
		client, server := t.pair()
		t.send(client, "STARTTLS\n")
		t.expect(server, "STARTTLS\n")
		if server.TLS() != nil {
			t.Fatal("a plain connection has TLS state")
		}
		t.secure(client, server)
		t.send(client, "secret")
		t.expect(server, "secret")

		client, server = t.pair()
		t.send(client, "STARTTLS\n"+strings.Repeat("injected\n", 3))
		t.expect(server, "STARTTLS\n")
		t.mentions(server.ServerTLS(co, serverConfig), "does not look like a TLS handshake")
	})
}

// A jammed connection's writes block until it is freed or closed, as if the kernel were full.
type jammed struct {
	net.Conn
	jam           atomic.Bool
	freed, closed chan struct{}
}

func (j *jammed) NetConn() net.Conn { return j.Conn }

func (j *jammed) Write(p []byte) (int, error) {
	if j.jam.Load() {
		select {
		case <-j.freed:
		case <-j.closed:
		}
	}
	return j.Conn.Write(p)
}

func (j *jammed) Close() error {
	defer close(j.closed)
	return j.Conn.Close()
}

func TestCloseResetsForUnsentDataButNotForAnUnsentGoodbye(t *testing.T) {
	each(t, backEnds[:1], func(t rig, co *aio.Co) {
		l := t.listen()
		connect := func(freed chan struct{}) (client, server *aionet.Conn) {
			inner := t.goDial(l.Addr())
			j := &jammed{Conn: inner, freed: freed, closed: make(chan struct{})}
			client, err := aionet.Adopt(co, j)
			t.ok(err)
			server, err = l.Accept(co)
			t.ok(err)
			t.secure(client, server)
			t.send(client, "finished")
			j.jam.Store(true)
			return client, server
		}
		room := make(chan struct{})
		whole, wholePeer := connect(room)
		cut, cutPeer := connect(nil)
		t.timesOut(func() error { return errOf(cut.Write(co, []byte("unfinished"))) })
		t.ok(errors.Join(whole.Close(), cut.Close()))

		t.mentions(errOf(cutPeer.ReadAll(co, 100)), "read tcp")
		close(room) // later than data would have been waited for
		got, err := wholePeer.ReadAll(co, 100)
		t.ok(err)
		t.equal(got, "finished")
	})
}
