package aionet

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/poll"
)

// portTries is how often the kernel is asked for a port, as in package net: it can pick
// one that is not free, or the very one that is being dialled.
const portTries = 3

// dialOnLoop connects to a plain IP address and port, with no goroutine. It leaves
// everything else to package net, by returning nil and no error.
func (h *host) dialOnLoop(co *aio.Co, network, address string) (*Conn, error) {
	to, err := netip.ParseAddrPort(address)
	ip := to.Addr()
	family, exact := unix.AF_INET, "tcp4"
	if ip.Is6() {
		family, exact = unix.AF_INET6, "tcp6"
	}
	if h.portable || err != nil || network != "tcp" && network != exact || ip.IsUnspecified() || ip.Is4In6() || ip.Zone() != "" {
		return nil, nil
	}

	if err := openingFault(co, "dial", network); err != nil {
		return nil, err
	}

	c := h.newConn(nil, net.TCPAddrFromAddrPort(to))
	fd, from, err := beginConnect(family, to)
	for tries := 1; tries < portTries && errors.Is(err, unix.EADDRNOTAVAIL); tries++ {
		fd, from, err = beginConnect(family, to)
	}
	if err != nil {
		co.Yield() // as every other Dial suspends
		return nil, c.end.fail("dial", err)
	}
	c.end.local = net.TCPAddrFromAddrPort(from)
	socket, err := c.end.watch(fd, true)
	if err != nil {
		return nil, c.end.fail("dial", err)
	}
	c.open(socketStream{socket, h})

	connected := false
	defer func() {
		if !connected {
			c.Close()
		}
	}()
	c.end.settled(co, &c.end.writers, 0, poll.ErrAgain) // the first event is the outcome
	errno, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ERROR)
	if errno != 0 {
		err = syscall.Errno(errno)
	}
	if err != nil {
		return nil, c.end.fail("dial", os.NewSyscallError("connect", err))
	}
	connected = true
	return c, nil
}

// beginConnect returns a socket, and the address that the kernel has chosen for it.
func beginConnect(family int, to netip.AddrPort) (_ int, from netip.AddrPort, err error) {
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, from, os.NewSyscallError("socket", err)
	}
	defer func() {
		if err != nil {
			unix.Close(fd)
		}
	}()
	setOptions(fd, defaultTCPOptions)
	peer, err := sockaddr(fd, to, family == unix.AF_INET6)
	if err != nil {
		return 0, from, err
	}
	if err := syscall.Connect(fd, peer); err != nil && !errors.Is(err, unix.EINPROGRESS) {
		return 0, from, os.NewSyscallError("connect", err)
	}
	local, err := syscall.Getsockname(fd)
	if from = addrPort(fd, local); from == to {
		return 0, from, os.NewSyscallError("connect", unix.EADDRNOTAVAIL)
	}
	return fd, from, os.NewSyscallError("getsockname", err)
}
