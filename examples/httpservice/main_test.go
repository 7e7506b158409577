package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

type service struct {
	t    *testing.T
	url  string
	stop func()
}

func startService(t *testing.T) service {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- serve(ctx, listener) }()
	stop := sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Errorf("serve: %v", err)
		}
	})
	t.Cleanup(stop)
	return service{t, "http://" + listener.Addr().String(), stop}
}

// A spare pooled connection would hold up the server's shutdown.
var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// send makes a request in the background, and gives its status and body, or "failed".
func (s service) send(ctx context.Context, method, path, body string) <-chan string {
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	reply := make(chan string, 1)
	go func() {
		response, err := client.Do(request)
		if err != nil {
			reply <- "failed"
			return
		}
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		reply <- strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", string(text)))
	}()
	return reply
}

func (s service) post(path, body string) <-chan string {
	return s.send(s.t.Context(), http.MethodPost, path, body)
}

func (s service) want(reply <-chan string, want string) {
	s.t.Helper()
	if got := <-reply; got != want {
		s.t.Errorf("reply = %q, want %q", got, want)
	}
}

func (s service) awaitWaiting(n int) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	for <-s.send(ctx, http.MethodGet, "/status", "") != fmt.Sprintf("200 0 messages, %d waiting", n) {
		if ctx.Err() != nil {
			s.t.Fatalf("there were never %d waiting", n)
		}
	}
}

func TestDisconnectCancelsTheTaskAndLosesNoMessage(t *testing.T) {
	s := startService(t)
	ctx, disconnect := context.WithCancel(t.Context())
	gone := s.send(ctx, http.MethodPost, "/take", "")
	s.awaitWaiting(1)
	disconnect()
	s.want(gone, "failed")
	s.awaitWaiting(0)

	s.want(s.post("/put", "hello"), "200")
	s.want(s.post("/take", ""), "200 hello")
}

func TestPanicFailsOnlyItsRequest(t *testing.T) {
	s := startService(t)
	waiter := s.post("/take", "")
	s.awaitWaiting(1)
	s.want(s.post("/panic", ""), "failed")
	s.want(s.post("/put", "hello"), "200")
	s.want(waiter, "200 hello")
}

func TestStoppingAnswersTheLongPolls(t *testing.T) {
	s := startService(t)
	waiter := s.post("/take", "")
	s.awaitWaiting(1)
	s.stop()
	if got := <-waiter; !strings.HasPrefix(got, "503 ") {
		t.Errorf("reply = %q, want a 503", got)
	}
}

func TestMessagesPastTheLimitsAreRefused(t *testing.T) {
	s := startService(t)
	s.want(s.post("/put", strings.Repeat("x", maxMessageSize+1)), "400 http: request body too large")
	for range maxMessages {
		s.want(s.post("/put", "hello"), "200")
	}
	s.want(s.post("/put", "hello"), "503 aiosync: the queue is full")
}
