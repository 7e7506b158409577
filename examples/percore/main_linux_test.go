package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"
	"testing"
	"time"
)

func start(t *testing.T, loops int) string {
	ctx, stop := context.WithCancel(context.Background())
	ready, ended := make(chan string, 1), make(chan error, 1)
	go func() { ended <- serve(ctx, "127.0.0.1:0", loops, func(address string) { ready <- address }) }()
	select {
	case address := <-ready:
		t.Cleanup(func() {
			stop()
			if err := <-ended; err != nil {
				t.Error(err)
			}
		})
		return address
	case err := <-ended:
		stop()
		t.Fatal(err)
		return ""
	}
}

func connect(t *testing.T, address string) (net.Conn, *bufio.Reader) {
	c, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	if err := c.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	return c, bufio.NewReader(c)
}

func TestEveryLoopGetsClientsOfTheOnePort(t *testing.T) {
	const loops = 4
	address, served := start(t, loops), map[int]int{}
	for range 200 {
		c, replies := connect(t, address)
		fmt.Fprintln(c, "hello")
		var loop int
		if _, err := fmt.Fscanf(replies, "%d hello\n", &loop); err != nil {
			t.Fatal(err)
		}
		served[loop]++
	}
	if len(served) != loops {
		t.Fatalf("the loops served %v", served)
	}
}

func TestHalfALineHoldsUpNoReply(t *testing.T) {
	c, replies := connect(t, start(t, 1))
	fmt.Fprint(c, "a\nb\nhalf")
	if _, err := fmt.Fscanf(replies, "0 a\n0 b\n"); err != nil {
		t.Fatal(err)
	}
}

func TestAPortThatIsNotSharedIsRefused(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	err = serve(t.Context(), l.Addr().String(), 2, func(string) { t.Error("it was ready") })
	if !errors.Is(err, syscall.EADDRINUSE) {
		t.Fatalf("got %v", err)
	}
}
