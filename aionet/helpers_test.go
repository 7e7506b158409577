package aionet_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	cryptorand "crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

// A setup is one way to carry a stream.
type setup struct {
	network  string
	portable bool
	tls      bool
}

var (
	backEnds = []setup{{network: "tcp"}, {network: "tcp", portable: true}}
	plain    = append([]setup{{network: "unix"}, {network: "unix", portable: true}, {network: "memory"}}, backEnds...)
	secure   = []setup{{"tcp", false, true}, {"tcp", true, true}, {"memory", false, true}}
	all      = append(append([]setup{}, plain...), secure...)
)

// A rig is a test's main task, with a setup.
type rig struct {
	*testing.T
	setup
	co *aio.Co
}

// each runs test as the main task of a loop for each setup, and checks that the
// loop leaves nothing behind. Tests close only what they are about.
func each(t *testing.T, setups []setup, test func(t rig, co *aio.Co), opts ...aio.Option) {
	for _, s := range setups {
		name := s.network
		if s.tls {
			name += "-tls"
		}
		if s.portable {
			name += "-portable"
		}
		t.Run(name, func(t *testing.T) {
			defer noLeaks(t)()
			ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
			defer cancel()
			if err := aio.Run(ctx, func(co *aio.Co) error {
				if s.portable {
					aionet.UsePortable(co)
				}
				test(rig{t, s, co}, co)
				return nil
			}, opts...); err != nil {
				t.Fatalf("Run: %v", err)
			}
		})
	}
}

// noLeaks returns a check that no descriptor or goroutine has been added since.
func noLeaks(t *testing.T) func() {
	if l, err := net.Listen("tcp", "127.0.0.1:0"); err == nil {
		l.Close() // Go's own poller is open from now on
	}
	before, goroutines := descriptors(), runtime.NumGoroutine()
	return func() {
		if after := descriptors(); after > before {
			t.Errorf("%d descriptors are open, up from %d", after, before)
		}
		// A goroutine that has been joined may still be on its way out.
		for limit := time.Now().Add(10 * time.Second); runtime.NumGoroutine() > goroutines; runtime.Gosched() {
			if time.Now().After(limit) {
				stacks := make([]byte, 1<<16)
				t.Fatalf("goroutines are left:\n%s", stacks[:runtime.Stack(stacks, true)])
			}
		}
	}
}

func descriptors() int {
	if runtime.GOOS == "windows" {
		return 0 // it has none to count, and under Wine these would be Wine's
	}
	entries, _ := os.ReadDir("/dev/fd")
	return len(entries)
}

// withoutCollector keeps finalizers from closing what the code under test leaks.
func withoutCollector(t *testing.T) {
	percent := debug.SetGCPercent(-1)
	t.Cleanup(func() { debug.SetGCPercent(percent) })
}

func (t rig) listen() *aionet.Listener {
	t.Helper()
	address := map[string]string{"tcp": "127.0.0.1:0", "memory": "server"}[t.network]
	if t.network == "unix" {
		dir, err := os.MkdirTemp("", "aionet") // t.TempDir can be too long for a socket
		t.ok(err)
		t.Cleanup(func() { os.RemoveAll(dir) })
		address = filepath.Join(dir, "socket")
	}
	l, err := aionet.Listen(t.co, t.network, address)
	t.ok(err)
	return l
}

func (t rig) dial(co *aio.Co, l *aionet.Listener) *aionet.Conn {
	t.Helper()
	c, err := aionet.Dial(co, t.network, l.Addr().String())
	t.ok(err)
	return c
}

// goDial connects a client of package net, which the test must close.
func (t rig) goDial(to net.Addr) net.Conn {
	t.Helper()
	return offLoop(t, func() (net.Conn, error) { return net.Dial(to.Network(), to.String()) })
}

func offLoop[T any](t rig, fn func() (T, error)) T {
	t.Helper()
	v, err := aio.Call(t.co, func(context.Context) (T, error) { return fn() })
	t.ok(err)
	return v
}

func (t rig) pair() (client, server *aionet.Conn) {
	t.Helper()
	l := t.listen()
	defer l.Close()
	client = t.dial(t.co, l)
	server, err := l.Accept(t.co)
	t.ok(err)
	if t.tls {
		t.secure(client, server)
	}
	return client, server
}

func (t rig) secure(client, server *aionet.Conn) {
	t.Helper()
	t.ok(t.co.Group(func(g *aio.Group) error {
		g.Go(func(co *aio.Co) error { return server.ServerTLS(co, serverConfig) })
		return client.ClientTLS(t.co, clientConfig)
	}))
}

func (t rig) ok(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t rig) is(err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

func (t rig) equal(got []byte, want string) {
	t.Helper()
	if string(got) != want {
		t.Fatalf("got %d bytes %.60q, want %d bytes %.60q", len(got), got, len(want), want)
	}
}

func (t rig) mentions(err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got the error %v, want one with %q", err, want)
	}
}

func (t rig) send(c *aionet.Conn, s string) {
	t.Helper()
	_, err := c.Write(t.co, []byte(s))
	t.ok(err)
}

func (t rig) expect(c *aionet.Conn, want string) {
	t.Helper()
	got := make([]byte, len(want))
	_, err := c.ReadFull(t.co, got)
	t.ok(err)
	t.equal(got, want)
}

func (t rig) await(task *aio.Task[struct{}]) error {
	_, err := task.Await(t.co)
	return err
}

// timesOut checks that body, which cannot finish, is cancelled.
func (t rig) timesOut(body func() error) {
	t.Helper()
	t.is(t.co.Timeout(10*time.Millisecond, body), aio.ErrTimeout)
}

// errOf drops a result.
func errOf[T any](_ T, err error) error { return err }

func echo(co *aio.Co, c *aionet.Conn) error {
	for {
		line, err := c.ReadUntil(co, '\n')
		if err != nil {
			return nil
		}
		if _, err := c.Write(co, line); err != nil {
			return err
		}
	}
}

// tooMuch is more than the kernel holds for a peer that does not read.
var tooMuch = noise(48 << 20)

func noise(n int) []byte {
	p := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(p)
	return p
}

func isPrefix(got []byte) bool { return bytes.HasPrefix(tooMuch, got) }

var serverConfig, clientConfig = func() (server, client *tls.Config) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{"localhost"}, NotAfter: time.Now().Add(24 * time.Hour)}
	der, err := x509.CreateCertificate(cryptorand.Reader, template, template, public, private)
	if err != nil {
		panic(err)
	}
	leaf, _ := x509.ParseCertificate(der)
	roots := x509.NewCertPool()
	roots.AddCert(leaf)
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}},
		&tls.Config{RootCAs: roots, ServerName: "localhost"}
}()
