package aiosim_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiosim"
)

func TestACalmNetworkIsPromptAndSplitsSomeWrites(t *testing.T) {
	short, latencies := 0, map[time.Duration]bool{}
	aiosim.Run(t, 20, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		var sent time.Time
		sim.Host("sink", serve(func(co *aio.Co, c *aionet.Conn) error {
			for p := make([]byte, 100); ; {
				n, err := c.Read(co, p)
				if err != nil {
					return nil
				}
				if latencies[time.Since(sent)] = true; n < 10 {
					short++
				}
			}
		}))
		c := dial(t, co, "sink")
		for range 20 {
			sent = time.Now()
			if _, err := c.Write(co, []byte("0123456789")); err != nil {
				return err
			}
			co.Sleep(time.Second)
		}
		return nil
	})
	for ms := range time.Duration(9) {
		want(t, fmt.Sprint("a latency of ", (ms+1)*time.Millisecond), latencies[(ms+1)*time.Millisecond], true)
	}
	want(t, "latencies", len(latencies), 9)
	want(t, "some reads were short", short > 0, true)
}

func TestLatencyCanBeChosen(t *testing.T) {
	aiosim.Run(t, 1, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		sim.Host("far", echo)
		start := time.Now()
		_, err := ask(co, "far", "hello")
		want(t, "a dial and a request", time.Since(start), 400*time.Millisecond)
		return err
	}, aiosim.WithLatency(100*time.Millisecond, 100*time.Millisecond))
}

func TestAStreamUnderChaosIsWholeOrEndsInAnError(t *testing.T) {
	whole, cut := 0, 0
	aiosim.Run(t, 60, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		sent := make([]byte, 4<<20)
		rand.Read(sent)
		sim.Host("source", serve(func(co *aio.Co, c *aionet.Conn) error {
			_, err := c.Write(co, sent)
			return err
		}))
		c := dial(t, co, "source")
		sim.Chaos()
		got, err := c.ReadAll(co, len(sent))
		if err == nil {
			whole++
			want(t, "all came", bytes.Equal(got, sent), true)
		} else {
			cut++
			wantError(t, "read", err, syscall.ECONNRESET)
			want(t, "a prefix came", bytes.HasPrefix(sent, got), true)
		}
		return nil
	})
	want(t, "both endings were seen", whole > 0 && cut > 0, true)
}

func TestASlowReaderSlowsTheWriter(t *testing.T) {
	aiosim.Run(t, 3, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		sim.Host("slow", serve(func(co *aio.Co, c *aionet.Conn) error {
			co.Sleep(time.Minute)
			_, err := io.Copy(io.Discard, c.IO(co))
			return err
		}))
		c, start := dial(t, co, "slow"), time.Now()
		_, err := c.Write(co, make([]byte, 1<<20))
		want(t, "the write waited", time.Since(start) > 59*time.Second, true)
		return err
	})
}

func TestCloseIsSeenAsOnARealNetwork(t *testing.T) {
	aiosim.Run(t, 10, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		sim.Host("curt", serve(func(co *aio.Co, c *aionet.Conn) error {
			co.Sleep(100 * time.Millisecond)
			_, err := c.Write(co, []byte("bye"))
			return err
		}))
		c := dial(t, co, "curt")
		got, err := c.ReadAll(co, 10)
		want(t, "a clean end", fmt.Sprint(string(got), err), "bye<nil>")
		_, err = c.Write(co, []byte("late"))
		want(t, "the first write after it", err, nil)
		co.Sleep(time.Second)
		_, err = c.Write(co, []byte("later"))
		wantError(t, "the second", err, syscall.EPIPE)

		c = dial(t, co, "curt")
		_, err = exchange(co, c, "never read")
		wantError(t, "after a close with input unread", err, syscall.ECONNRESET)
		return nil
	})
}

