package aionet_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioio"
	"github.com/aio-go/aio/aionet"
)

func TestATimedOutReadLeavesItsBytes(t *testing.T) {
	long := strings.Repeat("0123456789", 4000)
	each(t, all, func(t rig, co *aio.Co) {
		client, server := t.pair()
		t.timesOut(func() error { return errOf(server.Read(co, make([]byte, 1))) })
		sent := ""
		for _, piece := range []string{"abc", long, "def"} {
			t.send(client, piece)
			sent += piece
			t.timesOut(func() error { return errOf(server.ReadUntil(co, '\n')) })
			t.timesOut(func() error { return errOf(server.ReadFull(co, make([]byte, 1<<20))) })
			t.timesOut(func() error { return errOf(server.ReadAll(co, 1<<20)) })
		}
		t.send(client, "\nrest")
		t.ok(client.CloseWrite(co))
		line, err := server.ReadUntil(co, '\n')
		t.ok(err)
		t.equal(line, sent+"\n")
		rest, err := server.ReadAll(co, 4)
		t.ok(err)
		t.equal(rest, "rest")
	})
}

func TestAHundredMegabytesSurviveConstantTimeouts(t *testing.T) {
	each(t, all, func(t rig, co *aio.Co) {
		total := 10_000_000
		if t.network == "tcp" && !testing.Short() {
			total = 100_000_000
		}
		const period = 40_000_000
		at := func(offset, n int) []byte { return tooMuch[offset%period:][:min(n, period-offset%period)] }
		client, server := t.pair()
		server.SetLineLimit(1 << 20)
		timeouts, received := 0, 0
		var timedOut aio.WaitQueue
		writer := co.Go(func(co *aio.Co) error {
			random := rand.New(rand.NewPCG(1, 2))
			for sent := 0; sent < total; {
				n, err := client.Write(co, at(sent, min(total-sent, 1+random.IntN(1<<random.IntN(18)))))
				if err != nil {
					return err
				}
				if sent += n; random.IntN(8) == 0 {
					timedOut.Wait(co, nil)
				}
			}
			return client.Close()
		})
		random, p := rand.New(rand.NewPCG(3, 4)), make([]byte, 1<<17)
		for ended := false; !ended; {
			var got []byte
			err := co.Timeout(time.Duration(random.IntN(3))*20*time.Microsecond, func() (err error) {
				n, p := 0, p[:1+random.IntN(1<<random.IntN(18))]
				switch random.IntN(3) {
				case 0:
					n, err = server.Read(co, p)
				case 1:
					n, err = server.ReadFull(co, p)
				default:
					got, err = server.ReadUntil(co, byte(n))
					return err
				}
				got = p[:n]
				return err
			})
			for len(got) > 0 {
				want := at(received, len(got))
				if !bytes.HasPrefix(got, want) {
					t.Fatalf("wrong bytes at offset %d", received)
				}
				received, got = received+len(want), got[len(want):]
			}
			ended = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
			if err != nil && !ended {
				t.is(err, aio.ErrTimeout)
				timeouts++
				timedOut.WakeAll()
			}
		}
		t.ok(t.await(writer))
		if received != total || timeouts < total/200_000 {
			t.Fatalf("got %d of %d bytes, through %d timeouts", received, total, timeouts)
		}
	})
}

func TestTheEndOfAStream(t *testing.T) {
	each(t, all, func(t rig, co *aio.Co) {
		client, server := t.pair()
		t.send(client, "one\r\n\ntwo")
		t.ok(client.CloseWrite(co))
		for _, want := range []string{"one\r\n", "\n"} {
			line, err := server.ReadUntil(co, '\n')
			t.ok(err)
			t.equal(line, want)
		}
		line, err := server.ReadUntil(co, '\n')
		t.is(err, io.ErrUnexpectedEOF)
		t.equal(line, "two")
		t.is(errOf(server.ReadUntil(co, '\n')), io.EOF)

		t.send(server, "abc") // the other direction is still open
		t.ok(server.Close())
		p := make([]byte, 5)
		n, err := client.ReadFull(co, p)
		t.is(err, io.ErrUnexpectedEOF)
		t.equal(p[:n], "abc")
		t.is(errOf(client.ReadFull(co, p)), io.EOF)
		t.is(errOf(client.Read(co, p)), io.EOF)
		t.ok(errOf(client.Read(co, nil)))
	})
}

func TestAnEndThatComesWithTheLastBytesIsSeen(t *testing.T) {
	each(t, all, func(t rig, co *aio.Co) {
		client, server := t.pair()
		reader := aio.Spawn(co, func(co *aio.Co) ([]byte, error) { return server.ReadAll(co, 100) })
		co.Yield()
		t.send(client, "last")
		t.ok(client.Close())
		got, err := reader.Await(co)
		t.ok(err)
		t.equal(got, "last")
	})
}

