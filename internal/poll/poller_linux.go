package poll

import (
	"errors"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Poller is an edge-triggered epoll instance. Only Wake may be called concurrently.
type Poller struct {
	fd      int
	epoch   time.Time
	gate    *gate
	harvest func(uintptr) bool // p.collect, bound once
	sockets []*Socket          // by descriptor
	waiting int
	spinner spinner
	events  [256]unix.EpollEvent
}

// New returns a Poller that watches nothing.
func New() (*Poller, error) {
	fd, err := newEpoll()
	if err != nil {
		return nil, err
	}
	p := &Poller{fd: fd, epoch: time.Now()}
	p.harvest = p.collect
	if p.gate, err = newGate(fd); err != nil {
		unix.Close(fd)
		return nil, err
	}
	return p, nil
}

func newEpoll() (int, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	return fd, os.NewSyscallError("epoll_create1", err)
}

// now is never zero.
func (p *Poller) now() time.Duration { return time.Since(p.epoch) + 1 }

// Close frees the epoll instance.
func (p *Poller) Close() error { return errors.Join(p.gate.file.Close(), unix.Close(p.fd)) }

// Expect adjusts the number of those who wait for a socket.
func (p *Poller) Expect(delta int) { p.waiting += delta }

// Waiting reports whether anyone waits for a socket.
func (p *Poller) Waiting() bool { return p.waiting > 0 }

// Poll tells the watchers of the sockets that have become ready. If block is set,
// it first waits for one, or for Wake.
func (p *Poller) Poll(block bool) {
	switch {
	case !block && p.collect(0), block && p.spinner.spin(p.harvest):
		p.gate.passedBy()
	case block:
		p.gate.sleep(p.harvest)
	}
}

// Wake ends the blocking Poll in progress, or else the next one.
func (p *Poller) Wake() { p.gate.wake() }

// collect reports whether there were events.
func (p *Poller) collect(uintptr) bool {
	// With no timeout the call cannot block, and so is never interrupted.
	n, _, errno := syscall.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(p.fd),
		uintptr(unsafe.Pointer(&p.events)), uintptr(len(p.events)), 0, 0, 0)
	if errno != 0 {
		must(errno)
	}
	for _, e := range p.events[:n] {
		if s := p.sockets[e.Fd]; s != nil {
			s.notice(e.Events)
		}
	}
	return n > 0
}

// Watch takes over fd, a non-blocking socket, and tells w when it becomes ready.
// tcp says that it is plain TCP, and not Multipath. If Watch fails it closes fd.
func (p *Poller) Watch(fd int, tcp bool, w Watcher) (*Socket, error) {
	event := unix.EpollEvent{
		Events: unix.EPOLLIN | unix.EPOLLOUT | unix.EPOLLRDHUP | unix.EPOLLPRI | unix.EPOLLET,
		Fd:     int32(fd),
	}
	if err := unix.EpollCtl(p.fd, unix.EPOLL_CTL_ADD, fd, &event); err != nil {
		unix.Close(fd)
		return nil, os.NewSyscallError("epoll_ctl", err)
	}
	if missing := fd + 1 - len(p.sockets); missing > 0 {
		p.sockets = append(p.sockets, make([]*Socket, missing)...)
	}
	s := &Socket{FD: fd, poller: p, watcher: w, shortDrains: tcp}
	p.sockets[fd] = s
	return s, nil
}
