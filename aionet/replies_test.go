package aionet_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"net"
	"runtime"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiotest"
)

// A caller has a connection to a server that echoes each line two seconds late.
type caller struct {
	rig
	c *aionet.Conn
}

func withSlowServer(t *testing.T, test func(t caller, co *aio.Co)) {
	for _, withTLS := range []bool{false, true} {
		aiotest.Run(t, func(tt *testing.T, co *aio.Co) error {
			t := rig{tt, setup{network: "memory", tls: withTLS}, co}
			client, server := t.pair()
			echoing := co.Go(func(co *aio.Co) error {
				for line, err := server.ReadUntil(co, '\n'); err == nil; line, err = server.ReadUntil(co, '\n') {
					co.Sleep(2 * time.Second)
					_, _ = server.Write(co, line)
				}
				return nil
			})
			test(caller{t, client}, co)
			return co.CancelAndWait(echoing)
		})
	}
}

func (t caller) write(co *aio.Co) error { return errOf(t.c.Write(co, []byte("one\n"))) }
func (t caller) read(co *aio.Co) error  { return errOf(t.c.ReadUntil(co, '\n')) }
func (t caller) ask(co *aio.Co) error   { return errors.Join(t.write(co), t.read(co)) }

func (t caller) givesUp(body func() error) {
	t.Helper()
	t.is(t.co.Timeout(time.Second, body), aio.ErrTimeout)
}

func (t caller) cancels(fn func(*aio.Co) error) {
	t.Helper()
	task := t.co.Go(fn)
	t.co.Sleep(time.Second)
	t.ok(t.co.CancelAndWait(task))
}

// cancelledRequests each leave the reply to "one" unread.
var cancelledRequests = map[string]func(t caller, co *aio.Co){
	"by a timeout":  func(t caller, co *aio.Co) { t.givesUp(func() error { return t.ask(co) }) },
	"with its task": func(t caller, _ *aio.Co) { t.cancels(t.ask) },
	"before a read": func(t caller, co *aio.Co) {
		t.givesUp(func() error { t.ok(t.write(co)); co.Sleep(time.Hour); return nil })
	},
	"by a sibling's failure": func(t caller, co *aio.Co) {
		t.is(co.Group(func(g *aio.Group) error {
			g.Go(func(co *aio.Co) error { co.Sleep(time.Second); return errFault })
			return t.ask(co)
		}), errFault)
	},
	"after the write's own scope has ended": func(t caller, _ *aio.Co) {
		t.cancels(func(co *aio.Co) error {
			t.ok(co.Timeout(time.Hour, func() error { return t.write(co) }))
			return co.Timeout(time.Hour, func() error { return t.read(co) })
		})
	},
	"by a Cleanup's bound": func(t caller, co *aio.Co) {
		t.is(co.Cleanup(time.Second, func() error { return t.ask(co) }), aio.ErrTimeout)
	},
	"in a library": func(t caller, co *aio.Co) {
		t.givesUp(func() error {
			fmt.Fprintln(t.c.IO(co), "one")
			return errOf(bufio.NewReader(t.c.IO(co)).ReadString('\n'))
		})
	},
	"while another task reads": func(t caller, co *aio.Co) {
		t.givesUp(func() error { t.ok(t.write(co)); return t.await(co.Go(t.read)) })
	},
	"after a child has written": func(t caller, co *aio.Co) {
		t.givesUp(func() error {
			return co.Group(func(g *aio.Group) error { g.Go(t.write); g.Go(t.read); return nil })
		})
	},
	"after the writer's group has ended": func(t caller, _ *aio.Co) {
		t.cancels(func(co *aio.Co) error {
			t.ok(co.Group(func(g *aio.Group) error { g.Go(t.write); return nil }))
			return t.read(co)
		})
	},
	"after an awaited task has written": func(t caller, co *aio.Co) {
		t.givesUp(func() error { t.ok(t.await(co.Go(t.write))); return t.read(co) })
	},
	"between the parts of its reply": func(t caller, co *aio.Co) {
		t.is(co.Timeout(3*time.Second, func() error {
			t.send(t.c, "zero\none\n")
			return errors.Join(t.read(co), t.read(co))
		}), aio.ErrTimeout)
	},
}

func TestARequestDoesNotGetTheReplyOfOneThatWasCancelled(t *testing.T) {
	for name, cancel := range cancelledRequests {
		t.Run(name, func(t *testing.T) {
			withSlowServer(t, func(t caller, co *aio.Co) {
				cancel(t, co)
				co.Sleep(time.Minute)
				t.send(t.c, "two\n")
				p := make([]byte, 1)
				for _, err := range []error{
					t.read(co), errOf(t.c.Read(co, p)), errOf(t.c.ReadFull(co, p)), errOf(t.c.ReadAll(co, 99)), errOf(t.c.IO(co).Read(p)),
				} {
					t.is(err, aionet.ErrOutOfStep)
					t.mentions(err, "AllowLateReplies")
				}
			})
		})
	}
}

func TestALateReplyCanBeReadOrAllowed(t *testing.T) {
	for name, cancel := range cancelledRequests {
		t.Run(name, func(t *testing.T) {
			withSlowServer(t, func(t caller, co *aio.Co) {
				cancel(t, co)
				t.expect(t.c, "one\n")
				t.send(t.c, "two\n")
				t.expect(t.c, "two\n")

				t.c.AllowLateReplies()
				cancel(t, co)
				t.send(t.c, "two\n")
				t.expect(t.c, "one\ntwo\n")
			})
		})
	}
}

