package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiotest"
)

type visitor struct {
	*aionet.Conn
	t  *testing.T
	co *aio.Co
}

func open(t *testing.T, co *aio.Co) *aio.Task[struct{}] {
	l, err := aionet.Listen(co, "memory", "chat")
	if err != nil {
		t.Fatal(err)
	}
	return co.Go(func(co *aio.Co) error { return aionet.Serve(co, l, newRoom().host) })
}

func join(t *testing.T, co *aio.Co, name string) visitor {
	c, err := aionet.Dial(co, "memory", "chat")
	if err != nil {
		t.Fatal(err)
	}
	v := visitor{c, t, co}
	v.hears("* welcome, " + name)
	return v
}

func (v visitor) says(text string) {
	if _, err := v.Write(v.co, []byte(text)); err != nil {
		v.t.Fatal(err)
	}
}

func (v visitor) hears(lines ...string) {
	v.t.Helper()
	for _, want := range lines {
		if got, err := v.ReadUntil(v.co, '\n'); string(got) != want+"\n" {
			v.t.Fatalf("heard %q (%v), want %q", got, err, want)
		}
	}
}

func TestGuestsHearEachOtherAsPlainText(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		server := open(t, co)
		first, second := join(t, co, "guest1"), join(t, co, "guest2")
		second.says("hello\r\n\n\x1b[2Jcleared\nlast words")
		second.Close()
		first.hears("* guest2 has joined", "guest2: hello", "guest2: [2Jcleared", "guest2: last words", "* guest2 has left")

		third := join(t, co, "guest3")
		third.says(strings.Repeat("a", maxLine))
		third.hears("* a line may have at most 1024 bytes")
		first.hears("* guest3 has joined", "* guest3 has left")
		return co.CancelAndWait(server)
	})
}

func TestAGuestWhoDoesNotReadIsDroppedAndTheOthersMissNothing(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		server := open(t, co)
		stalled, talker, reader := join(t, co, "guest1"), join(t, co, "guest2"), join(t, co, "guest3")
		text := strings.Repeat("a", 1000)
		talking := co.Go(func(co *aio.Co) error {
			_, err := talker.Write(co, []byte(strings.Repeat(text+"\n", 300)))
			return err
		})
		heard := map[string]int{}
		for range 301 {
			line, err := reader.ReadUntil(co, '\n')
			if err != nil {
				return err
			}
			heard[string(line)]++
		}
		if heard["guest2: "+text+"\n"] != 300 || heard["* guest1 has left\n"] != 1 {
			t.Errorf("heard %v", heard)
		}
		if _, err := stalled.ReadAll(co, 1<<20); err == nil {
			t.Error("the guest who was cut off saw a clean end")
		}
		return errors.Join(co.CancelAndWait(talking), co.CancelAndWait(server))
	})
}

func TestShutdownIsNotHeldUpByAGuestWhoDoesNotRead(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		server := open(t, co)
		join(t, co, "guest1")
		talker := join(t, co, "guest2")
		talker.says(strings.Repeat(strings.Repeat("a", 1000)+"\n", 80))
		co.Sleep(patience)
		if err := co.Timeout(2*patience, func() error { return co.CancelAndWait(server) }); err != nil {
			return err
		}
		talker.hears("* the server is shutting down")
		if _, err := talker.ReadUntil(co, '\n'); !errors.Is(err, io.EOF) {
			return fmt.Errorf("after the goodbye: %w", err)
		}
		return nil
	})
}