func TestInputPastALimitIsRefusedAndKept(t *testing.T) {
	each(t, all, func(t rig, co *aio.Co) {
		client, server := t.pair()
		server.SetLineLimit(4)
		t.send(client, "abc\nabcd\n")
		line, err := server.ReadUntil(co, '\n')
		t.ok(err)
		t.equal(line, "abc\n")
		_, err = server.ReadUntil(co, '\n')
		t.is(err, aionet.ErrTooLong)
		t.mentions(err, `no '\n' within 4 bytes`)
		t.is(errOf(server.ReadAll(co, 4)), aioio.ErrTooLong)
		t.expect(server, "abcd\n")

		co.Go(func(co *aio.Co) error { return errOf(server.Write(co, make([]byte, 70_000))) })
		t.mentions(errOf(client.ReadUntil(co, '\n')), "within 65536 bytes")
		t.ok(errOf(client.ReadFull(co, make([]byte, 70_000))))
		t.send(client, "done")
		t.expect(server, "done")
	})
}

func TestCloseWakesEveryWaiter(t *testing.T) {
	each(t, all, func(t rig, co *aio.Co) {
		client, server := t.pair()
		l := t.listen()
		t.send(server, "half a line")
		var tasks []*aio.Task[struct{}]
		for range 2 {
			tasks = append(tasks,
				co.Go(func(co *aio.Co) error { return errOf(client.ReadUntil(co, '\n')) }),
				co.Go(func(co *aio.Co) error { return errOf(client.ReadFull(co, make([]byte, 99))) }),
				co.Go(func(co *aio.Co) error { return errOf(client.Write(co, tooMuch)) }),
				co.Go(func(co *aio.Co) error { return errOf(l.Accept(co)) }))
		}
		t.expect(server, string(tooMuch[:10]))
		t.ok(client.Close())
		t.ok(l.Close())
		for _, task := range tasks {
			t.is(t.await(task), net.ErrClosed)
		}
		t.is(errOf(client.Read(co, nil)), net.ErrClosed)
		t.is(client.CloseWrite(co), net.ErrClosed)
		t.is(client.Close(), net.ErrClosed)
		t.is(l.Close(), net.ErrClosed)
	})
}

func TestReadersTakeTurnsAndACancelledOnePassesItsTurnOn(t *testing.T) {
	each(t, all, func(t rig, co *aio.Co) {
		client, server := t.pair()
		var readers []*aio.Task[[]byte]
		for range 3 {
			readers = append(readers, aio.Spawn(co, func(co *aio.Co) ([]byte, error) {
				p := make([]byte, 4)
				return p, errOf(server.ReadFull(co, p))
			}))
		}
		co.Yield()
		t.send(client, "ab")
		readers[0].Cancel()
		t.send(client, "cdefgh")
		for i, want := range []string{"abcd", "efgh"} {
			got, err := readers[i+1].Await(co)
			t.ok(err)
			t.equal(got, want)
		}
	})
}

func TestAFloodStarvesNobody(t *testing.T) {
	each(t, backEnds, func(t rig, co *aio.Co) {
		l := t.listen()
		peer := t.goDial(l.Addr())
		defer peer.Close()
		go func() {
			for errOf(peer.Write(tooMuch)) == nil {
				continue
			}
		}()
		go func() { _, _ = io.Copy(io.Discard, peer) }()
		c, err := l.Accept(co)
		t.ok(err)

		p := make([]byte, 1)
		for _, call := range []func(*aio.Co, []byte) (int, error){c.Read, c.ReadFull, c.Write} {
			flooded := co.Go(func(co *aio.Co) error {
				for {
					if _, err := call(co, p); err != nil {
						return err
					}
				}
			})
			co.Sleep(5 * time.Millisecond)
			t.ok(co.CancelAndWait(flooded))
		}
	})
}

func TestATaskThatNeverWaitsStillYields(t *testing.T) {
	each(t, all, func(t rig, co *aio.Co) {
		client, server := t.pair()
		t.send(client, strings.Repeat("\n", 10_000))
		t.expect(server, "\n")
		lines := 0
		t.is(co.Timeout(0, func() error {
			for ; ; lines++ {
				t.ok(errOf(server.ReadUntil(co, '\n')))
			}
		}), aio.ErrTimeout)
		if lines > 2000 {
			t.Fatalf("%d lines were read before the cancellation landed", lines)
		}
		t.expect(server, strings.Repeat("\n", 9999-lines))
	})
}

