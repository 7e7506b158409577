package poll

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// maxTransfer bounds the time that one system call takes from the loop.
const maxTransfer = 1 << 20

// fresh is for how long a drained socket is taken to be so still. The event that
// says otherwise is seen only when the loop polls, which it may not have done.
const fresh = 50 * time.Microsecond

// A Watcher is told when an operation that gave ErrAgain is worth another try.
type Watcher interface {
	Readable()
	Writable()
}

// A Socket is a non-blocking socket that a Poller watches.
type Socket struct {
	FD      int
	poller  *Poller
	watcher Watcher

	// drained is when there was nothing left to read, or zero if an event has come since.
	drained time.Duration

	// shortDrains says that a read which leaves room in its buffer has drained the
	// socket, which saves the read that would say so. That holds for TCP until an
	// end, an error or urgent data is queued: a read stops short of each, and no
	// further event comes. A Unix socket also stops at passed descriptors.
	shortDrains bool

	severed error // what a write was told, and reads would not be
}

func (s *Socket) notice(events uint32) {
	const (
		broken   = unix.EPOLLHUP | unix.EPOLLERR
		boundary = broken | unix.EPOLLRDHUP | unix.EPOLLPRI
	)
	if events&boundary != 0 {
		s.shortDrains = false
	}
	if events&(unix.EPOLLIN|boundary) != 0 {
		s.drained = 0
		s.watcher.Readable()
	}
	if events&(unix.EPOLLOUT|broken) != 0 {
		s.watcher.Writable()
	}
}

// Read reads from a stream into p, which must not be empty.
func (s *Socket) Read(p []byte) (int, error) {
	if s.drained != 0 && s.poller.now()-s.drained < fresh {
		return 0, ErrAgain
	}
	p = p[:min(len(p), maxTransfer)]
	n, err := transfer(unix.SYS_RECVFROM, s.FD, p, unix.MSG_DONTWAIT)
	switch {
	case err == unix.EAGAIN:
		s.drained = s.poller.now()
		return 0, ErrAgain
	case err != 0:
		return 0, os.NewSyscallError("read", err)
	case n == 0 && s.severed != nil:
		return 0, os.NewSyscallError("read", s.severed)
	case n == 0:
		return 0, io.EOF
	}
	if s.drained = 0; s.shortDrains && int(n) < len(p) {
		s.drained = s.poller.now()
	}
	return int(n), nil
}

// Write writes as much of p to a stream as the kernel takes.
func (s *Socket) Write(p []byte) (int, error) {
	n, err := transfer(unix.SYS_SENDTO, s.FD, p[:min(len(p), maxTransfer)], unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL)
	if err != 0 {
		if err != unix.EAGAIN && s.severed == nil && Severed(err) {
			s.severed = err
		}
		return 0, Error("write", err)
	}
	return int(n), nil
}

// transfer does not tell Go's scheduler of the call, which can neither block nor be
// interrupted. Package syscall makes it with two frames fewer than package unix.
func transfer(trap uintptr, fd int, p []byte, flags uintptr) (n uintptr, err unix.Errno) {
	n, _, err = syscall.RawSyscall6(trap, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), flags, 0, 0)
	return
}

// Accept returns a new non-blocking socket, and its peer's address. Package unix
// would spend a further system call on the address.
func (s *Socket) Accept() (int, syscall.Sockaddr, error) {
	for {
		fd, peer, err := syscall.Accept4(s.FD, unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC)
		switch errno, _ := errors.AsType[unix.Errno](err); errno {
		case unix.EINTR, unix.ECONNABORTED, unix.EPROTO, unix.ENETDOWN, unix.ENOPROTOOPT,
			unix.EHOSTDOWN, unix.ENONET, unix.EHOSTUNREACH, unix.ENETUNREACH:
			// The trouble is one client's, not the listener's; see accept(2).
		default:
			return fd, peer, Error("accept4", err)
		}
	}
}

// Release stops watching the socket, and hands back its descriptor.
func (s *Socket) Release() int {
	s.poller.sockets[s.FD] = nil
	// Closing alone would leave it watched while a copy lives, as in a forked child.
	_ = unix.EpollCtl(s.poller.fd, unix.EPOLL_CTL_DEL, s.FD, nil)
	return s.FD
}

// Close stops watching the socket, and closes it.
func (s *Socket) Close() error { return os.NewSyscallError("close", unix.Close(s.Release())) }

// Error names the system call that gave err, or turns EAGAIN into ErrAgain.
func Error(call string, err error) error {
	if err == unix.EAGAIN { //nolint:errorlint // a system call's error is a bare Errno
		return ErrAgain
	}
	return os.NewSyscallError(call, err)
}
