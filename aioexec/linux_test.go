//go:build linux

package aioexec_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioexec"
)

// alone reports whether this is the test's own process. If not, it runs the test in
// one, which prepare may set up.
func alone(t *testing.T, prepare func(*exec.Cmd)) bool {
	t.Helper()
	if os.Getenv("AIOEXEC_TEST") == t.Name() {
		return true
	}
	cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "AIOEXEC_TEST="+t.Name())
	prepare(cmd)
	out, err := cmd.CombinedOutput()
	switch {
	case cmd.Process == nil:
		t.Skip("the process cannot be set up here:", err)
	case err != nil:
		t.Fatalf("%v\n%s", err, out)
	case strings.Contains(string(out), "--- SKIP: "+t.Name()+" "):
		t.Skipf("%s", out)
	}
	return false
}

func TestTheEndOfAThreadKillsNoCommand(t *testing.T) {
	run(t, func(co *aio.Co) error {
		return aioexec.Stream(co, exec.Command("cat"), func(*aioexec.Process) error {
			// These take every idle thread, and end it.
			var locked, ended sync.WaitGroup
			locked.Add(100)
			for range 100 {
				ended.Go(func() { runtime.LockOSThread(); locked.Done(); locked.Wait() })
			}
			return co.Call(func(context.Context) error { ended.Wait(); return nil })
		})
	})
}

func TestAReusedIDIsNotSignalled(t *testing.T) {
	if !alone(t, func(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID} }) {
		return
	}
	blocked, w := io.Pipe()
	defer w.Close()
	first := exec.Command("true")
	first.Stdin = blocked
	other := exec.Command("cat")
	other.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := other.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	run(t, func(co *aio.Co) error {
		return aioexec.Stream(co, first, func(p *aioexec.Process) error {
			defer p.Stop()
			pid := first.Process.Pid
			if err := co.Call(func(context.Context) error { awaitReaping(pid); return nil }); err != nil {
				return err
			}
			//aiovet:ignore this file is a setting in memory
			if err := os.WriteFile("/proc/sys/kernel/ns_last_pid", fmt.Append(nil, pid-1), 0); err != nil {
				t.Log("the next id cannot be chosen:", err)
			}
			if err := other.Start(); err != nil {
				return err
			}
			t.Log("the id was reused:", other.Process.Pid == pid) // it cannot be while it is held
			return nil
		})
	})
	if err := errors.Join(input.Close(), other.Wait()); err != nil {
		t.Errorf("an unrelated process ended with %v", err)
	}
}

// awaitReaping returns when a child has been reaped, or has stayed a zombie for a while.
func awaitReaping(pid int) {
	for range 100 {
		if err := unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil); errors.Is(err, unix.ECHILD) {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

func TestACommandThatReadsTheTerminalWorksOrFails(t *testing.T) {
	if !alone(t, func(cmd *exec.Cmd) {
		cmd.Stdin, cmd.SysProcAttr = terminalWith(t, "yes\n"), &syscall.SysProcAttr{Setsid: true, Setctty: true}
	}) {
		return
	}
	for _, attr := range []*syscall.SysProcAttr{nil, {Setpgid: true}} {
		prompt := sh("read answer </dev/tty")
		prompt.SysProcAttr = attr
		if _, ok := errors.AsType[*exec.ExitError](result(t, prompt)); !ok {
			t.Errorf("the state is %v", prompt.ProcessState)
		}
	}
	inherits := sh(`read answer; test "$answer" = yes`)
	inherits.Stdin = os.Stdin
	wantError(t, result(t, inherits), nil)
}

// terminalWith returns a terminal on which text has been typed.
func terminalWith(t *testing.T, text string) *os.File {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { keyboard.Close() })
	number, err := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	if err := errors.Join(err, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0)); err != nil {
		t.Fatal(err)
	}
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { terminal.Close() })
	if _, err := keyboard.WriteString(text); err != nil {
		t.Fatal(err)
	}
	return terminal
}

