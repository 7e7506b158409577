package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
	"github.com/coder/websocket"
)

// pipes is a listener in memory, so that the service's timeouts pass on virtual time.
type pipes struct {
	conns  chan net.Conn
	closed <-chan struct{}
	close  func()
}

func (*pipes) Addr() net.Addr { return &net.UnixAddr{Name: "pipes"} }
func (p *pipes) Close() error { p.close(); return nil }

func (p *pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

type service struct {
	t     *testing.T
	url   string
	dial  func() (net.Conn, error)
	major int
	stop  func() (log string)
}

func startService(t *testing.T, major int, listener net.Listener, dial func() (net.Conn, error)) service {
	var log strings.Builder // the logger's lock guards it
	signal, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		ended <- aio.Run(context.Background(), func(co *aio.Co) error {
			return serve(co, listener, co.Go(func(co *aio.Co) error { aio.Recv(co, signal); return nil }))
		}, aio.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	}()
	s := service{t, "http://board", dial, major, sync.OnceValue(func() string {
		close(signal)
		if err := <-ended; err != nil {
			t.Errorf("the stop was not clean: %v", err)
		}
		return log.String()
	})}
	t.Cleanup(func() { s.stop() })
	return s
}

func startInMemory(t *testing.T, major int) service {
	ctx, cancel := context.WithCancel(context.Background())
	listener := &pipes{make(chan net.Conn), ctx.Done(), cancel}
	return startService(t, major, listener, func() (net.Conn, error) {
		near, far := net.Pipe()
		listener.conns <- far
		return near, nil
	})
}

func protocols(major int) *http.Protocols {
	p := new(http.Protocols)
	p.SetHTTP1(major == 1)
	p.SetUnencryptedHTTP2(major == 2)
	return p
}

// client returns a client of its own, and a way to cut its connection.
func (s service) client(major int) (_ *http.Client, vanish func()) {
	conn, err := s.dial()
	if err != nil {
		s.t.Fatal(err)
	}
	return &http.Client{Transport: &http.Transport{
		Protocols:   protocols(major),
		HTTP2:       &http.HTTP2Config{MaxReceiveBufferPerStream: 64 << 10},
		DialContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil },
	}}, func() { conn.Close() }
}

func (s service) ask(method, path string, body io.Reader) string {
	s.t.Helper()
	client, vanish := s.client(s.major)
	defer vanish()
	r, _ := http.NewRequest(method, s.url+path, body)
	response, err := client.Do(r)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", string(text)))
}

func (s service) post(message string) {
	s.t.Helper()
	s.want(s.ask(http.MethodPost, "/messages", strings.NewReader(message)), "204")
}

func (s service) want(got, want string) {
	s.t.Helper()
	if got != want {
		s.t.Errorf("got %.80q, want %.80q", got, want)
	}
}

func (s service) wantFollowers(n int) {
	s.t.Helper()
	synctest.Wait()
	s.want(s.ask(http.MethodGet, "/status", nil), fmt.Sprintf("200 %d following", n))
}

// A follower reads only while next is being called. next gives io.EOF for an orderly end.
type follower struct {
	next   func() (string, error)
	vanish func()
}

func (s service) followEvents() follower {
	client, vanish := s.client(s.major)
	response, err := client.Get(s.url + "/events")
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { response.Body.Close(); vanish() })
	lines := bufio.NewReader(response.Body)
	return follower{func() (string, error) {
		var data []string
		for {
			line, err := lines.ReadString('\n')
			if text, ok := strings.CutPrefix(line, "data: "); ok && err == nil {
				data = append(data, strings.TrimSuffix(text, "\n"))
			} else if err != nil || line == "\n" && data != nil {
				return strings.Join(data, "\n"), err
			}
		}
	}, vanish}
}

func (s service) dialSocket() (*websocket.Conn, follower) {
	client, vanish := s.client(1)
	conn, _, err := websocket.Dial(s.t.Context(), s.url+"/socket", &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // conn has it
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = conn.CloseNow() })
	return conn, follower{func() (string, error) {
		_, message, err := conn.Read(context.Background())
		if websocket.CloseStatus(err) == websocket.StatusGoingAway {
			return "", io.EOF
		} else if err != nil {
			return "", errors.New(err.Error())
		}
		return string(message), nil
	}, vanish}
}

