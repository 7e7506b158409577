//go:build unix

package aioexec_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioexec"
)

func sh(script string) *exec.Cmd { return exec.Command("sh", "-c", script) }

// running reports whether a process exists and is no zombie.
func running(pid string) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output() //aiovet:ignore no other task may run before the check
	return len(state) > 0 && !bytes.Contains(state, []byte("Z"))
}

// timeOutWhenReady runs cmd, times it out once it has written a line to descriptor
// 3, and returns that line.
func timeOutWhenReady(t *testing.T, cmd *exec.Cmd) (line string) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	cmd.ExtraFiles = []*os.File{w}
	ready := make(chan string, 1)
	go func() {
		b := make([]byte, 100)
		n, _ := r.Read(b)
		ready <- strings.TrimSpace(string(b[:n]))
	}()
	run(t, func(co *aio.Co) error {
		line, err = timeOutAt(co, ready, func() error { return aioexec.Run(co, cmd) })
		wantError(t, err, aio.ErrTimeout)
		return nil
	})
	if cmd.ProcessState == nil {
		t.Fatal("the command was not reaped")
	}
	return line
}

func TestRunReturnsTheStatusAndBothOutputs(t *testing.T) {
	var stdout, stderr bytes.Buffer
	cmd := sh("cat; echo oops >&2; exit 3")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("in"), &stdout, &stderr
	run(t, func(co *aio.Co) error {
		wantStatus(t, aioexec.Run(co, cmd), 3)
		return nil
	})
	if stdout.String() != "in" || stderr.String() != "oops\n" {
		t.Errorf("got %q and %q", &stdout, &stderr)
	}
}

func TestOneWriterKeepsTheOrderAndOutlastsTheShell(t *testing.T) {
	var out bytes.Buffer
	cmd := sh("echo a; echo b >&2; echo c; (sleep 0.2; echo d) &")
	cmd.Stdout, cmd.Stderr = &out, &out
	run(t, func(co *aio.Co) error { return aioexec.Run(co, cmd) })
	if out.String() != "a\nb\nc\nd\n" {
		t.Errorf("got %q", &out)
	}
}

func TestTimeoutStopsTheGroupAndKeepsTheOutput(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script, want string
		waitDelay    time.Duration
	}{
		"child holds the pipe":     {"echo so far; sleep 60 & echo $! >&3; wait", "so far\n", 0},
		"shell has already exited": {"echo so far; sleep 60 & echo $! >&3", "so far\n", 0},
		"exits with 0 on SIGTERM":  {"trap 'echo bye; exit 0' TERM; echo $$ >&3; while :; do :; done", "bye\n", time.Minute},
		"is suspended":             {"trap 'echo bye; exit' TERM; (kill -STOP $$; echo $$ >&3) & while :; do :; done", "bye\n", time.Minute},
		"ignores SIGTERM":          {"trap '' TERM; sleep 60 & echo $! >&3; wait", "", 50 * time.Millisecond},
		"only a child ignores it":  {"(trap '' TERM; exec sh -c 'echo $$ >&3; exec sleep 60') & wait", "", 50 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var out bytes.Buffer
			cmd := sh(c.script)
			cmd.Stdout, cmd.WaitDelay = &out, c.waitDelay
			if pid := timeOutWhenReady(t, cmd); running(pid) {
				t.Errorf("process %s is still running", pid)
			}
			if out.String() != c.want {
				t.Errorf("got %q, want %q", &out, c.want)
			}
		})
	}
}

func TestAProcessThatLeftTheGroupCannotHoldUpACancellation(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip(err)
	}
	var out bytes.Buffer
	cmd := sh("echo so far; setsid sh -c 'echo $$ >&3; exec sleep 100' & wait")
	cmd.Stdout = &out
	pid, err := strconv.Atoi(timeOutWhenReady(t, cmd))
	if err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil || out.String() != "so far\n" {
		t.Errorf("got %q; killing the escaped process: %v", &out, err)
	}
}

