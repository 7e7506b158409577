package poll

import (
	"errors"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// busyStreak is how often in a row a loop finds events without sleeping before it shuts its gate.
const busyStreak = 4

// A gate is how a loop sleeps on its epoll instance through Go's netpoller, and so holds no
// thread. It is an epoll instance around that one, and can be shut. Otherwise each packet for
// a busy loop would wake the idle thread that waits in the netpoller, for nothing.
type gate struct {
	fd, inner int
	file      *os.File
	raw       syscall.RawConn
	busy      int // it is shut from busyStreak on
}

func newGate(inner int) (*gate, error) {
	fd, err := newEpoll()
	if err != nil {
		return nil, err
	}
	// NewFile gives a descriptor to the netpoller only if it is non-blocking. If
	// that fails it says nothing, but then no deadline can be set.
	err = os.NewSyscallError("fcntl", unix.SetNonblock(fd, true))
	g := &gate{fd: fd, inner: inner, file: os.NewFile(uintptr(fd), "epoll")}
	if err == nil {
		err = g.file.SetReadDeadline(time.Time{})
	}
	if err == nil {
		err = g.control(unix.EPOLL_CTL_ADD, unix.EPOLLIN)
	}
	if err == nil {
		g.raw, err = g.file.SyscallConn()
	}
	if err != nil {
		g.file.Close()
		return nil, err
	}
	return g, nil
}

func (g *gate) control(op int, events uint32) error {
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(g.fd, op, g.inner, &unix.EpollEvent{Events: events}))
}

// passedBy is told each time that the loop has found events without sleeping.
func (g *gate) passedBy() {
	if g.busy < busyStreak {
		if g.busy++; g.busy == busyStreak {
			must(g.control(unix.EPOLL_CTL_MOD, 0))
		}
	}
}

// sleep returns once collect has found events, or on wake.
func (g *gate) sleep(collect func(uintptr) bool) {
	if g.busy == busyStreak {
		must(g.control(unix.EPOLL_CTL_MOD, unix.EPOLLIN)) // first: opening need not tell of earlier events
	}
	g.busy = 0
	err := g.raw.Read(collect)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		// This may erase a second wake, which has had its wish.
		err = g.file.SetReadDeadline(time.Time{})
	}
	must(err)
}

func (g *gate) wake() {
	_ = g.file.SetReadDeadline(time.Unix(1, 0)) // fails only once it is closed
}

func must(err error) {
	if err != nil {
		panic("aio: the loop's epoll descriptor is broken: " + err.Error())
	}
}
