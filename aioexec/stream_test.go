//go:build unix

package aioexec_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioexec"
	"github.com/aio-go/aio/aioio"
)

func TestTheOutputOfAFailedCommandCanBeRead(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var lines []string
		err := aioexec.Stream(co, sh(`printf 'a\r\n\nlast'; exit 2`), func(p *aioexec.Process) (err error) {
			lines, err = readLines(co, &p.Output)
			return err
		})
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 2 || !slices.Equal(lines, []string{"a", "", "last"}) {
			t.Errorf("got %q, %v", lines, err)
		}
		return nil
	})
}

func TestBodyDoesNotRunIfTheCommandCannotStart(t *testing.T) {
	run(t, func(co *aio.Co) error {
		err := aioexec.Stream(co, exec.Command("no-such-program"), func(*aioexec.Process) error {
			t.Error("body ran")
			return nil
		})
		if !errors.Is(err, exec.ErrNotFound) {
			t.Errorf("got %v", err)
		}
		return nil
	})
}

func TestATimedOutReadLineKeepsTheStartOfTheLine(t *testing.T) {
	run(t, func(co *aio.Co) error {
		return aioexec.Stream(co, sh("printf 'ready\nhalf'; read x; echo $x"), func(p *aioexec.Process) error {
			if _, err := p.ReadLine(co); err != nil {
				return err
			}
			err := co.Timeout(20*time.Millisecond, func() error { _, err := p.ReadLine(co); return err })
			if !errors.Is(err, aio.ErrTimeout) {
				t.Errorf("got %v", err)
			}
			if err := p.Write(co, []byte("way\n")); err != nil {
				return err
			}
			line, err := p.ReadLine(co)
			if line != "halfway" {
				t.Errorf("got %q", line)
			}
			return err
		})
	})
}

func TestATimedOutWriteIsWholeOrAbsent(t *testing.T) {
	big := strings.Repeat("x", 900_000) // more than cat and its pipes hold
	run(t, func(co *aio.Co) error {
		return aioexec.Stream(co, exec.Command("cat"), func(p *aioexec.Process) error {
			p.SetLineLimit(1 << 20)
			for _, text := range []string{big, "never"} {
				b := []byte(text + "\n")
				if err := co.Timeout(10*time.Millisecond, func() error { return p.Write(co, b) }); !errors.Is(err, aio.ErrTimeout) {
					t.Errorf("got %v", err)
				}
				clear(b)
			}
			p.CloseInput()
			lines, err := readLines(co, &p.Output)
			if !slices.Equal(lines, []string{big}) {
				t.Errorf("got %d lines, or a torn one", len(lines))
			}
			if p.Write(co, []byte("late")) == nil {
				t.Error("wrote after CloseInput")
			}
			return err
		})
	})
}

func TestALongLineIsRefusedAndKept(t *testing.T) {
	run(t, func(co *aio.Co) error {
		return aioexec.Stream(co, sh("head -c 3000000 /dev/zero"), func(p *aioexec.Process) error {
			if _, err := p.ReadLine(co); !errors.Is(err, aioexec.ErrLineTooLong) || !errors.Is(err, aioio.ErrTooLong) ||
				!strings.Contains(err.Error(), "within 65536 bytes; SetLineLimit") {
				t.Errorf("got %v", err)
			}
			total, b := 0, make([]byte, 5000)
			for n, err := 0, error(nil); err == nil; total += n {
				n, err = p.Read(co, b)
			}
			if total != 3000000 {
				t.Errorf("read %d bytes", total)
			}
			return nil
		})
	})
}

func TestUnreadOutputDoesNotHoldUpTheCommand(t *testing.T) {
	run(t, func(co *aio.Co) error {
		return aioexec.Stream(co, sh("head -c 3000000 /dev/zero; cat"), func(*aioexec.Process) error { return nil })
	})
}