func TestAPartitionHoldsDataAndDialsUntilItIsRepaired(t *testing.T) {
	aiosim.Run(t, 10, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		a := sim.Host("a", serveLines(func(co *aio.Co, line string) string {
			answer, _ := ask(co, "b", line)
			return answer
		}))
		b := sim.Host("b", echo)
		c := dial(t, co, "b")
		repair := sim.Partition(a, b)
		_, err := exchange(co, c, "held")
		wantError(t, "request", err, aio.ErrTimeout)
		_, err = ask(co, "a", "hello")
		wantError(t, "dial", err, aio.ErrTimeout)
		repair()
		answer, _ := readLine(co, c)
		want(t, "late answer", answer, "held")

		c = dial(t, co, "a")
		if _, err := c.Write(co, []byte("within\n")); err != nil {
			return err
		}
		co.Sleep(9 * time.Millisecond)
		repair = sim.Partition(a, b)
		co.Sleep(time.Minute)
		repair()
		answer, err = readLine(co, c)
		want(t, "what one side did among itself", answer, "within")
		return err
	})
}

func TestACutStopsOneDirection(t *testing.T) {
	aiosim.Run(t, 10, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		var heard, answer string
		server := sim.Host("server", serveLines(func(_ *aio.Co, line string) string { heard = line; return line }))
		client := sim.Host("client", func(co *aio.Co) error {
			c := dial(t, co, "server")
			co.Sleep(time.Second)
			_, err := exchange(co, c, "hello")
			wantError(t, "request", err, aio.ErrTimeout)
			want(t, "what the server heard", heard, "hello")
			sim.Heal()
			answer, err = readLine(co, c)
			return err
		})
		co.Sleep(time.Second / 2)
		sim.Cut(server, client)
		client.Wait(co)
		want(t, "answer", answer, "hello")
		return nil
	})
}

func TestAStallAndAResetStrikeOnlyTheConnectionsThatExist(t *testing.T) {
	aiosim.Run(t, 10, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		db := sim.Host("db", echo)
		old := dial(t, co, "db")
		resume := db.Stall()
		_, err := exchange(co, old, "stalled")
		wantError(t, "old connection", err, aio.ErrTimeout)
		_, err = ask(co, "db", "fresh")
		want(t, "new connection", err, nil)
		resume()
		answer, _ := readLine(co, old)
		want(t, "late answer", answer, "stalled")

		db.Reset()
		_, err = exchange(co, old, "reset")
		wantError(t, "old connection", err, syscall.ECONNRESET)
		_, err = ask(co, "db", "fresh")
		return err
	})
}

func TestDatagramsAreReorderedAndOnlyAFaultLosesOrRepeatsThem(t *testing.T) {
	aiosim.Run(t, 5, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		var got []byte
		sink := sim.Host("sink", func(co *aio.Co) error {
			c, err := aionet.ListenPacket(co, "udp", "sink:53")
			for p := make([]byte, 1); err == nil; got = append(got, p[0]) {
				var from netip.AddrPort
				_, from, err = c.ReadFrom(co, p)
				want(t, "sender", from.String(), "198.18.0.1:32768")
			}
			return err
		})
		c, err := aionet.ListenPacket(co, "udp", ":0")
		if err != nil {
			return err
		}
		to := netip.AddrPortFrom(sink.Addr(), 53)
		burst := func() (all, distinct int, ordered bool) {
			got = nil
			for i := range byte(100) {
				want(t, "write", c.WriteTo(co, []byte{i}, to), nil)
			}
			co.Sleep(time.Second)
			return len(got), len(slices.Compact(slices.Sorted(slices.Values(got)))), slices.IsSorted(got)
		}
		want(t, "calm", fmt.Sprint(burst()), "100 100 false")
		repair := sink.Degrade()
		all, distinct, _ := burst()
		want(t, "some lost and some repeated", distinct < 100 && all > distinct, true)
		repair()
		sim.Partition(sink)
		want(t, "partitioned", fmt.Sprint(burst()), "0 0 true")
		sim.Heal()
		want(t, "healed", fmt.Sprint(burst()), "100 100 false")

		wantError(t, "too long", c.WriteTo(co, make([]byte, 70_000), to), syscall.EMSGSIZE)
		contains(t, fmt.Sprint(c.WriteTo(co, nil, netip.MustParseAddrPort("192.0.2.1:53"))), "192.0.2.1 is a real address")
		return nil
	})
}

