package aionet_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

type countingConn struct {
	net.Conn
	writes atomic.Int32
}

func (c *countingConn) Write(p []byte) (int, error) {
	c.writes.Add(1)
	return c.Conn.Write(p)
}

// writers starts n tasks that each write a line, all on the next turn.
func writers(co *aio.Co, c *aionet.Conn, n int) (tasks []*aio.Task[struct{}], lines string) {
	for i := range n {
		line := fmt.Sprintln("line", i)
		tasks, lines = append(tasks, co.Go(func(co *aio.Co) error { return errOf(c.Write(co, []byte(line))) })), lines+line
	}
	return tasks, lines
}

func TestWritesOfOneTurnShareASystemCall(t *testing.T) {
	each(t, []setup{{network: "tcp"}, {network: "tcp", tls: true}}, func(t rig, co *aio.Co) {
		l := t.listen()
		counted := &countingConn{Conn: t.goDial(l.Addr())}
		client, err := aionet.Adopt(co, counted)
		t.ok(err)
		server, err := l.Accept(co)
		t.ok(err)
		if t.tls {
			t.secure(client, server)
		}
		before := counted.writes.Load()
		tasks, lines := writers(co, client, 50)
		t.expect(server, lines)
		aio.Wait(co, aio.AllDone, tasks...)
		if n := counted.writes.Load() - before; n > 2 {
			t.Errorf("50 writes made %d calls", n)
		}
	})
}

func TestGatheredWritesGoOutWholeWhenCancelledOrClosed(t *testing.T) {
	for _, cancel := range []bool{false, true} {
		each(t, all, func(t rig, co *aio.Co) {
			portable := t.portable || t.network != "memory" && runtime.GOOS != "linux"
			client, server := t.pair()
			tasks, lines := writers(co, client, 50)
			co.Yield()
			for _, task := range tasks {
				if cancel {
					task.Cancel()
				}
			}
			if portable && !cancel {
				aio.Wait(co, aio.AllDone, tasks...)
			}
			if cancel {
				t.ok(client.CloseWrite(co))
			} else {
				t.ok(client.Close())
			}
			got, err := server.ReadAll(co, 1<<20)
			t.ok(err)
			if portable && cancel { // the others were still waiting for their turn
				lines = "line 0\n"
			}
			t.equal(got, lines)
			for _, task := range tasks {
				t.ok(co.CancelAndWait(task))
			}
		})
	}
}

func TestCloseAmongStalledWritersTellsEachThatItIsClosed(t *testing.T) {
	each(t, []setup{{network: "unix"}, {network: "memory"}}, func(t rig, co *aio.Co) {
		rng := rand.New(rand.NewPCG(3, 4))
		for range 200 {
			client, _ := t.pair()
			t.ok(co.Group(func(g *aio.Group) error {
				for range 2 + rng.IntN(40) {
					g.Go(func(co *aio.Co) error {
						for p := make([]byte, 8000); ; {
							if _, err := client.Write(co, p[:1+rng.IntN(len(p))]); err != nil {
								t.is(err, net.ErrClosed)
								return nil
							}
							if rng.IntN(4) == 0 {
								co.Yield()
							}
						}
					})
				}
				for range rng.IntN(20) {
					co.Yield()
				}
				return client.Close()
			}))
		}
	})
}

// The peer reads in bursts, so the writers meet a full transport again and again.
func TestCrowdOfWritersUnderTimeoutsNeverMixesOrLosesALine(t *testing.T) {
	each(t, all, func(t rig, co *aio.Co) {
		client, server := t.pair()
		rng := rand.New(rand.NewPCG(1, 2))
		reader := aio.Spawn(co, func(co *aio.Co) ([]byte, error) {
			for range 300 {
				co.Yield()
			}
			return server.ReadAll(co, 1<<30)
		})
		finished := map[string]bool{}
		t.ok(co.Group(func(g *aio.Group) error {
			for writer := range 32 {
				g.Go(func(co *aio.Co) error {
					for i := range 100 {
						id := fmt.Sprint(writer, ".", i)
						write := func() error {
							return errOf(client.Write(co, []byte(id+" "+strings.Repeat("x", 2000)+"\n")))
						}
						// Only a gathered write is safe to cancel; a direct one could tear the stream.
						if rng.IntN(4) == 0 && aionet.Gathering(client) {
							finished[id] = co.Timeout(0, write) == nil
						} else if finished[id] = true; write() != nil {
							t.Errorf("write %s failed", id)
						}
					}
					return nil
				})
			}
			return nil
		}))
		t.ok(client.CloseWrite(co))
		got, err := reader.Await(co)
		t.ok(err)
		for line := range bytes.Lines(got) {
			id, rest, _ := strings.Cut(string(line), " ")
			if _, known := finished[id]; !known || len(rest) != 2001 {
				t.Fatalf("line %q is repeated or damaged", id)
			}
			delete(finished, id)
		}
		for id, done := range finished {
			if done {
				t.Fatalf("line %q was lost", id)
			}
		}
	})
}

func TestTasksThatWriteAndThenReadGetTheirOwnReplies(t *testing.T) {
	each(t, all, func(t rig, co *aio.Co) {
		client, server := t.pair()
		t.ok(co.Group(func(g *aio.Group) error {
			g.Background(func(co *aio.Co) error { return echo(co, server) })
			for asker := range 16 {
				g.Go(func(co *aio.Co) error {
					for i := range 100 { // which is past the budget at which calls are paced
						question := fmt.Sprintln(asker, i, strings.Repeat("x", (asker*i)%7/6*9000))
						t.ok(errOf(client.Write(co, []byte(question))))
						answer, err := client.ReadUntil(co, '\n')
						t.ok(err)
						t.equal(answer, question)
					}
					return nil
				})
			}
			return nil
		}))
	})
}

func TestRequestRightAfterACancelIsOutOfStep(t *testing.T) {
	each(t, all, func(t rig, co *aio.Co) {
		client, server := t.pair()
		old := co.Go(func(co *aio.Co) error {
			t.ok(errOf(client.Write(co, []byte("old\n"))))
			return errOf(client.ReadUntil(co, '\n'))
		})
		t.expect(server, "old\n")
		old.Cancel()
		t.send(client, "new\n")
		t.send(server, "for the old\n")
		t.is(errOf(client.ReadUntil(co, '\n')), aionet.ErrOutOfStep)
		t.ok(co.CancelAndWait(old))
	})
}
