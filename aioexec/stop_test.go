package aioexec_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioexec"
)

// ways are the two of running a command.
var ways = map[string]func(*aio.Co, *exec.Cmd) error{
	"Run": aioexec.Run,
	"Stream": func(co *aio.Co, cmd *exec.Cmd) error {
		return aioexec.Stream(co, cmd, func(*aioexec.Process) error { co.Sleep(time.Hour); return nil })
	},
}

var silent = aio.WithLogger(slog.New(slog.DiscardHandler))

func TestACancellationStopsTheCommandsChildren(t *testing.T) {
	for name, way := range ways {
		t.Run(name, func(t *testing.T) {
			cmd := script("spawn; hang")
			run(t, func(co *aio.Co) error {
				pid, err := timeOutAt(co, firstLine(cmd), func() error { return way(co, cmd) })
				if err != aio.ErrTimeout { //nolint:errorlint // nothing may be attached
					t.Errorf("got %v", err)
				}
				wantGone(t, pid)
				return nil
			})
		})
	}
}

func TestTheEndOfTheGracePeriodKillsTheCommand(t *testing.T) {
	for name, way := range ways {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var pid string
			cmd := script("stubborn; spawn; hang")
			cmd.WaitDelay, cmd.Stderr = time.Hour, os.Stderr
			cmd.Stdout = writerFunc(func(b []byte) { pid = strings.TrimSpace(string(b)); cancel() })
			err := aio.Run(ctx, func(co *aio.Co) error { return way(co, cmd) }, aio.WithGrace(10*time.Millisecond), silent)
			if err == nil || pid == "" || cmd.ProcessState == nil {
				t.Fatalf("got %v, and the state %v", err, cmd.ProcessState)
			}
			wantGone(t, pid)
		})
	}
}

func TestTheBoundOfACleanupKillsTheCommand(t *testing.T) {
	for name, way := range ways {
		t.Run(name, func(t *testing.T) {
			run(t, func(co *aio.Co) error {
				// A bound cannot be moved. Each is longer, until the command is ready within one.
				for bound := time.Millisecond; ; bound *= 2 {
					cmd := script("stubborn; pid; hang")
					cmd.WaitDelay = time.Hour
					ready := firstLine(cmd)
					wantError(t, co.Cleanup(bound, func() error { return way(co, cmd) }), aio.ErrTimeout)
					if len(ready) > 0 {
						if cmd.ProcessState == nil {
							t.Error("the command was not reaped")
						}
						wantGone(t, <-ready)
						return nil
					}
				}
			})
		})
	}
}

func TestACommandDiesWithItsProgram(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "windows" {
		t.Skip("the system has no way to ask for it")
	}
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	program := script("supervise")
	program.Stdout = w
	if err := errors.Join(program.Start(), w.Close()); err != nil {
		t.Fatal(err)
	}
	_, err = bufio.NewReader(r).ReadString('\n')
	if err := errors.Join(err, program.Process.Kill()); err != nil {
		t.Fatal(err)
	}
	_ = program.Wait()
	run(t, func(co *aio.Co) error { // the pipe ends when the command, which holds it, does
		_, err := aio.CallOrAbandon(co, func(context.Context) ([]byte, error) { return io.ReadAll(r) }, nil)
		return err
	})
}

