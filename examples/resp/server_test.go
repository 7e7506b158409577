package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiotest"
)

func encode(args ...string) string {
	text := fmt.Sprintf("*%d\r\n", len(args))
	for _, arg := range args {
		text += fmt.Sprintf("$%d\r\n%s\r\n", len(arg), arg)
	}
	return text
}

// A user is a client. Its methods report what goes wrong to the test.
type user struct {
	*aionet.Conn
	t *testing.T
}

func dial(t *testing.T, co *aio.Co) user {
	conn, err := aionet.Dial(co, "memory", "resp")
	if err != nil {
		panic(err)
	}
	return user{conn, t}
}

func (u user) send(co *aio.Co, text string) {
	u.t.Helper()
	if _, err := u.Write(co, []byte(text)); err != nil {
		u.t.Error(err)
	}
}

func (u user) expect(co *aio.Co, want string) {
	u.t.Helper()
	got := make([]byte, len(want))
	err := co.Timeout(time.Hour, func() error { _, err := u.ReadFull(co, got); return err })
	if err != nil || string(got) != want {
		u.t.Errorf("got %.200q, %v; want %.200q", got, err, want)
	}
}

func (u user) ask(co *aio.Co, request, want string) {
	u.t.Helper()
	u.send(co, encode(strings.Fields(request)...))
	u.expect(co, want)
}

// served runs test beside a server, and checks that clients leave nothing behind in it.
func served(test func(t *testing.T, co *aio.Co)) aiotest.Scenario {
	return func(t *testing.T, co *aio.Co) error {
		l, err := aionet.Listen(co, "memory", "resp")
		if err != nil {
			return err
		}
		s := newServer()
		err = co.Group(func(g *aio.Group) error {
			g.Background(func(co *aio.Co) error { return aionet.Serve(co, l, s.host) })
			test(t, co)
			return nil
		})
		checkTidy(t, s)
		return err
	}
}

func checkTidy(t *testing.T, s *server) {
	for key, l := range s.lists {
		if len(l.items) == 0 || l.poppers > 0 {
			t.Errorf("list %q is left with %d items and %d poppers", key, len(l.items), l.poppers)
		}
	}
	if len(s.channels) > 0 {
		t.Errorf("%d channels are left", len(s.channels))
	}
}

func TestCommands(t *testing.T) {
	const wrong, badTimeout = "-" + wrongType + "\r\n", "-ERR the timeout must be 0 to 1000000000 seconds\r\n"
	aiotest.Shuffle(t, 10, served(func(t *testing.T, co *aio.Co) {
		u := dial(t, co)
		for _, step := range [][2]string{
			{"ping", "+PONG\r\n"},
			{"PING hi", "$2\r\nhi\r\n"},
			{"GET k", "$-1\r\n"},
			{"SET k v", "+OK\r\n"},
			{"Get k", "$1\r\nv\r\n"},
			{"LPUSH k x", wrong},
			{"BLPOP k 0", wrong},
			{"LPUSH l a b c", ":3\r\n"},
			{"GET l", wrong},
			{"BLPOP l 0", encode("l", "c")},
			{"BLPOP l 1", encode("l", "b")},
			{"SET l v", "+OK\r\n"},
			{"GET l", "$1\r\nv\r\n"},
			{"BLPOP none 1.5", "*-1\r\n"},
			{"BLPOP none -1", badTimeout},
			{"BLPOP none NaN", badTimeout},
			{"BLPOP none 1e99", badTimeout},
			{"GET", "-ERR wrong number of arguments; use GET key\r\n"},
			{"no\x1b", "-ERR unknown command \"NO\\x1b\"\r\n"},
			{"PUBLISH news x", ":0\r\n"},
			{"SUBSCRIBE news news", subscribed + subscribed},
			{"PING", encode("pong", "")},
			{"GET k", "-ERR a subscriber may send only PING [message] or SUBSCRIBE channel...\r\n"},
		} {
			u.ask(co, step[0], step[1])
		}
	}))
}

const subscribed = "*3\r\n$9\r\nsubscribe\r\n$4\r\nnews\r\n:1\r\n"