func TestEveryEndingOfBodyReapsAFlood(t *testing.T) {
	boom := errors.New("boom")
	for name, c := range map[string]struct {
		body func(*aio.Co, *aioexec.Process) error
		want error
	}{
		"error": {func(*aio.Co, *aioexec.Process) error { return boom }, boom},
		"panic": {func(*aio.Co, *aioexec.Process) error { panic(boom) }, boom},
		"stop":  {func(_ *aio.Co, p *aioexec.Process) error { p.Stop(); return nil }, nil},
		"timeout": {func(co *aio.Co, p *aioexec.Process) error {
			return co.Timeout(20*time.Millisecond, func() error { _, err := readLines(co, &p.Output); return err })
		}, aio.ErrTimeout},
	} {
		run(t, func(co *aio.Co) error {
			cmd := exec.Command("yes")
			err := co.Recover(func() error {
				return aioexec.Stream(co, cmd, func(p *aioexec.Process) error { return c.body(co, p) })
			})
			if !errors.Is(err, c.want) || cmd.ProcessState == nil {
				t.Errorf("%s: got %v, state %v", name, err, cmd.ProcessState)
			}
			return nil
		})
	}
}

func TestASlowReaderGetsTheLastWordsAfterStop(t *testing.T) {
	t.Parallel()
	cmd := sh("trap 'echo a; sleep 0.05; echo b; exit' TERM; echo ready; while :; do :; done")
	cmd.WaitDelay = time.Minute
	run(t, func(co *aio.Co) error {
		return aioexec.Stream(co, cmd, func(p *aioexec.Process) error {
			if _, err := p.ReadLine(co); err != nil {
				return err
			}
			p.Stop()
			co.Sleep(time.Second)
			lines, err := readLines(co, &p.Output)
			if !slices.Equal(lines, []string{"a", "b"}) {
				t.Errorf("got %q", lines)
			}
			return err
		})
	})
}

func TestStreamLeavesTheCallersOwnPipesAlone(t *testing.T) {
	var out bytes.Buffer
	cmd := exec.Command("cat")
	cmd.Stdin, cmd.Stdout = strings.NewReader("mine"), &out
	run(t, func(co *aio.Co) error {
		return aioexec.Stream(co, cmd, func(p *aioexec.Process) error {
			if _, err := p.ReadLine(co); err == nil || p.Write(co, nil) == nil {
				t.Error("the Process was connected too")
			}
			return nil
		})
	})
	if out.String() != "mine" {
		t.Errorf("got %q", &out)
	}
}

func TestADeathBeforeTheStopKeepsItsStatus(t *testing.T) {
	for name, notice := range map[string]func(*aio.Co, *aioexec.Process) error{
		"read": func(co *aio.Co, p *aioexec.Process) error { _, err := p.ReadLine(co); return err },
		"write": func(co *aio.Co, p *aioexec.Process) (err error) {
			for err == nil {
				err = p.Write(co, make([]byte, 1<<16))
			}
			return err
		},
	} {
		run(t, func(co *aio.Co) error {
			for _, death := range slices.Repeat([]string{"kill -9 $$", "kill -TERM $$", "exit 137", "exit 143"}, 10) {
				cmd := sh(death)
				if name == "write" {
					cmd.Stdout = os.Stderr // so that only the input tells of it
				}
				err := aioexec.Stream(co, cmd, func(p *aioexec.Process) error { return notice(co, p) })
				if _, ok := errors.AsType[*exec.ExitError](err); !ok {
					t.Errorf("%s, %s: got %v", name, death, err)
				}
			}
			return nil
		})
	}
}

func TestABadDirIsNamed(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct{ program, dir, want string }{
		{"/bin/sh", dir + "/missing", "chdir " + dir + "/missing: no such file or directory"},
		{"/bin/sh", os.DevNull, "chdir /dev/null: not a directory"},
		{"/missing", dir, "fork/exec /missing: no such file or directory"},
	} {
		cmd := exec.Command(c.program)
		cmd.Dir = c.dir
		if got := describe(result(t, cmd)); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
