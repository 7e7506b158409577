package main

import (
	"bufio"
	"context"
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

func TestWithRedisCLI(t *testing.T) {
	if _, err := exec.LookPath("redis-cli"); err != nil {
		t.Skip("redis-cli is not installed; Debian has it in redis-tools")
	}
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	host, port, _ := net.SplitHostPort(socket.Addr().String())
	s, loop := newServer(), aio.Start(context.Background())
	defer func() {
		if err := loop.Stop(); err != nil {
			t.Error(err)
		}
	}()
	if err := loop.Post(func(co *aio.Co) error {
		l, err := aionet.AdoptListener(co, socket)
		if err != nil {
			return err
		}
		return aionet.Serve(co, l, s.host)
	}); err != nil {
		t.Fatal(err)
	}

	cli := func(command string) *exec.Cmd {
		return exec.CommandContext(t.Context(), "redis-cli", append([]string{"-h", host, "-p", port}, strings.Fields(command)...)...)
	}
	check := func(cmd *exec.Cmd, want string) {
		t.Helper()
		if out, err := cmd.CombinedOutput(); strings.TrimSpace(string(out)) != want {
			t.Fatalf("%v printed %q, %v; want %q", cmd, out, err, want)
		}
	}
	start := func(cmd *exec.Cmd) (kill func()) {
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		return func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	}
	check(cli("ping"), "PONG")
	check(cli("set k v"), "OK")
	check(cli("get k"), "v")
	check(cli("blpop jobs 0.001"), "")
	check(cli("flushall"), `ERR unknown command "FLUSHALL"`)
	huge := cli("-x set k")
	huge.Stdin = strings.NewReader(strings.Repeat("v", maxRequest))
	check(huge, "ERR protocol error: a request may have at most 1048576 bytes")

	kill := start(cli("blpop jobs 0"))
	for waiting := false; !waiting; {
		if waiting, err = aio.Do(t.Context(), loop, func(*aio.Co) (bool, error) { return s.lists["jobs"] != nil, nil }); err != nil {
			t.Fatal(err)
		}
	}
	kill()
	check(cli("lpush jobs a"), "1")
	check(cli("blpop jobs 1"), "jobs\na")

	subscriber := cli("subscribe news")
	out, err := subscriber.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	defer start(subscriber)()
	lines := bufio.NewScanner(out)
	hear := func(want ...string) {
		t.Helper()
		for _, line := range want {
			if !lines.Scan() || lines.Text() != line {
				t.Fatalf("the subscriber printed %q, want %q", lines.Text(), line)
			}
		}
	}
	hear("subscribe", "news", "1")
	check(cli("publish news hello"), "1")
	hear("message", "news", "hello")
}