func TestAPipelineIsAnsweredInOneWrite(t *testing.T) {
	aiotest.Run(t, served(func(t *testing.T, co *aio.Co) {
		u := dial(t, co)
		u.send(co, strings.Repeat(encode("PING"), 1000)) // enough for the server to yield on the way
		got := make([]byte, 1<<16)
		if n, err := u.Read(co, got); string(got[:n]) != strings.Repeat("+PONG\r\n", 1000) {
			t.Errorf("the first read had %d bytes, %v", n, err)
		}
	}))
}

func TestAnUnfinishedRequestHoldsNoReplyBack(t *testing.T) {
	aiotest.Run(t, served(func(t *testing.T, co *aio.Co) {
		u, second := dial(t, co), encode("PING", "a\r\nb")
		for cut := range len(second) {
			u.send(co, encode("PING")+second[:cut])
			u.expect(co, "+PONG\r\n")
			u.send(co, second[cut:])
			u.expect(co, "$4\r\na\r\nb\r\n")
		}
	}))
}

func TestTheLargestRequestIsServed(t *testing.T) {
	aiotest.Run(t, served(func(t *testing.T, co *aio.Co) {
		u, value := dial(t, co), strings.Repeat("v", maxRequest-len("SETk"))
		u.ask(co, "SET k "+value, "+OK\r\n")
		u.ask(co, "GET k", fmt.Sprintf("$%d\r\n%s\r\n", len(value), value))
		u.ask(co, "LPUSH l"+strings.Repeat(" x", maxArgs-2), ":1022\r\n")
	}))
}

