package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// onTerminal starts c on a new terminal, and returns its keyboard. What it shows is
// in c.stderr.
func (c *process) onTerminal() io.Writer {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		c.Skip(err)
	}
	c.Cleanup(func() { keyboard.Close() })
	c.must(unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	c.must(err)
	tty, err := os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|syscall.O_NOCTTY, 0)
	c.must(err)
	defer tty.Close()

	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = tty, tty, tty
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	c.cmd.Env = append(c.cmd.Env, "TERM=xterm")
	c.start()
	go func() { _, _ = io.Copy(&c.stderr, keyboard) }()
	return keyboard
}

func TestOnATerminal(t *testing.T) {
	p := newProject(t)
	p.write("jobs", `printf '\033]0;title\007'`, "read answer </dev/tty", waitsForGo, "echo later")
	c := p.aiojobs("run jobs -j 1 --grace 1h")
	keyboard := c.onTerminal()
	c.awaitSaying("1 done, 1 failed, 1 running, 2 left")

	// Ctrl-C reaches aiojobs alone, so the running job can finish.
	_, err := keyboard.Write([]byte{3})
	p.must(err)
	c.awaitSaying("stopping")
	p.write("go")
	c.exits(130).awaitSaying("aiojobs: 2 done, 1 failed, 1 left")
	if shown := c.stderr.String(); !strings.Contains(shown, `\x1b]0;title\a`) || strings.Contains(shown, "\x1b]") {
		t.Errorf("the terminal got %q", shown)
	}
}
