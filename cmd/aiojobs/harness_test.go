//go:build unix

package main

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// The test binary also plays aiojobs and the NATS server, so that they are real
// processes and the race detector is in them.
const roleVariable = "AIOJOBS_TEST_ROLE"

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "aiojobs":
		main()
	case "server":
		serve(os.Args[1])
	default:
		// The tests mostly wait, so more can run at once than there are cores.
		_ = flag.Set("test.parallel", fmt.Sprint(max(4, runtime.GOMAXPROCS(0))))
		os.Exit(m.Run())
	}
}

// patience is for what must happen in the end, however loaded the machine.
const patience = 3 * time.Minute

// A project is a directory to run aiojobs in.
type project struct {
	*testing.T
	dir   string
	flags []string // for every command
}

func newProject(t *testing.T) *project {
	t.Parallel()
	return &project{T: t, dir: t.TempDir()}
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(name string, lines ...string) {
	p.Helper()
	p.must(os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	p.must(os.WriteFile(p.path(name), []byte(strings.Join(lines, "\n")+"\n"), 0o644))
}

// words returns the words in a file, or none if it does not exist.
func (p *project) words(name string) []string {
	text, _ := os.ReadFile(p.path(name))
	return strings.Fields(string(text))
}

func (p *project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) eventually(what string, condition func() bool) {
	p.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatal("gave up waiting for", what)
		}
	}
}

func (p *project) awaitWords(name string, n int) {
	p.Helper()
	p.eventually(fmt.Sprint(n, " words in ", name), func() bool { return len(p.words(name)) >= n })
}

// alive returns those of the process IDs in a file whose processes are alive.
func (p *project) alive(name string) (pids []string) {
	p.Helper()
	listed := p.words(name)
	if len(listed) == 0 {
		p.Fatal("no process wrote its ID to", name)
	}
	table, err := exec.Command("ps", "-A", "-o", "pid=", "-o", "stat=").Output()
	p.must(err)
	for line := range strings.Lines(string(table)) {
		if row := strings.Fields(line); slices.Contains(listed, row[0]) && row[1][0] != 'Z' {
			pids = append(pids, row[0])
		}
	}
	return pids
}

func (p *project) checkGone(name string) {
	p.Helper()
	if pids := p.alive(name); len(pids) > 0 {
		p.Errorf("the processes %v of %s are alive", pids, name)
	}
}

type process struct {
	*project
	cmd            *exec.Cmd
	stdout, stderr buffer
	exited         chan struct{}
}

type buffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.b.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.b.String()
}

func (p *project) command(role string, args ...string) *process {
	self, err := os.Executable()
	p.must(err)
	c := &process{project: p, cmd: exec.Command(self, args...), exited: make(chan struct{})}
	c.cmd.Dir, c.cmd.Stdout, c.cmd.Stderr = p.dir, &c.stdout, &c.stderr
	c.cmd.Env = append(os.Environ(), roleVariable+"="+role, "GORACE=atexit_sleep_ms=0 halt_on_error=1")
	return c
}

func (p *project) aiojobs(args string) *process {
	return p.command("aiojobs", append(strings.Fields(args), p.flags...)...)
}

func (c *process) start() *process {
	c.Helper()
	c.must(c.cmd.Start())
	go func() {
		defer close(c.exited)
		_ = c.cmd.Wait()
	}()
	c.Cleanup(func() {
		c.kill()
		if c.Failed() {
			c.Logf("%q ended its standard error with:\n%s", c.cmd.Args[1:], c.lastWords())
		}
	})
	return c
}

func (c *process) lastWords() string {
	s := c.stderr.String()
	return s[max(0, len(s)-1500):]
}

func (c *process) signal(sig syscall.Signal) *process {
	_ = c.cmd.Process.Signal(sig) // it may have exited
	return c
}

func (c *process) kill() { <-c.signal(syscall.SIGKILL).exited }

// exits waits for the exit, and checks the status and what was said.
func (c *process) exits(status int, says ...string) *process {
	c.Helper()
	select {
	case <-c.exited:
	case <-time.After(patience):
		<-c.signal(syscall.SIGQUIT).exited
		c.Fatalf("%q did not exit:\n%s", c.cmd.Args[1:], c.stderr.String())
	}
	if c.cmd.ProcessState.ExitCode() != status {
		c.Fatalf("%q: %v, want %d", c.cmd.Args[1:], c.cmd.ProcessState, status)
	}
	for _, want := range says {
		if !strings.Contains(c.stderr.String(), want) {
			c.Errorf("%q did not say %q", c.cmd.Args[1:], want)
		}
	}
	return c
}

func (c *process) awaitSaying(text string) *process {
	c.Helper()
	c.eventually(text, func() bool { return strings.Contains(c.stderr.String(), text) })
	return c
}

// run runs aiojobs to its end, and returns its standard output.
func (p *project) run(args string, status int, says ...string) string {
	p.Helper()
	return p.aiojobs(args).start().exits(status, says...).stdout.String()
}

func (p *project) equal(got, want string) {
	p.Helper()
	if got != want {
		p.Errorf("got %.300q, want %.300q", got, want)
	}
}
