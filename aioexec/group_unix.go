//go:build unix

package aioexec

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// A group is a command's process group. Its id is free for reuse once the leader has
// been reaped and the last member has gone. So it is signalled through a handle, or
// with the leader held as a zombie; where the system offers neither, it is watched,
// and left alone once it has been seen empty.
type group struct {
	id     int
	handle handle
	empty  bool
}

// start starts cmd as the leader of a new group.
func (g *group) start(cmd *exec.Cmd) error {
	attr := cmd.SysProcAttr
	// A group in the background is suspended when it touches its terminal. In a session
	// of its own it has none: /dev/tty does not open, and an inherited descriptor works.
	attr.Setsid = attr.Setsid || !attr.Foreground && !attr.Noctty && mayHaveTerminal()
	attr.Setpgid, attr.Pgid = !attr.Setsid, 0
	dieWithParent(attr)
	if err := cmd.Start(); err != nil {
		return blameDir(cmd, err)
	}
	g.id = cmd.Process.Pid
	g.handle.open(cmd.Process)
	return nil
}

// blameDir names cmd.Dir in the error of a start, if that is the cause. Package os looks
// at the directory only for a command without a SysProcAttr.
func blameDir(cmd *exec.Cmd, err error) error {
	failed, ok := errors.AsType[*os.PathError](err)
	if ok && failed.Op == "fork/exec" && cmd.Dir != "" && cmd.SysProcAttr.Chroot == "" {
		// The dot takes what chdir does: a directory, and the right to search it.
		if _, dirErr := os.Stat(cmd.Dir + "/."); errors.Is(dirErr, failed.Err) {
			return &os.PathError{Op: "chdir", Path: cmd.Dir, Err: failed.Err}
		}
	}
	return err
}

func mayHaveTerminal() bool {
	fd, err := syscall.Open("/dev/tty", syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err == nil {
		_ = syscall.Close(fd)
	}
	return !errors.Is(err, syscall.ENXIO)
}

// holdAtExit waits for the leader's exit without reaping it, if that is needed and can
// be done, and reports whether it has.
func (g *group) holdAtExit() bool { return !g.handle.valid() && awaitZombie(g.id) }

// mustBeWatched is for a group whose leader has been reaped. It takes a look, and
// reports whether another is due.
func (g *group) mustBeWatched() bool {
	if g.handle.valid() {
		return false
	}
	g.signal(0)
	return !g.empty
}

// signal reports whether any process got sig.
func (g *group) signal(sig syscall.Signal) bool {
	var err error
	switch {
	case g.empty:
		return false
	case g.handle.valid():
		err = g.handle.signal(sig)
	default:
		err = syscall.Kill(-g.id, sig)
	}
	g.empty = errors.Is(err, syscall.ESRCH)
	return err == nil
}

// alive reports whether a member still runs after the leader's exit. A signal reaches
// zombies too: a held leader, and orphans, which in a container may never be reaped.
func (g *group) alive(held bool) bool {
	if !g.signal(0) {
		return false
	}
	running, known := anyRunning(g.id)
	return running || !known && !held
}

func (g *group) terminate() {
	g.signal(syscall.SIGTERM)
	g.signal(syscall.SIGCONT) // a suspended process cannot act on SIGTERM
}

func (g *group) kill()    { g.signal(syscall.SIGKILL) }
func (g *group) release() { g.handle.close() }

// diedOfStop also knows the status by which shells and others pass a signal on.
func diedOfStop(state *os.ProcessState) bool {
	sig := syscall.Signal(state.ExitCode() - 128)
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		sig = status.Signal()
	}
	return sig == syscall.SIGTERM || sig == syscall.SIGKILL
}
