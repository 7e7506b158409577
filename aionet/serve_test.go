package aionet_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiosync"
)

func logInto(w io.Writer) aio.Option { return aio.WithLogger(slog.New(slog.NewTextHandler(w, nil))) }

func serve(co *aio.Co, l *aionet.Listener, handler func(*aio.Co, *aionet.Conn) error) *aio.Task[struct{}] {
	return co.Go(func(co *aio.Co) error { return aionet.Serve(co, l, handler) })
}

func TestCancellingAServerCancelsAndJoinsIdleHandlers(t *testing.T) {
	each(t, plain, func(t rig, co *aio.Co) {
		l := t.listen()
		server := serve(co, l, func(co *aio.Co, c *aionet.Conn) error {
			return co.Finally(func() error { return echo(co, c) },
				time.Minute, func(error) error { return errOf(c.Write(co, []byte("bye"))) })
		})
		var clients []*aionet.Conn
		for range 5 {
			c := t.dial(co, l)
			t.send(c, "hello\n")
			t.expect(c, "hello\n")
			clients = append(clients, c)
		}
		server.Cancel()
		t.is(t.await(server), aio.ErrCancelled)
		t.is(l.Close(), net.ErrClosed)
		for _, c := range clients {
			got, err := c.ReadAll(co, 100)
			t.ok(err)
			t.equal(got, "bye")
		}
	})
}

func TestEachHandlersFailureIsLoggedAndStopsNothing(t *testing.T) {
	var log bytes.Buffer
	each(t, plain, func(t rig, co *aio.Co) {
		log.Reset()
		l := t.listen()
		server := serve(co, l, func(co *aio.Co, c *aionet.Conn) error {
			if line, _ := c.ReadUntil(co, '\n'); string(line) != "good\n" {
				return errors.New("bad greeting")
			}
			return echo(co, c)
		})
		good := t.dial(co, l)
		t.send(good, "good\nfirst\n")
		t.expect(good, "first\n")
		for range 150 {
			bad := t.dial(co, l)
			t.send(bad, "bad\n")
			t.is(errOf(bad.Read(co, make([]byte, 1))), io.EOF)
			t.ok(bad.Close())
		}
		if n := strings.Count(log.String(), `err="bad greeting"`); n != 150 {
			t.Fatalf("%d of 150 failures were logged", n)
		}

		t.ok(l.Close()) // Serve now waits for the last client
		t.send(good, "second\n")
		t.expect(good, "second\n")
		if server.Done() {
			t.Fatal("Serve returned before its handler")
		}
		t.ok(good.Close())
		t.ok(t.await(server))
	}, logInto(&log))
}

func TestServeReturnsFailedCleanupAndRaisesPanics(t *testing.T) {
	each(t, backEnds, func(t rig, co *aio.Co) {
		failure := errors.New("cleanup failed")
		l := t.listen()
		server := serve(co, l, func(co *aio.Co, c *aionet.Conn) error {
			return co.Finally(func() error { return echo(co, c) }, time.Minute, func(error) error { return failure })
		})
		c := t.dial(co, l)
		t.send(c, "\n")
		t.expect(c, "\n")
		t.is(co.CancelAndWait(server), failure)

		l = t.listen()
		c = t.dial(co, l)
		t.mentions(co.Recover(func() error {
			return aionet.Serve(co, l, func(*aio.Co, *aionet.Conn) error { panic("a bug") })
		}), "a bug")
		t.is(errOf(c.Read(co, make([]byte, 1))), io.EOF)
	})
}

func TestGoClientsThatTalkResetOrStallLeakNothing(t *testing.T) {
	withoutCollector(t)
	var log bytes.Buffer
	each(t, backEnds, func(t rig, co *aio.Co) {
		l := t.listen()
		outcomes := aiosync.NewQueue[error](100)
		serve(co, l, func(co *aio.Co, c *aionet.Conn) error {
			return outcomes.Put(co, func() error {
				line, err := c.ReadUntil(co, '\n')
				if err != nil {
					return err
				} else if string(line) == "stall\n" {
					return co.Timeout(5*time.Millisecond, func() error { return errOf(c.Write(co, tooMuch)) })
				}
				return errOf(c.Write(co, line))
			}())
		})
		visit := func(fn func(*net.TCPConn) error) error {
			c := t.goDial(l.Addr()).(*net.TCPConn)
			defer c.Close()
			t.ok(errOf(aio.Call(co, func(context.Context) (int, error) { return 0, fn(c) })))
			outcome, err := outcomes.Get(co)
			t.ok(err)
			return outcome
		}
		for range 10 {
			t.ok(visit(func(c *net.TCPConn) error {
				fmt.Fprintln(c, "hello")
				if line, err := bufio.NewReader(c).ReadString('\n'); line != "hello\n" {
					return fmt.Errorf("got %q: %w", line, err)
				}
				return nil
			}))
			t.is(visit(func(c *net.TCPConn) error { return errOf(fmt.Fprintln(c, "stall")) }), aio.ErrTimeout)
			reset := visit(func(c *net.TCPConn) error {
				return errors.Join(errOf(fmt.Fprint(c, "half")), c.SetLinger(0), c.Close())
			})
			if _, ok := errors.AsType[*net.OpError](reset); !ok {
				t.Fatalf("a reset was read as %v", reset)
			}
		}
	}, logInto(&log))
}

func TestServeReturnsAFailedCleanupOfAHandlersGroup(t *testing.T) {
	errFlush := errors.New("flush failed")
	each(t, []setup{{network: "memory"}}, func(t rig, co *aio.Co) {
		l := t.listen()
		var working aio.WaitQueue
		server := co.Go(func(co *aio.Co) error {
			return aionet.Serve(co, l, func(co *aio.Co, c *aionet.Conn) error {
				return co.Group(func(g *aio.Group) error {
					g.Go(func(co *aio.Co) error {
						working.WakeAll()
						read := func() error { return errOf(c.ReadUntil(co, '\n')) }
						return co.Finally(read, time.Second, func(error) error { return errFlush })
					})
					return nil
				})
			})
		})
		t.dial(co, l)
		working.Wait(co, nil)
		t.is(co.CancelAndWait(server), errFlush)
	})
}
