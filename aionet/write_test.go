package aionet_test

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

func TestAWriteCancelledHalfWayTearsLoudly(t *testing.T) {
	each(t, all, func(t rig, co *aio.Co) {
		client, server := t.pair()
		t.timesOut(func() error { return errOf(client.Write(co, tooMuch)) })
		t.is(errOf(client.Write(co, []byte("more"))), aionet.ErrTorn)
		t.is(client.CloseWrite(co), aionet.ErrTorn)
		t.send(server, "reads go on")
		t.expect(client, "reads go on")

		t.ok(client.Close())
		got, err := server.ReadAll(co, len(tooMuch))
		if !isPrefix(got) || err == nil && t.network != "unix" {
			t.Fatalf("the peer got %d bytes (a prefix: %v) and the error %v", len(got), isPrefix(got), err)
		}
		if _, again := server.Read(co, make([]byte, 1)); err != nil && !errors.Is(again, err) {
			t.Fatalf("after %v, the next read gave %v", err, again)
		}
	})
}

// The peer reads nothing until a write has been cancelled, so this meets whichever
// of the three outcomes the transport gives when it is full.
func TestCancelledWritesArriveWholeOrNotAtAll(t *testing.T) {
	for _, size := range []int{1 << 10, 7001} {
		each(t, all, func(t rig, co *aio.Co) {
			client, server := t.pair()
			whole := 0
			t.timesOut(func() error {
				for ; ; whole += size {
					t.ok(errOf(client.Write(co, tooMuch[whole:][:size])))
				}
			})
			reader := aio.Spawn(co, func(co *aio.Co) ([]byte, error) { return server.ReadAll(co, len(tooMuch)) })
			if _, err := client.Write(co, []byte("end")); err != nil {
				t.is(err, aionet.ErrTorn)
				return
			}
			t.ok(client.Close())
			got, err := reader.Await(co)
			t.ok(err)
			got, ended := bytes.CutSuffix(got, []byte("end"))
			if !ended || !isPrefix(got) || len(got) != whole && len(got) != whole+size {
				t.Fatalf("got %d bytes after %d in finished writes of %d", len(got), whole, size)
			}
		})
	}
}

func TestAWriteCancelledBeforeItsTurnSendsNothing(t *testing.T) {
	each(t, all, func(t rig, co *aio.Co) {
		client, server := t.pair()
		first := co.Go(func(co *aio.Co) error { return errOf(client.Write(co, tooMuch)) })
		co.Yield()
		t.timesOut(func() error { return errOf(client.Write(co, []byte("lost"))) })
		if first.Done() {
			t.Fatal("a write to a peer that does not read has returned")
		}
		last := co.Go(func(co *aio.Co) error { return errOf(client.Write(co, []byte("last"))) })
		got := make([]byte, len(tooMuch))
		t.ok(errOf(server.ReadFull(co, got)))
		if !isPrefix(got) {
			t.Fatal("the writes were mixed")
		}
		t.expect(server, "last")
		t.ok(errors.Join(t.await(first), t.await(last)))
	})
}

func TestCloseDeliversWhatWasWritten(t *testing.T) {
	each(t, all, func(t rig, co *aio.Co) {
		client, server := t.pair()
		co.Go(func(co *aio.Co) error {
			defer client.Close()
			return errOf(client.Write(co, tooMuch[:8<<20]))
		})
		got, err := server.ReadAll(co, 8<<20)
		t.ok(err)
		t.equal(got, string(tooMuch[:8<<20]))
	})
}

func TestWritingAfterEitherEndHasClosedFails(t *testing.T) {
	each(t, all, func(t rig, co *aio.Co) {
		client, server := t.pair()
		t.ok(client.CloseWrite(co))
		t.ok(client.CloseWrite(co))
		t.mentions(errOf(client.Write(co, []byte("x"))), "CloseWrite has been called")
		t.is(errOf(server.Read(co, make([]byte, 1))), io.EOF)

		writer := co.Go(func(co *aio.Co) error { return errOf(server.Write(co, tooMuch)) })
		t.expect(client, string(tooMuch[:1]))
		t.ok(client.Close())
		err := t.await(writer)
		t.mentions(err, "write")
		t.is(errOf(server.Write(co, []byte("x"))), err)
	})
}