func TestAddresses(t *testing.T) {
	aiosim.Run(t, 1, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		db := sim.Host("db.example", echo)
		sim.Host("shy", func(co *aio.Co) error {
			_, err := aionet.Listen(co, "tcp", "localhost:7000")
			dial(t, co, "127.0.0.1")
			return errors.Join(err, idle(co))
		})
		for _, name := range []string{"db.example", "DB.example.", db.Addr().String()} {
			want(t, name, dial(t, co, name).RemoteAddr().(*net.TCPAddr).AddrPort(), netip.AddrPortFrom(db.Addr(), 7000))
		}
		for _, c := range []struct{ network, address, message string }{
			{"tcp", "db.example:7001", `host "db.example" does not listen on that port`},
			{"tcp", "localhost:7000", `host "scenario" does not listen on that port`},
			{"tcp", "shy:7000", "only at localhost"},
			{"tcp", "elsewhere.invalid:80", "no such host in the simulation"},
			{"tcp", "192.0.2.1:80", "192.0.2.1 is a real address"},
			{"tcp", "[2001:db8::1]:80", "2001:db8::1 is a real address"},
			{"tcp", "db.example", "missing port"},
			{"tcp", "db.example:70000", "invalid port"},
			{"tcp6", "db.example:7000", "only IPv4"},
			{"unix", t.TempDir() + "/socket", "a Unix socket is real"},
			{"sctp", "db.example:7000", "unknown network"},
		} {
			_, err := aionet.Dial(co, c.network, c.address)
			contains(t, fmt.Sprint(err), c.message)
		}

		l, err := aionet.Listen(co, "tcp", ":0")
		if err != nil {
			return err
		}
		defer l.Close()
		_, err = aionet.Listen(co, "tcp", l.Addr().String())
		wantError(t, "the same port", err, syscall.EADDRINUSE)
		l.Close()
		_, err = aionet.Listen(co, "tcp", l.Addr().String())
		want(t, "once it is free", err, nil)
		_, err = aionet.Listen(co, "tcp", "shy:80")
		contains(t, fmt.Sprint(err), `host "scenario" cannot listen at an address of host "shy"`)
		return nil
	})
}

func TestARealSocketCannotBeAdopted(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	aiosim.Run(t, 1, func(t testing.TB, co *aio.Co, _ *aiosim.Sim) error {
		_, err := aionet.AdoptListener(co, l)
		contains(t, fmt.Sprint(err), "a simulated host cannot use a real socket")
		return nil
	})
}

// secureEcho returns a server for a host named "db", and the config of its clients.
func secureEcho(t testing.TB) (func(*aio.Co) error, *tls.Config) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{"db"}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	leaf, _ := x509.ParseCertificate(der)
	roots := x509.NewCertPool()
	roots.AddCert(leaf)
	config := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}}
	return serve(func(co *aio.Co, c *aionet.Conn) error {
		if err := c.ServerTLS(co, config); err != nil {
			return err
		}
		_, err := io.Copy(c.IO(co), c.IO(co))
		return err
	}), &tls.Config{RootCAs: roots}
}

func TestTLSRunsOverTheNetworkAndRepeats(t *testing.T) {
	var stories [2]string
	for i := range stories {
		aiosim.Run(t, 10, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
			server, config := secureEcho(t)
			sim.Host("db", server)
			c, err := aionet.DialTLS(co, "tcp", "db:7000", config)
			if err != nil {
				return err
			}
			answer, err := exchange(co, c, "secret")
			want(t, "answer", answer, "secret")
			key, _ := c.TLS().ExportKeyingMaterial("test", nil, 8)
			stories[i] += fmt.Sprintf("%v %x\n", time.Now(), key)
			return err
		})
	}
	want(t, "the second time", stories[1], stories[0])
}
