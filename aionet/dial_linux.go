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

	c := h.newConn(nil, net.TCPAddrFromAddrPort(to))
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, c.end.fail("dial", os.NewSyscallError("socket", err))
	}
	from, err := beginConnect(fd, to)
	if err != nil || from == to { // the second is a socket that would connect to itself
		unix.Close(fd)
		return nil, nil // package net tries again, or says what is wrong
	}
	c.end.local = net.TCPAddrFromAddrPort(from)
	socket, err := c.end.watch(fd)
	if err != nil {
		return nil, c.end.fail("dial", err)
	}
	c.open(socketStream{socket})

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

// beginConnect returns the address that the kernel has chosen for this end.
func beginConnect(fd int, to netip.AddrPort) (from netip.AddrPort, err error) {
	peer, err := sockaddr(to, to.Addr().Is6())
	if err == nil {
		err = setTCPDefaults(fd)
	}
	if err == nil {
		err = syscall.Connect(fd, peer)
	}
	if err != nil && !errors.Is(err, unix.EINPROGRESS) {
		return from, err
	}
	local, err := syscall.Getsockname(fd)
	return addrPort(local), err
}
