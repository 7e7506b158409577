package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiohttp"
	"github.com/aio-go/aio/aioio"
	"github.com/aio-go/aio/aiosync"
	"github.com/coder/websocket"
	"go.uber.org/goleak"
)

const (
	seeds          = 4
	callers        = 8
	callsPerCaller = 100
)

// A census counts the connections that are open, at both ends.
type census struct {
	net.Listener
	open atomic.Int32
}

type countedConn struct {
	net.Conn
	closed func()
}

func (c *countedConn) Close() error {
	defer c.closed()
	return c.Conn.Close()
}

func (c *census) count(conn net.Conn, err error) (net.Conn, error) {
	if err != nil {
		return nil, err
	}
	c.open.Add(1)
	return &countedConn{conn, sync.OnceFunc(func() { c.open.Add(-1) })}, nil
}

func (c *census) Accept() (net.Conn, error) { return c.count(c.Listener.Accept()) }

func (c *census) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	return c.count(new(net.Dialer).DialContext(ctx, network, addr))
}

// A trial is an echo service and its callers on one loop, with timeouts on both sides.
type trial struct {
	rand                       *rand.Rand
	url                        string
	client                     *http.Client
	answered, timedOut, broken int
}

// moment is from 20 µs to 160 ms, so that some calls fit and some do not on any machine.
func (tr *trial) moment() time.Duration {
	return (20*time.Microsecond + time.Duration(tr.rand.IntN(20_000))) << tr.rand.IntN(13)
}

func (tr *trial) dawdle(co *aio.Co) { co.Sleep(tr.moment() / 50) }

func (tr *trial) echo(co *aio.Co, w *aiohttp.Writer, r *http.Request) error {
	return co.Timeout(10*tr.moment(), func() error {
		question, err := aioio.NewReader(r.Body).ReadAll(co, maxMessage)
		if err != nil {
			return err
		}
		for _, half := range [][]byte{question[:len(question)/2], question[len(question)/2:]} {
			tr.dawdle(co)
			if _, err := w.Write(co, half); err != nil {
				return err
			}
			if err := w.Flush(co); err != nil {
				return err
			}
		}
		return nil
	})
}

func read(co *aio.Co, conn *websocket.Conn) (string, error) {
	return aio.Call(co, func(ctx context.Context) (string, error) {
		_, message, err := conn.Read(ctx)
		return string(message), err
	})
}

func write(co *aio.Co, conn *websocket.Conn, message string) error {
	return co.Call(func(ctx context.Context) error { return conn.Write(ctx, websocket.MessageText, []byte(message)) })
}

func (tr *trial) echoSocket(co *aio.Co, conn *websocket.Conn) error {
	for {
		question, err := read(co, conn)
		if err != nil {
			return err
		}
		if err := co.Timeout(10*tr.moment(), func() error { tr.dawdle(co); return write(co, conn, question) }); err != nil {
			return err
		}
	}
}

func (tr *trial) fetch(co *aio.Co, question string) (reply string, err error) {
	r, _ := http.NewRequest(http.MethodPost, tr.url+"/echo", strings.NewReader(question))
	err = aiohttp.Fetch(co, tr.client, r, func(response *http.Response, body *aioio.Reader) error {
		if response.StatusCode != http.StatusOK {
			return errors.New(response.Status)
		}
		text, err := body.ReadAll(co, maxMessage)
		reply = string(text)
		return err
	})
	return reply, err
}

// call makes the calls, and stops the server shortly before the last.
func (tr *trial) call(co *aio.Co, overSocket bool, stop func()) error {
	sockets := aiosync.NewPool(callers/2, func(co *aio.Co) (*websocket.Conn, error) {
		return aio.Call(co, func(ctx context.Context) (*websocket.Conn, error) {
			conn, _, err := websocket.Dial(ctx, tr.url+"/socket", &websocket.DialOptions{HTTPClient: tr.client}) //nolint:bodyclose // conn has it
			return conn, err
		})
	}, func(conn *websocket.Conn) { go func() { _ = conn.CloseNow() }() })
	defer sockets.Close()
	ask := tr.fetch
	if overSocket {
		ask = func(co *aio.Co, question string) (reply string, err error) {
			err = sockets.Use(co, func(conn *websocket.Conn) (err error) {
				if err = write(co, conn, question); err == nil {
					reply, err = read(co, conn)
				}
				return err
			})
			return reply, err
		}
	}
	_, err := aio.Map(co, callers, tr.rand.Perm(callers*callsPerCaller), func(co *aio.Co, id int) (struct{}, error) {
		if tr.answered+tr.timedOut+tr.broken >= callers*(callsPerCaller-2) {
			stop()
		}
		question, reply := fmt.Sprintf("question %d, and again %[1]d", id), ""
		switch err := co.Timeout(tr.moment(), func() (err error) { reply, err = ask(co, question); return err }); {
		case errors.Is(err, aio.ErrTimeout):
			tr.timedOut++
		case err != nil:
			tr.broken++
		case reply != question:
			return struct{}{}, fmt.Errorf("asked %q, and got %q", question, reply)
		default:
			tr.answered++
		}
		return struct{}{}, nil
	})
	return err
}

func TestRandomTimeoutsMixUpNoRepliesAndLeakNothing(t *testing.T) {
	for name, major := range map[string]int{"HTTP1": 1, "HTTP2": 2, "WebSocket": 1} {
		t.Run(name, func(t *testing.T) {
			tr := new(trial)
			var answered, timedOut, broken int
			for seed := range uint64(seeds) {
				*tr = trial{rand: rand.New(rand.NewPCG(seed, 0))}
				if err := tr.run(major, name == "WebSocket", seed%2 == 0); err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
				answered, timedOut, broken = answered+tr.answered, timedOut+tr.timedOut, broken+tr.broken
			}
			t.Logf("%d answered, %d timed out, %d broken off by the server", answered, timedOut, broken)
			if answered == 0 || timedOut == 0 {
				t.Error("the timeouts did not race the calls")
			}
		})
	}
}

// run stops the server by closing its listener if drains is set, and else by cancelling it.
func (tr *trial) run(major int, overSocket, drains bool) error {
	before := goleak.IgnoreCurrent()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	conns := &census{Listener: listener}
	tr.url = "http://" + listener.Addr().String()
	tr.client = &http.Client{Transport: &http.Transport{Protocols: protocols(major), DialContext: conns.dial}}

	err = aio.Run(context.Background(), func(co *aio.Co) error {
		mux := http.NewServeMux()
		mux.Handle("/echo", aiohttp.Handler(co.Loop(), tr.echo))
		mux.Handle("/socket", upgrade(co.Loop(), co.Logger(), tr.echoSocket))
		return co.Group(func(g *aio.Group) error {
			server := &http.Server{Handler: mux, Protocols: protocols(major), ErrorLog: slog.NewLogLogger(slog.DiscardHandler, 0)}
			serving := g.Go(func(co *aio.Co) error { return aiohttp.Serve(co, server, conns) })
			defer tr.client.CloseIdleConnections()
			return tr.call(co, overSocket, sync.OnceFunc(func() {
				if drains {
					listener.Close()
				} else {
					serving.Cancel()
				}
			}))
		})
	}, aio.WithLogger(slog.New(slog.DiscardHandler)))
	if err != nil {
		return fmt.Errorf("the stop was not clean: %w", err)
	}
	if err := goleak.Find(before); err != nil {
		return err
	}
	if n := conns.open.Load(); n != 0 {
		return fmt.Errorf("%d connections are open", n)
	}
	return nil
}
