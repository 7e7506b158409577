//go:build unix

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	if os.Getenv("BE_THE_CHAT_SERVER") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func TestAnInterruptSaysGoodbyeAndExitsCleanly(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var stderr bytes.Buffer
	server := exec.CommandContext(t.Context(), os.Args[0], "-listen", "127.0.0.1:0")
	server.Env, server.Stderr = append(os.Environ(), "BE_THE_CHAT_SERVER=1"), &stderr
	stdout, err := server.StdoutPipe()
	check(err)
	check(server.Start())
	var address string
	_, err = fmt.Fscanf(stdout, "listening on %s\n", &address)
	check(err)

	var guests []*bufio.Reader
	for i := range 3 {
		c, err := net.Dial("tcp", address)
		check(err)
		defer c.Close()
		guests = append(guests, bufio.NewReader(c))
		if line, err := guests[i].ReadString('\n'); line != fmt.Sprintf("* welcome, guest%d\n", i+1) {
			t.Fatalf("greeted with %q (%v)", line, err)
		}
	}

	check(server.Process.Signal(os.Interrupt))
	for i, guest := range guests {
		rest, err := io.ReadAll(guest)
		check(err)
		if text := string(rest); strings.Count(text, "has joined") != 2-i || !strings.HasSuffix(text, "* the server is shutting down\n") {
			t.Errorf("guest%d heard %q", i+1, text)
		}
	}
	if err := server.Wait(); err != nil || stderr.Len() > 0 {
		t.Fatalf("the server ended with %v, and said %q", err, stderr.String())
	}
}