func TestWhatACommandLeavesBehindIsStopped(t *testing.T) {
	t.Parallel()
	var out bytes.Buffer
	cmd := sh("sleep 60 >/dev/null & echo $!")
	cmd.Stdout = &out
	run(t, func(co *aio.Co) error { return aioexec.Run(co, cmd) })
	if running(strings.TrimSpace(out.String())) {
		t.Error("sleep is still running")
	}
}

func TestACancelledTaskStartsNothing(t *testing.T) {
	cmd := sh("true")
	run(t, func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error {
			g.Cancel()
			return aioexec.Run(co, cmd)
		})
	})
	if cmd.Process != nil {
		t.Error("the command was started")
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestAWritersFailureIsTheError(t *testing.T) {
	cmd := exec.Command("yes")
	cmd.Stdout = fullDisk{}
	run(t, func(co *aio.Co) error {
		if err := aioexec.Run(co, cmd); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("got %v", err)
		}
		return nil
	})
}

func TestNoDescriptorLeaks(t *testing.T) {
	round := func() int {
		run(t, func(co *aio.Co) error {
			for i := range 40 {
				cmd := exec.Command([]string{"cat", "/no/such/program"}[i%2])
				cmd.Stderr = new(bytes.Buffer)
				_ = co.Timeout(time.Duration(i/2)*100*time.Microsecond, func() error {
					return aioexec.Stream(co, cmd, func(p *aioexec.Process) error {
						_, err := p.ReadLine(co)
						return err
					})
				})
				if cmd.Process != nil && cmd.ProcessState == nil {
					t.Errorf("command %d was not reaped", i)
				}
			}
			return nil
		})
		open, err := os.ReadDir("/dev/fd")
		if err != nil {
			t.Skip(err)
		}
		return len(open)
	}
	if before, after := round(), round(); after > before {
		t.Errorf("%d descriptors, then %d", before, after)
	}
}

func TestACancellationKeepsAStatusThatTellsOfMoreThanTheStop(t *testing.T) {
	t.Parallel()
	for trap, kept := range map[string]bool{"-": false, "exit 0": false, "exit 143": false, "exit 7": true} {
		cmd := sh("trap '" + trap + "' TERM; echo ready; while :; do :; done")
		cmd.WaitDelay = time.Minute
		run(t, func(co *aio.Co) error {
			_, err := timeOutAt(co, firstLine(cmd), func() error { return aioexec.Run(co, cmd) })
			wantError(t, err, aio.ErrTimeout)
			if kept {
				wantStatus(t, err, 7)
			} else if err != aio.ErrTimeout { //nolint:errorlint // nothing may be attached
				t.Errorf("%s: got %q", trap, err)
			}
			return nil
		})
	}
}

func TestACancelThatSignalsLetsTheCommandFinish(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var out []byte
	cmd := exec.CommandContext(ctx, "sh", "-c", "trap 'echo bye; exit 0' INT; echo ready; while :; do :; done")
	cmd.Stdout = writerFunc(func(b []byte) { out = append(out, b...); cancel() })
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	if err := result(t, cmd); !errors.Is(err, context.Canceled) || string(out) != "ready\nbye\n" {
		t.Errorf("got %v and %q", err, out)
	}
}

func TestWaitDelayTellsOfAPipeThatIsHeldOutsideTheGroup(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip(err)
	}
	var out bytes.Buffer
	cmd := sh("exec 4>&1; echo $(setsid -f sh -c 'echo $$; exec sleep 100 >&4')")
	cmd.Stdout, cmd.WaitDelay = &out, time.Millisecond
	wantError(t, result(t, cmd), exec.ErrWaitDelay)
	pid, err := strconv.Atoi(strings.TrimSpace(out.String()))
	if err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Errorf("the daemon did not survive: %v", err)
	}
}
