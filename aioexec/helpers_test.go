package aioexec_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioexec"
)

// TestMain lets the test binary stand in for a shell, which not every system has.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "script" {
		for step := range strings.SplitSeq(os.Args[2], "; ") {
			act(step)
		}
		return
	}
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	m.Run()
}

func act(step string) {
	switch verb, rest, _ := strings.Cut(step, " "); verb {
	case "out":
		fmt.Println(rest)
	case "err":
		fmt.Fprintln(os.Stderr, rest)
	case "pid":
		fmt.Println(os.Getpid())
	case "flood":
		fmt.Fprint(os.Stderr, strings.Repeat("x\n", 200_000))
	case "line":
		_, _ = bufio.NewReader(os.Stdin).ReadString('\n')
	case "cat":
		_, _ = io.Copy(os.Stdout, os.Stdin)
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
	case "hang":
		time.Sleep(time.Hour)
	case "exit":
		code, _ := strconv.Atoi(rest)
		os.Exit(code)
	case "spawn": // a process that holds the output, and whose id is printed
		cmd := script("hang")
		cmd.Stdout = os.Stdout
		if err := cmd.Start(); err != nil {
			panic(err)
		}
		fmt.Println(cmd.Process.Pid)
	case "supervise":
		cmd := script("stubborn; pid; hang")
		cmd.Stdout = os.Stdout
		panic(aio.Run(context.Background(), func(co *aio.Co) error { return aioexec.Run(co, cmd) }))
	default:
		panic("no such step: " + step)
	}
}

func script(steps string) *exec.Cmd { return exec.Command(os.Args[0], "script", steps) }

func scriptContext(ctx context.Context, steps string) *exec.Cmd {
	return exec.CommandContext(ctx, os.Args[0], "script", steps)
}

// run fails the test if main fails or hangs, or if anything is logged.
func run(t *testing.T, main func(*aio.Co) error) {
	t.Helper()
	logger := slog.New(slog.NewTextHandler(writerFunc(func(b []byte) {
		if !strings.Contains(string(b), "report=stall") { // a loaded machine causes those
			t.Errorf("logged: %s", b)
		}
	}), nil))
	err := aio.Run(t.Context(), func(co *aio.Co) error {
		return co.Timeout(time.Minute, func() error { return main(co) })
	}, aio.WithLogger(logger))
	if err != nil {
		t.Fatal(err)
	}
}

// result returns the error of aioexec.Run.
func result(t *testing.T, cmd *exec.Cmd) (err error) {
	t.Helper()
	run(t, func(co *aio.Co) error { err = aioexec.Run(co, cmd); return nil })
	return err
}

type writerFunc func([]byte)

func (f writerFunc) Write(b []byte) (int, error) { f(b); return len(b), nil }

// firstLine gives cmd a Stdout, and returns a channel that gets the first line of it.
func firstLine(cmd *exec.Cmd) <-chan string {
	line := make(chan string, 1)
	cmd.Stdout = writerFunc(func(b []byte) {
		select {
		case line <- strings.TrimSpace(string(b)):
		default:
		}
	})
	return line
}

// timeOutAt runs body, and times it out once ready has given a value, which it returns.
func timeOutAt(co *aio.Co, ready <-chan string, body func() error) (value string, err error) {
	err = co.TimeoutAt(time.Time{}, func(d *aio.Deadline) error {
		co.Go(func(co *aio.Co) error {
			value, _ = aio.Recv(co, ready)
			d.Move(time.Now())
			return nil
		})
		return body()
	})
	return value, err
}

func readLines(co *aio.Co, from *aioexec.Output) (lines []string, err error) {
	for {
		line, err := from.ReadLine(co)
		if errors.Is(err, io.EOF) {
			return lines, nil
		} else if err != nil {
			return lines, err
		}
		lines = append(lines, line)
	}
}

func awaitExit(co *aio.Co, cmd *exec.Cmd) {
	for running(strconv.Itoa(cmd.Process.Pid)) {
		co.Sleep(time.Millisecond)
	}
}

func wantStatus(t *testing.T, err error, code int) {
	t.Helper()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != code {
		t.Errorf("got %v, want status %d", err, code)
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func wantGone(t *testing.T, pid string) {
	t.Helper()
	if _, err := strconv.Atoi(pid); err != nil || running(pid) {
		t.Errorf("process %q is still running", pid)
	}
}

// describe gives err's text, but only one for the ways in which a killed process ends.
func describe(err error) string {
	return strings.NewReplacer("signal: killed", "killed", "exit status 1", "killed", "exit status 0xc000013a", "killed").Replace(fmt.Sprint(err))
}

func kill(t *testing.T, pid string) {
	t.Helper()
	id, err := strconv.Atoi(pid)
	if err != nil {
		t.Fatal(err)
	}
	p, err := os.FindProcess(id)
	if err == nil {
		err = errors.Join(p.Kill(), p.Release())
	}
	if err != nil {
		t.Error(err)
	}
}