// keepUp reads in the background. Its channel ends with how the stream did.
func (f follower) keepUp() <-chan string {
	messages := make(chan string, 2*backlog)
	go func() {
		defer close(messages)
		for {
			message, err := f.next()
			if errors.Is(err, io.EOF) {
				messages <- "the end"
				return
			} else if err != nil {
				messages <- "broken"
				return
			}
			messages <- message
		}
	}()
	return messages
}

func last(messages <-chan string) (message string) {
	for message = range messages {
	}
	return message
}

// eachStream runs test on virtual time for each way to follow the board.
func eachStream(t *testing.T, test func(s service, follow func() follower)) {
	for name, major := range map[string]int{"events-HTTP1": 1, "events-HTTP2": 2, "WebSocket": 1} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := startInMemory(t, major)
				if name == "WebSocket" {
					test(s, func() follower { _, f := s.dialSocket(); return f })
				} else {
					test(s, s.followEvents)
				}
			})
		})
	}
}

func TestBothKindsOfFollowerHearBothKindsOfPostOnRealSockets(t *testing.T) {
	for _, major := range []int{1, 2} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		s := startService(t, major, listener, func() (net.Conn, error) { return net.Dial("tcp", listener.Addr().String()) })
		conn, socket := s.dialSocket()
		streams := []<-chan string{s.followEvents().keepUp(), socket.keepUp()}
		hear := func(want string) {
			t.Helper()
			for _, stream := range streams {
				s.want(<-stream, want)
			}
		}
		if err := conn.Write(t.Context(), websocket.MessageText, []byte("by socket")); err != nil {
			t.Fatal(err)
		}
		hear("by socket")
		s.post("two\n\nevent: lines")
		hear("two\n\nevent: lines")
		s.want(s.stop(), "")
		hear("the end")
	}
}

func TestASlowClientIsDroppedAndHoldsNobodyUp(t *testing.T) {
	eachStream(t, func(s service, follow func() follower) {
		slow, quick, began := follow(), follow().keepUp(), time.Now()
		s.wantFollowers(2)
		message := strings.Repeat("x", maxMessage)
		for range 20 {
			s.post(message)
			s.want(<-quick, message)
		}
		s.want(time.Since(began).String(), "0s")
		time.Sleep(patience)
		s.wantFollowers(1)
		s.want(last(slow.keepUp()), "broken")
		if log := s.stop(); !strings.Contains(log, errTooSlow.Error()) {
			s.t.Errorf("log = %q", log)
		}
		s.want(last(quick), "the end")
	})
}

func TestAClientThatHasMissedAMessageSeesNoOrderlyEnd(t *testing.T) {
	eachStream(t, func(s service, follow func() follower) {
		behind := follow()
		for range backlog + 20 {
			s.post(strings.Repeat("x", maxMessage))
		}
		go s.stop()
		synctest.Wait()
		s.want(last(behind.keepUp()), "broken")
	})
}

func TestAClientThatVanishesIsForgotten(t *testing.T) {
	eachStream(t, func(s service, follow func() follower) {
		gone := follow()
		messages := gone.keepUp()
		time.Sleep(time.Hour) // heartbeats keep it
		s.wantFollowers(1)
		gone.vanish()
		s.wantFollowers(0)
		s.want(last(messages), "broken")
	})
}

func TestAWebSocketThatFallsSilentIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startInMemory(t, 1)
		_, frozen := s.dialSocket()
		s.post("the last that it reads")
		if _, err := frozen.next(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(heartbeat)
		s.wantFollowers(1)
		time.Sleep(patience)
		s.wantFollowers(0)
	})
}

func TestPostsPastTheLimitsAreRefused(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := startService(t, 1, listener, func() (net.Conn, error) { return net.Dial("tcp", listener.Addr().String()) })
	s.want(s.ask(http.MethodPost, "/messages", strings.NewReader(strings.Repeat("x", maxMessage+1))), "413")

	synctest.Test(t, func(t *testing.T) {
		s := startInMemory(t, 2)
		stalled, sender := io.Pipe()
		defer sender.Close()
		s.want(s.ask(http.MethodPost, "/messages", stalled), "408")
	})
}