func TestACancellationThatPassesNoWaitingWriteLeavesAConnectionInStep(t *testing.T) {
	for name, cancel := range map[string]func(t caller, co *aio.Co){
		"a timeout around the read": func(t caller, co *aio.Co) {
			t.ok(co.Timeout(time.Hour, func() error { return t.write(co) }))
			t.givesUp(func() error { return t.read(co) })
		},
		"a reader's idle timeout": func(t caller, co *aio.Co) {
			co.Go(t.write)
			t.givesUp(func() error { return t.read(co) })
		},
		"a reader's task": func(t caller, co *aio.Co) {
			t.ok(t.write(co))
			t.cancels(t.read)
		},
		"a writer's idle timeout": func(t caller, co *aio.Co) {
			t.ok(t.write(co))
			t.givesUp(func() error { co.Sleep(time.Hour); return nil })
		},
		"a write that is not the latest": func(t caller, co *aio.Co) {
			t.cancels(func(co *aio.Co) error {
				t.ok(errOf(t.c.Write(co, []byte("on"))))
				co.Go(func(co *aio.Co) error { return errOf(t.c.Write(co, []byte("e\n"))) })
				co.Sleep(time.Hour)
				return nil
			})
		},
		"a request that has had its reply": func(t caller, co *aio.Co) {
			t.is(co.Timeout(time.Minute, func() error { t.ok(t.ask(co)); co.Sleep(time.Hour); return nil }), aio.ErrTimeout)
			t.givesUp(func() error { return t.read(co) })
			t.ok(t.write(co))
		},
	} {
		t.Run(name, func(t *testing.T) {
			withSlowServer(t, func(t caller, co *aio.Co) {
				cancel(t, co)
				t.send(t.c, "two\n")
				t.expect(t.c, "one\ntwo\n")
			})
		})
	}
}

func TestAReaderThatWaitsIsToldOfBeingOutOfStep(t *testing.T) {
	withSlowServer(t, func(t caller, co *aio.Co) {
		reader := co.Go(t.read)
		t.givesUp(func() error { t.ok(t.write(co)); co.Sleep(time.Hour); return nil })
		t.send(t.c, "two\n")
		t.is(t.await(reader), aionet.ErrOutOfStep)
	})
}

func TestOnlyDialledAndAdoptedConnectionsFallOutOfStep(t *testing.T) {
	each(t, all, func(t rig, co *aio.Co) {
		askTwice := func(c *aionet.Conn) error {
			t.timesOut(func() error { return caller{t, c}.ask(co) })
			t.send(c, "two\n")
			return co.Timeout(time.Millisecond, func() error { return caller{t, c}.read(co) })
		}
		dialled, _ := t.pair()
		t.is(askTwice(dialled), aionet.ErrOutOfStep)
		_, accepted := t.pair()
		t.is(askTwice(accepted), aio.ErrTimeout)
		if t.network == "tcp" {
			adopted, err := aionet.Adopt(co, t.goDial(t.listen().Addr()))
			t.ok(err)
			t.is(askTwice(adopted), aionet.ErrOutOfStep)
		}
	})
}

func TestFollowingRequestsKeepsNoMemory(t *testing.T) {
	each(t, []setup{{network: "memory"}}, func(t rig, co *aio.Co) {
		client, server := t.pair()
		p := make([]byte, 1)
		exchange := func() error {
			return errors.Join(errOf(client.Write(co, p)), errOf(server.Read(co, p)))
		}
		// The race detector makes a pool drop some of its buffers, which averages to less than one.
		if n := testing.AllocsPerRun(1000, func() { t.ok(co.Timeout(time.Hour, exchange)) }); n > 0 {
			t.Errorf("a request allocates %v times", n)
		}
		closed := func() weak.Pointer[aionet.Conn] {
			c, peer := t.pair()
			t.send(c, "x")
			t.ok(errors.Join(c.Close(), peer.Close()))
			return weak.Make(c)
		}()
		if runtime.GC(); closed.Value() != nil {
			t.Error("a task keeps a closed connection that it wrote to")
		}
	})
}

// A counted connection keeps what each write was given.
type counted struct {
	net.Conn
	writes chan string
}

func (c counted) Write(p []byte) (int, error) {
	c.writes <- string(p)
	return len(p), nil
}

func TestBufferedLetsPipelinedRepliesShareAWrite(t *testing.T) {
	each(t, backEnds[:1], func(t rig, co *aio.Co) {
		near, far := net.Pipe()
		writes := make(chan string, 16)
		c, err := aionet.Adopt(co, counted{near, writes})
		t.ok(err)
		go func() {
			defer far.Close()
			fmt.Fprint(far, strings.Repeat("a\n", 16)+"half")
		}()
		t.mentions(shout(co, c), "unexpected EOF")
		if len(writes) != 1 {
			t.Fatalf("the replies took %d writes", len(writes))
		}
		written, _ := aio.Recv(co, writes)
		t.equal([]byte(written), strings.Repeat("A\n", 16))
	})
}

// shout answers the lines that have come together with one Write.
func shout(co *aio.Co, c *aionet.Conn) error {
	var replies []byte
	for {
		line, err := c.ReadUntil(co, '\n')
		if err != nil {
			return err
		}
		if replies = append(replies, bytes.ToUpper(line)...); bytes.IndexByte(c.Buffered(), '\n') < 0 {
			if _, err := c.Write(co, replies); err != nil {
				return err
			}
			replies = replies[:0]
		}
	}
}