func TestWaitDelayCancelAndContextAreThoseOfOSExec(t *testing.T) {
	failed := errors.New("failed")
	for name, c := range map[string]struct {
		script string
		want   string
		delay  time.Duration
		cancel func(input io.Closer) func() error // or nil to keep the default
		keep   bool                               // the ctx does not end
	}{
		"killed":                    {script: "pid; hang", want: "killed"},
		"a child holds the output":  {script: "spawn; hang", want: "killed", delay: time.Millisecond},
		"exits, and a child does":   {script: "spawn", want: exec.ErrWaitDelay.Error(), delay: 100 * time.Millisecond, keep: true},
		"fails, and a child does":   {script: "spawn; exit 3", want: "exit status 3", delay: 100 * time.Millisecond, keep: true},
		"Cancel closes the input":   {script: "pid; cat", want: "context canceled", cancel: func(in io.Closer) func() error { return in.Close }},
		"then the command fails":    {script: "pid; cat; exit 3", want: "exit status 3", cancel: func(in io.Closer) func() error { return in.Close }},
		"Cancel fails":              {script: "pid; cat", want: "exec: canceling Cmd: failed", cancel: func(in io.Closer) func() error { return func() error { in.Close(); return failed } }},
		"Cancel says it is done":    {script: "pid; cat", want: "<nil>", cancel: func(in io.Closer) func() error { return func() error { in.Close(); return os.ErrProcessDone } }},
		"Cancel has no effect":      {script: "spawn; hang", want: "killed", delay: time.Millisecond, cancel: func(io.Closer) func() error { return func() error { return nil } }},
		"no Cancel, only WaitDelay": {script: "spawn; hang", want: "killed", delay: time.Millisecond, cancel: func(io.Closer) func() error { return nil }},
	} {
		t.Run(name, func(t *testing.T) {
			try := func(run func(*exec.Cmd) error) (pid, outcome string) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				cmd := scriptContext(ctx, c.script)
				input, err := cmd.StdinPipe()
				if err != nil {
					t.Fatal(err)
				}
				cmd.WaitDelay, cmd.Stdout = c.delay, writerFunc(func(b []byte) {
					if pid = strings.TrimSpace(string(b)); !c.keep {
						cancel()
					}
				})
				if c.cancel != nil {
					cmd.Cancel = c.cancel(input)
				}
				outcome = describe(run(cmd))
				return pid, outcome
			}
			// On Windows, os/exec can hang as it closes a pipe that it is beginning to read.
			if runtime.GOOS != "windows" {
				pid, got := try((*exec.Cmd).Run)
				if strings.HasPrefix(c.script, "spawn") {
					kill(t, pid)
				}
				if got != c.want {
					t.Errorf("os/exec gives %s, not %s", got, c.want)
				}
			}
			pid, got := try(func(cmd *exec.Cmd) error { return result(t, cmd) })
			if got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
			wantGone(t, pid)
		})
	}
}

func TestTheEndOfItsContextStopsWhatTheCommandLeaves(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var pid string
	cmd := scriptContext(ctx, "spawn; hang")
	cmd.Stdout = writerFunc(func(b []byte) { pid = strings.TrimSpace(string(b)); cancel() })
	if _, ok := errors.AsType[*exec.ExitError](result(t, cmd)); !ok || cmd.WaitDelay != 0 {
		t.Errorf("the state is %v, and WaitDelay %v", cmd.ProcessState, cmd.WaitDelay)
	}
	wantGone(t, pid)
}

func TestABlockedStdinHoldsUpNeitherAStopNorWaitDelay(t *testing.T) {
	blocked, w := io.Pipe()
	defer w.Close()
	cmd := script("pid; cat")
	cmd.Stdin, cmd.WaitDelay = blocked, time.Hour
	run(t, func(co *aio.Co) error {
		_, err := timeOutAt(co, firstLine(cmd), func() error { return aioexec.Run(co, cmd) })
		wantError(t, err, aio.ErrTimeout)
		return nil
	})

	cmd = script("exit 0")
	cmd.Stdin, cmd.WaitDelay = blocked, time.Millisecond
	wantError(t, result(t, cmd), exec.ErrWaitDelay)
}

func TestInputThatIsNotReadIsNoFailure(t *testing.T) {
	cmd := script("exit 0")
	cmd.Stdin = bytes.NewReader(make([]byte, 4<<20))
	wantError(t, result(t, cmd), nil)
}

type shortWriter struct{}

func (shortWriter) Write([]byte) (int, error) { return 0, nil }

func TestAStreamsFailureComesWithTheStatus(t *testing.T) {
	cmd := script("cat; out text; exit 3")
	cmd.Stdin, cmd.Stdout = iotest.ErrReader(io.ErrNoProgress), shortWriter{}
	err := result(t, cmd)
	wantError(t, err, io.ErrNoProgress)
	wantError(t, err, io.ErrShortWrite)
	wantStatus(t, err, 3)
}

func TestTheCallersAttributesAreLeftAsTheyWere(t *testing.T) {
	var shared syscall.SysProcAttr
	cmd := script("exit 0")
	cmd.SysProcAttr = &shared
	if err := result(t, cmd); err != nil || cmd.SysProcAttr != &shared || !reflect.ValueOf(shared).IsZero() {
		t.Errorf("got %v, and the attributes %+v", err, cmd.SysProcAttr)
	}
}

func TestACommandIsRefusedASecondRun(t *testing.T) {
	cmd := script("exit 0")
	wantError(t, result(t, cmd), nil)
	if err := result(t, cmd); err == nil || !strings.Contains(err.Error(), "already been started") {
		t.Errorf("got %v", err)
	}
}
