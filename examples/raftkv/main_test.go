//go:build unix

package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

func TestMain(m *testing.M) {
	if os.Getenv("BE_RAFTKV") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

// processes is a cluster of real processes, with real sockets and files.
type processes struct {
	t       *testing.T
	dir     string
	cluster []string
	servers map[int]*exec.Cmd
}

func newProcesses(t *testing.T, n int) *processes {
	p := &processes{t: t, dir: t.TempDir(), servers: map[int]*exec.Cmd{}}
	for range n {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
		p.cluster = append(p.cluster, l.Addr().String())
	}
	t.Cleanup(func() {
		for id := range p.servers {
			_ = p.stop(id, os.Kill)
		}
	})
	return p
}

func (p *processes) command(args ...string) *exec.Cmd {
	flags := []string{"-cluster", strings.Join(p.cluster, ","), "-timeout", "1m"}
	cmd := exec.Command(os.Args[0], append(flags, args...)...)
	cmd.Env = append(os.Environ(), "BE_RAFTKV=1", "GORACE=atexit_sleep_ms=0")
	return cmd
}

// want runs a command, and checks what it prints and whether it succeeds.
func (p *processes) want(succeeds bool, output string, args ...string) {
	p.t.Helper()
	got, err := p.command(args...).CombinedOutput()
	if (err == nil) != succeeds || !bytes.Contains(got, []byte(output)) {
		p.t.Fatalf("raftkv %q ended with %v, and printed %q; want %q", args, err, got, output)
	}
}

func (p *processes) start(ids ...int) error {
	for _, id := range ids {
		server := p.command("serve", fmt.Sprint(id), p.dir)
		server.Stderr = p.t.Output()
		stdout, err := server.StdoutPipe()
		if err != nil {
			return err
		}
		if err := server.Start(); err != nil {
			return err
		}
		p.servers[id] = server
		if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
			return fmt.Errorf("server %d did not start: %w", id, err)
		}
	}
	return nil
}

func (p *processes) stop(id int, signal os.Signal) error {
	server := p.servers[id]
	delete(p.servers, id)
	if err := server.Process.Signal(signal); err != nil {
		return err
	}
	if err := server.Wait(); err != nil && (signal != os.Kill || server.ProcessState.Exited()) {
		return fmt.Errorf("server %d: %w", id, err)
	}
	return nil
}

func (p *processes) killAndStart(ids ...int) error {
	for _, id := range ids {
		if err := p.stop(id, os.Kill); err != nil {
			return err
		}
	}
	return p.start(ids...)
}

func TestKillingServersUnderLoadLosesNothing(t *testing.T) {
	p := newProcesses(t, 3)
	must(t, p.start(1, 2, 3))
	h := &history{start: time.Now()}
	var done bool
	var progress aiosync.Cond
	more := func(*aio.Co) bool { progress.Broadcast(); return !done }
	kill := func(co *aio.Co) error {
		for _, victims := range [][]int{{1}, {2}, {3}, {1, 2, 3}, {}} {
			goal := len(h.operations) + 40
			progress.Wait(co, func() bool { return len(h.operations) >= goal })
			if err := co.Call(func(context.Context) error { return p.killAndStart(victims...) }); err != nil {
				return err
			}
		}
		done = true
		return nil
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	must(t, aio.Run(ctx, func(co *aio.Co) error {
		err := co.Group(func(g *aio.Group) error {
			for id := range 3 {
				random := rand.New(rand.NewPCG(1, uint64(id)))
				g.Go(func(co *aio.Co) error { return h.work(co, id, p.cluster, random, more) })
			}
			return kill(co)
		})
		if err == nil {
			_, err = h.readAll(co, p.cluster)
		}
		return err
	}))
	must(t, h.check())
	for id := range p.servers {
		must(t, p.stop(id, os.Interrupt))
	}
}

func TestALogSurvivesATornWriteAndRefusesDamage(t *testing.T) {
	p := newProcesses(t, 1)
	path := filepath.Join(p.dir, "server1.log")
	edit := func(change func([]byte) []byte) {
		data, err := os.ReadFile(path)
		must(t, err)
		must(t, os.WriteFile(path, change(data), 0o600))
	}
	must(t, p.start(1))
	p.want(true, "", "put", "greeting", "hello")
	p.want(false, "address already in use", "serve", "1", p.dir)
	must(t, p.stop(1, os.Kill))

	edit(func(data []byte) []byte { return append(data, data[:20]...) })
	must(t, p.start(1))
	p.want(true, "", "append", "greeting", ", world")
	p.want(true, "hello, world\n", "get", "greeting")
	must(t, p.stop(1, os.Interrupt))
	p.want(true, `"greeting" "hello, world"`, "dump", "1", p.dir)

	edit(func(data []byte) []byte {
		lines := slices.Collect(bytes.Lines(data))
		put := slices.IndexFunc(lines, func(line []byte) bool { return bytes.Contains(line, []byte(`"Index":2`)) })
		return bytes.Join(slices.Delete(lines, put, put+1), nil)
	})
	p.want(false, "server1.log: the log lacks entry 2", "serve", "1", p.dir)

	edit(func(data []byte) []byte { return bytes.Replace(data, []byte(`"term":1`), []byte(`"term":7`), 1) })
	p.want(false, "server1.log: the log is damaged", "serve", "1", p.dir)
}

func TestBadUsesNameTheirCause(t *testing.T) {
	p := newProcesses(t, 3)
	p.want(false, "usage:", "put", "key")
	p.want(false, "servers 1 to 3", "serve", "4", p.dir)
	p.want(false, "no such file", "serve", "1", filepath.Join(p.dir, "missing"))
	p.want(false, "must be UTF-8", "put", "key", "\xff")
	p.want(false, "at most 65536 bytes", "put", "key", strings.Repeat("v", maxCommand))
}