func TestBadInputGetsAnErrorAndEndsTheConnection(t *testing.T) {
	for _, c := range [][2]string{
		{"PING\r\n", `expected '*' and a length, got "PING\r\n"`},
		{"\n", `expected '*' and a length, got "\n"`},
		{"*1\n", `expected '*' and a length, got "*1\n"`},
		{"*1\r\n$-1\r\n", `expected '$' and a length, got "$-1\r\n"`},
		{"*0\r\n", "a request must have 1 to 1024 arguments"},
		{"*1025\r\n", "a request must have 1 to 1024 arguments"},
		{"*1\r\n$1\r\nabc\r\n", "an argument is longer than its stated 1 bytes"},
		{"*1\r\n$2147483647\r\n", "a request may have at most 1048576 bytes"},
		{encode("SET", "k", strings.Repeat("v", maxRequest)), "a request may have at most 1048576 bytes"},
		{strings.Repeat("*", 1<<20), "a header may have at most 32 bytes"},
		{encode("BLPOP", "l", "0") + strings.Repeat("*", 2<<20), "at most 1048576 bytes may wait behind a BLPOP"},
	} {
		aiotest.Run(t, served(func(t *testing.T, co *aio.Co) {
			u := dial(t, co)
			u.send(co, encode("PING")+c[0])
			got, err := u.ReadAll(co, 1<<10)
			if want := "+PONG\r\n-ERR protocol error: " + c[1] + "\r\n"; err != nil || string(got) != want {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		}))
	}
}

func TestPoppersAreServedInOrderAndTheirPipelinesGoOn(t *testing.T) {
	aiotest.Run(t, served(func(t *testing.T, co *aio.Co) {
		users := []user{dial(t, co), dial(t, co)}
		for _, u := range users {
			u.send(co, encode("PING")+encode("BLPOP", "l", "0")+encode("PING"))
			u.expect(co, "+PONG\r\n")
			co.Sleep(time.Second)
		}
		dial(t, co).ask(co, "LPUSH l a b", ":2\r\n")
		users[0].expect(co, encode("l", "b")+"+PONG\r\n")
		users[1].expect(co, encode("l", "a")+"+PONG\r\n")
	}))
}

func TestAClientThatLeavesDuringBLPOPLosesNoItem(t *testing.T) {
	aiotest.Orders(t, 20, func(t *testing.T, order aio.Option) {
		aiotest.Sweep(t, served(func(t *testing.T, co *aio.Co) {
			other := dial(t, co)
			leaver := aiotest.Target(co, func(co *aio.Co) error {
				u := dial(t, co)
				defer u.Close()
				u.send(co, encode("BLPOP", "l", "0"))
				co.Yield()
				u.send(co, encode("PING"))
				co.Sleep(time.Second)
				return nil
			})
			aio.Wait(co, aio.AllDone, leaver)
			other.ask(co, "LPUSH l item", ":1\r\n")
			co.Sleep(time.Second)
			other.ask(co, "BLPOP l 1", encode("l", "item"))
		}), order)
	})
}

// A write to a client that has only ended its stream succeeds, as the first does to
// a TCP socket that has been closed. So the server must notice without writing.
func TestAClientThatEndsItsStreamHasLeft(t *testing.T) {
	aiotest.Shuffle(t, 20, served(func(t *testing.T, co *aio.Co) {
		leaver, other := dial(t, co), dial(t, co)
		leaver.send(co, encode("BLPOP", "l", "0")+encode("PING"))
		co.Sleep(time.Second)
		other.send(co, encode("BLPOP", "l", "0"))
		if err := leaver.CloseWrite(co); err != nil {
			t.Error(err)
		}
		co.Sleep(time.Second)
		dial(t, co).ask(co, "LPUSH l item", ":1\r\n")
		other.expect(co, encode("l", "item"))
	}))
}

// The reply is larger than the network holds, so the server is cancelled, or its
// stream fails, in the middle of it too.
func TestAnItemIsEitherSentWholeOrKept(t *testing.T) {
	item := strings.Repeat("x", 100<<10)
	aiotest.SweepFaults(t, func(t *testing.T, co *aio.Co) error {
		s := newServer()
		near, far := aionet.Pipe(co)
		user{near, t}.send(co, encode("BLPOP", "l", "5"))
		host := aiotest.Target(co, func(co *aio.Co) error { return s.host(co, far) })
		host.OnDone(func() { far.Close() })
		co.Sleep(time.Second)
		s.list("l").push(item)
		got := make([]byte, len(encode("l", item)))
		_, err := near.ReadFull(co, got)
		near.Close()
		if _, err := host.Await(co); err != nil && !errors.Is(err, aio.ErrCancelled) && !errors.Is(err, aiotest.ErrInjected) {
			return err
		}
		checkTidy(t, s)
		if sent, kept := err == nil, s.lists["l"] != nil; sent == kept {
			t.Errorf("sent: %v, kept: %v", sent, kept)
		}
		return nil
	})
}

func TestASubscriberMayLeaveAtAnyPoint(t *testing.T) {
	aiotest.Sweep(t, served(func(t *testing.T, co *aio.Co) {
		stayer := dial(t, co)
		stayer.ask(co, "SUBSCRIBE news", subscribed)
		leaver := aiotest.Target(co, func(co *aio.Co) error {
			u := dial(t, co)
			defer u.Close()
			u.ask(co, "SUBSCRIBE news", subscribed)
			co.Sleep(time.Second)
			return nil
		})
		aio.Wait(co, aio.AllDone, leaver)
		co.Sleep(time.Second)
		dial(t, co).ask(co, "PUBLISH news x", ":1\r\n")
		stayer.expect(co, encode("message", "news", "x"))
	}))
}

func TestASubscriberThatNeverReadsIsDroppedAndHoldsUpNobody(t *testing.T) {
	aiotest.Run(t, served(func(t *testing.T, co *aio.Co) {
		deaf, keen, publisher := dial(t, co), dial(t, co), dial(t, co)
		deaf.ask(co, "SUBSCRIBE news", subscribed)
		keen.ask(co, "SUBSCRIBE news", subscribed)
		start, text := time.Now(), strings.Repeat("x", maxBacklog/8)
		for i := range 12 {
			receivers := ":2\r\n"
			if i > 8 { // one message is being written, and eight wait
				receivers = ":1\r\n"
			}
			publisher.ask(co, "PUBLISH news "+text, receivers)
			keen.expect(co, encode("message", "news", text))
		}
		if waited := time.Since(start); waited > 0 {
			t.Errorf("the others waited for %v", waited)
		}
		if _, err := io.Copy(io.Discard, deaf.IO(co)); err == nil {
			t.Error("a stream that was cut off looked complete")
		}
	}))
}