func TestTheViewWorksWithBufioAndJSON(t *testing.T) {
	each(t, all, func(t rig, co *aio.Co) {
		client, server := t.pair()
		w := bufio.NewWriter(client.IO(co))
		t.ok(json.NewEncoder(w).Encode([]string{"a", "b"}))
		t.ok(w.Flush())
		var got []string
		decoder := json.NewDecoder(server.IO(co))
		t.ok(decoder.Decode(&got))
		t.equal([]byte(strings.Join(got, "+")), "a+b")
		t.timesOut(func() error { return decoder.Decode(&got) })
	})
}

func TestALibraryOverTheViewRunsItsErrorPath(t *testing.T) {
	each(t, all, func(t rig, co *aio.Co) {
		client, _ := t.pair()
		view, p := client.IO(co), make([]byte, len(tooMuch))
		for _, call := range []func([]byte) (int, error){view.Read, view.Write} {
			var seen error
			t.timesOut(func() error {
				_, seen = call(p)
				return nil // the cancellation is not lost even so
			})
			t.is(seen, aio.ErrCancelled)
			if timeout, ok := errors.AsType[net.Error](seen); ok && timeout.Timeout() {
				t.Fatalf("%v invites a retry", seen)
			}
		}
		t.is(errOf(view.Write([]byte("more"))), aionet.ErrTorn)
		t.timesOut(func() error {
			for {
				_, _ = view.Read(make([]byte, 1))
			}
		})
	})
}

func TestADelimiterOfSeveralBytesMayComeInPieces(t *testing.T) {
	each(t, all, func(t rig, co *aio.Co) {
		client, server := t.pair()
		t.send(client, "a\nb\r")
		t.timesOut(func() error { return errOf(server.ReadUntil(co, '\r', '\n')) })
		t.send(client, "\nc")
		line, err := server.ReadUntil(co, '\r', '\n')
		t.ok(err)
		t.equal(line, "a\nb\r\n")
		t.expect(server, "c")
	})
}

func TestReadFullCancelledAsTheConnectionClosesPutsNothingBack(t *testing.T) {
	err := aio.Run(t.Context(), func(co *aio.Co) error {
		a, b := aionet.Pipe(co)
		if _, err := a.Write(co, []byte("abc")); err != nil {
			return err
		}
		reader := co.Go(func(co *aio.Co) error {
			_, err := b.ReadFull(co, make([]byte, 9))
			return err
		})
		co.Yield()
		reader.Cancel()
		b.Close()
		aio.Wait(co, aio.AllDone, reader)
		_, err := b.Read(co, make([]byte, 9))
		return err
	})
	if !errors.Is(err, net.ErrClosed) {
		t.Errorf("Read after Close = %v, want net.ErrClosed", err)
	}
}

func TestReadWithNoTimeGetsBytesThatAreWaiting(t *testing.T) {
	each(t, backEnds[:1], func(t rig, co *aio.Co) {
		if runtime.GOOS != "linux" {
			t.Skip("the portable back end needs a turn to read")
		}
		client, server := t.pair()
		for range 3 {
			_, err := client.Write(co, []byte("x")) // which loopback delivers before it returns
			t.ok(err)
			co.Sleep(time.Millisecond)
			t.ok(co.Timeout(0, func() error { _, err := server.Read(co, make([]byte, 8)); return err }))
		}
	})
}

func TestSocketIsServedBesideTasksWhoseTimersAreAlwaysDue(t *testing.T) {
	each(t, backEnds, func(t rig, co *aio.Co) {
		client, server := t.pair()
		t.ok(co.Group(func(g *aio.Group) error {
			g.Background(func(co *aio.Co) error {
				co.Yield() // the read is waiting now
				_, err := client.Write(co, []byte("x"))
				for err == nil {
					co.Sleep(time.Nanosecond)
				}
				return err
			})
			_, err := server.Read(co, make([]byte, 1))
			return err
		}))
	})
}

// A loop that finds work without sleeping stops listening through Go's netpoller.
func TestAnIdleLoopHearsASocketAfterABusySpell(t *testing.T) {
	each(t, backEnds, func(t rig, co *aio.Co) {
		near, far := t.pair()
		l := t.listen()
		outside := t.goDial(l.Addr())
		defer outside.Close()
		quiet, err := l.Accept(co)
		t.ok(err)
		for busy := range 100 {
			for range busy % 10 {
				co.Go(func(co *aio.Co) error { return errOf(near.Write(co, []byte("busy"))) })
				t.expect(far, "busy")
			}
			// This wakes no task, so only the socket can wake the loop.
			time.AfterFunc(time.Duration(busy)*10*time.Microsecond, func() { _, _ = io.WriteString(outside, "late") })
			t.expect(quiet, "late")
		}
	})
}