func TestAStartThatRunsOutOfDescriptorsLeavesNone(t *testing.T) {
	if !alone(t, func(*exec.Cmd) {}) {
		return
	}
	debug.SetGCPercent(-1) // finalizers would hide a leak
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 64, Max: 64}); err != nil {
		t.Fatal(err)
	}
	var hogs []*os.File
	hog := func() (n int) {
		for f, err := os.Open(os.DevNull); err == nil; f, err = os.Open(os.DevNull) {
			hogs, n = append(hogs, f), n+1
		}
		return n
	}
	wantError(t, result(t, exec.Command("true")), nil) // the runtime opens its own
	hog()
	for room := range 14 {
		for _, f := range hogs[:room] {
			f.Close()
		}
		hogs = hogs[room:]
		cmd := exec.Command("true")
		cmd.Stderr = aioexec.Separate
		run(t, func(co *aio.Co) error {
			err := aioexec.Stream(co, cmd, func(*aioexec.Process) error { return nil })
			if room < 6 || err != nil && room < 13 {
				wantError(t, err, syscall.EMFILE)
				return nil
			}
			return err
		})
		if free := hog(); free != room {
			t.Fatalf("%d descriptors were free, and now %d are", room, free)
		}
	}
}

// Before Linux 6.9 a group has no handle, and its leader is held as a zombie.
func TestOnAKernelWithoutPidfds(t *testing.T) {
	if !alone(t, func(*exec.Cmd) {}) {
		return
	}
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the number of the system call
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_PIDFD_SEND_SIGNAL, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	runtime.LockOSThread() // the filter is this thread's, and its children's
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		t.Skip(err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		t.Skip("no system call can be hidden here:", errno)
	}
	if out, err := exec.Command(os.Args[0], "-test.run=Stop|Kill|Reused|WaitDelay|Status|Descriptor").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestADeathThatNoPipeShowsKeepsItsStatus(t *testing.T) {
	run(t, func(co *aio.Co) error {
		for range 30 {
			cmd := sh("exit 137")
			cmd.Stdout = os.Stderr
			wantStatus(t, aioexec.Stream(co, cmd, func(*aioexec.Process) error {
				for running(fmt.Sprint(cmd.Process.Pid)) {
					co.Yield()
				}
				return io.ErrNoProgress
			}), 137)
		}
		return nil
	})
}

func TestTheDocumentedDaemonSurvives(t *testing.T) {
	if err := exec.Command("setsid", "--wait", "true").Run(); err != nil {
		t.Skip(err)
	}
	for range 20 {
		ours, theirs, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		wait, proceed, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command("setsid", "--wait", "sh", "-c", `"$@" </dev/null >/dev/null 2>&1 &`, "sh",
			"sh", "-c", "read x <&3; echo alive >&4")
		cmd.ExtraFiles = []*os.File{wait, theirs}
		wantError(t, errors.Join(result(t, cmd), wait.Close(), theirs.Close(), proceed.Close()), nil)
		said, err := io.ReadAll(ours)
		if ours.Close(); string(said) != "alive\n" {
			t.Fatalf("got %q, %v", said, err)
		}
	}
	wantStatus(t, result(t, exec.Command("setsid", "--wait", "false")), 1)
}

func TestBlockedWritersShareOneWaitAtAHardBound(t *testing.T) {
	const commands = 50
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var blocked sync.WaitGroup
	blocked.Add(commands)
	go func() { blocked.Wait(); cancel() }()
	release := make(chan struct{})
	defer close(release)

	var unwound []time.Time
	_ = aio.Run(ctx, func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error {
			for range commands {
				cmd := sh("echo a; exec sleep 60")
				cmd.Stdout = writerFunc(func([]byte) { blocked.Done(); <-release })
				g.Go(func(co *aio.Co) error {
					defer func() { unwound = append(unwound, time.Now()) }()
					return aioexec.Run(co, cmd)
				})
			}
			return nil
		})
	}, aio.WithGrace(10*time.Millisecond), silent)

	// Load can delay some of them. A wait for each writer would delay all.
	delayed := 0
	for i := 1; i < len(unwound); i++ {
		if unwound[i].Sub(unwound[i-1]) >= 50*time.Millisecond {
			delayed++
		}
	}
	if len(unwound) != commands || delayed > commands/2 {
		t.Errorf("%d tasks unwound, and %d of them after a wait of their own", len(unwound), delayed)
	}
}
