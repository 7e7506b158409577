//go:build unix

package aioexec

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
)

// isolate makes cmd the leader of a new process group, as a new session also does.
func isolate(cmd *exec.Cmd) {
	var attr syscall.SysProcAttr
	if cmd.SysProcAttr != nil {
		attr = *cmd.SysProcAttr // which other commands may share
	}
	attr.Setpgid, attr.Pgid = !attr.Setsid, 0
	cmd.SysProcAttr = &attr
}

// A group is a command's process group. Once seen empty it is never signalled
// again, since its id may by then be another's.
type group struct {
	leader *os.Process
	empty  bool
}

func (g *group) signal(sig syscall.Signal) {
	g.empty = g.empty || syscall.Kill(-g.leader.Pid, sig) != nil
}

func (g *group) probe() { g.signal(0) }

func (g *group) alive() bool {
	g.probe()
	return !g.empty && !g.onlyZombies()
}

// onlyZombies reports whether every member is dead. Linux counts an orphan until
// init has reaped it, which in a container may be late or never.
func (g *group) onlyZombies() bool {
	if runtime.GOOS != "linux" {
		return false
	}
	entries, _ := os.ReadDir("/proc")
	found := false
	for _, e := range entries {
		pid, err := strconv.Atoi(e.Name())
		if err != nil {
			continue
		}
		if pgid, err := syscall.Getpgid(pid); err != nil || pgid != g.leader.Pid {
			continue
		}
		// A process whose first thread alone has exited is shown as a zombie too.
		status, _ := os.ReadFile("/proc/" + e.Name() + "/status")
		if !bytes.Contains(status, []byte("\nState:\tZ")) || !bytes.Contains(status, []byte("\nThreads:\t1\n")) {
			return false
		}
		found = true
	}
	return found
}

func (g *group) terminate() {
	g.signal(syscall.SIGTERM)
	g.signal(syscall.SIGCONT) // a stopped process cannot act on SIGTERM
}

func (g *group) kill() { g.signal(syscall.SIGKILL) }
