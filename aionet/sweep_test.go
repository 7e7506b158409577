package aionet_test

import (
	"errors"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiotest"
)

// This includes the moment between a connection's accept and its handler's first step.
func TestServeClosesEveryConnectionWhereverItIsCancelled(t *testing.T) {
	scenario := func(tt *testing.T, co *aio.Co) error {
		t := rig{tt, setup{network: "memory"}, co}
		l := t.listen()
		clients := []*aionet.Conn{t.dial(co, l), t.dial(co, l)}
		server := aiotest.Target(co, func(co *aio.Co) error { return aionet.Serve(co, l, echo) })
		co.Yield()
		t.ok(co.CancelAndWait(server))
		l.Close() // if Serve never began
		for _, c := range clients {
			if err := co.Timeout(time.Hour, func() error { return errOf(c.ReadAll(co, 1)) }); errors.Is(err, aio.ErrTimeout) {
				t.Fatal("a connection was left open")
			}
		}
		return nil
	}
	t.Run("sweep", func(t *testing.T) { aiotest.Sweep(t, scenario) })
	t.Run("shuffle", func(t *testing.T) { aiotest.Shuffle(t, 30, scenario) })
}

func TestAReaderCancelledAnywhereLosesNoByte(t *testing.T) {
	aiotest.Sweep(t, func(tt *testing.T, co *aio.Co) error {
		t := rig{tt, setup{network: "memory"}, co}
		near, far := aionet.Pipe(co)
		var got []byte
		reader := aiotest.Target(co, func(co *aio.Co) error {
			got, _ = near.ReadUntil(co, '\n')
			p := make([]byte, 4)
			n, _ := near.ReadFull(co, p)
			got = append(got, p[:n]...)
			rest, err := near.ReadAll(co, 100)
			got = append(got, rest...)
			return err
		})
		for _, piece := range []string{"ab", "c\nd", "e", "fgh", "i"} {
			co.Sleep(time.Second)
			t.send(far, piece)
		}
		t.ok(far.Close())
		aio.Wait(co, aio.AllDone, reader)
		rest, err := near.ReadAll(co, 100)
		t.equal(append(got, rest...), "abc\ndefghi")
		return err
	})
}
