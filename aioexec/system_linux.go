package aioexec

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

func dieWithParent(attr *syscall.SysProcAttr) {
	attr.Pdeathsig = cmp.Or(attr.Pdeathsig, syscall.SIGKILL)
}

// A handle is a pidfd of a group's leader. It names that group, and no later one with
// the same id, even after the leader has been reaped. It needs Linux 6.9.
type handle struct {
	fd int
	ok bool
}

func (h *handle) open(leader *os.Process) {
	_ = leader.WithHandle(func(pidfd uintptr) {
		if unix.PidfdSendSignal(int(pidfd), 0, nil, unix.PIDFD_SIGNAL_PROCESS_GROUP) == nil {
			fd, err := unix.FcntlInt(pidfd, unix.F_DUPFD_CLOEXEC, 0)
			h.fd, h.ok = fd, err == nil
		}
	})
}

func (h *handle) valid() bool { return h.ok }

func (h *handle) signal(sig syscall.Signal) error {
	return unix.PidfdSendSignal(h.fd, sig, nil, unix.PIDFD_SIGNAL_PROCESS_GROUP)
}

func (h *handle) close() {
	if h.ok {
		_ = unix.Close(h.fd)
	}
}

func awaitZombie(pid int) bool {
	for {
		var info unix.Siginfo
		if err := unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WNOWAIT, nil); !errors.Is(err, unix.EINTR) {
			return err == nil
		}
	}
}

// exiting reports whether p is known to have begun its exit, or to have finished it.
func exiting(p *os.Process) bool {
	const flagsField, flagExiting = 6, 0x4 // after the name in proc_pid_stat(5); PF_EXITING
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(p.Pid) + "/stat")
	if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > flagsField {
		if flags, _ := strconv.ParseUint(string(fields[flagsField]), 10, 64); flags&flagExiting != 0 {
			return true
		}
	}
	return errors.Is(p.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// anyRunning reports whether a group has a member that is no zombie, if that can be known.
func anyRunning(group int) (running, known bool) {
	members := processes.in(group)
	for _, pid := range members {
		// A process whose first thread alone has exited is shown as a zombie too.
		status, err := os.ReadFile("/proc/" + pid + "/status")
		if err != nil || !bytes.Contains(status, []byte("\nState:\tZ")) || !bytes.Contains(status, []byte("\nThreads:\t1\n")) {
			return true, true
		}
	}
	return false, len(members) > 0
}

// A census sorts the system's processes into groups. Those who ask at the same time
// share one, or to stop n commands would take n readings of n processes.
type census struct {
	mu     sync.Mutex
	begun  atomic.Uint64
	groups map[int][]string
}

var processes census

// in returns the members of group, as of a moment after the call began.
func (c *census) in(group int) []string {
	stale := c.begun.Load()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.begun.CompareAndSwap(stale, stale+1) {
		c.groups = readGroups()
	}
	return c.groups[group]
}

func readGroups() map[int][]string {
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return nil // it is not mounted, or has the ids of another namespace
	}
	proc, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(0)
	groups := make(map[int][]string)
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			if group, err := syscall.Getpgid(pid); err == nil {
				groups[group] = append(groups[group], name)
			}
		}
	}
	return groups
}
