package aionet

// The Linux back end. Package net opens most sockets, and so addresses mean what
// they do there; the loop then takes the descriptor for its own epoll.

import (
	"io"
	"net"
	"net/netip"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/poll"
)

// kernel is a loop's epoll instance, which is made for its first socket.
type kernel struct {
	poller   *poll.Poller
	portable bool // tests set it, to run the portable back end on Linux
}

func (k *kernel) Waiting() bool   { return k.poller != nil && k.poller.Waiting() }
func (k *kernel) Poll(block bool) { k.poller.Poll(block) }
func (k *kernel) Wake()           { k.poller.Wake() }

func (k *kernel) release() {
	if k.poller != nil {
		k.poller.Close()
	}
}

// watch takes over fd, and closes it if it fails.
func (e *endpoint) watch(fd int) (_ *poll.Socket, err error) {
	k := &e.host.kernel
	if k.poller == nil {
		if k.poller, err = poll.New(); err != nil {
			unix.Close(fd)
			return nil, err
		}
	}
	e.source = k.poller
	_, tcp := e.local.(*net.TCPAddr)
	return k.poller.Watch(fd, tcp, e)
}

// takeOver moves a socket from package net to the loop. It closes from in any case.
func (e *endpoint) takeOver(from io.Closer) (*poll.Socket, error) {
	defer from.Close()
	raw, err := from.(syscall.Conn).SyscallConn()
	if err != nil {
		return nil, err
	}
	var fd int
	if err := raw.Control(func(theirs uintptr) { fd, err = unix.FcntlInt(theirs, unix.F_DUPFD_CLOEXEC, 0) }); err != nil {
		return nil, err
	}
	if err != nil {
		return nil, os.NewSyscallError("fcntl", err)
	}
	return e.watch(fd)
}

type socketStream struct{ *poll.Socket }

func newTransport(end *endpoint, conn net.Conn) (transport, error) {
	if end.host.portable || !isSocket(conn) {
		return newPortableStream(end, conn), nil
	}
	socket, err := end.takeOver(conn)
	return socketStream{socket}, err
}

func (s socketStream) flush() error { return nil }

func (s socketStream) closeWrite() error {
	return os.NewSyscallError("shutdown", unix.Shutdown(s.FD, unix.SHUT_WR))
}

func (s socketStream) close(policy resetPolicy) error {
	if policy == resetAlways {
		_ = unix.SetsockoptLinger(s.FD, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1})
	}
	return s.Close()
}

type socketListener struct {
	end    *endpoint
	socket *poll.Socket
	file   string // to remove at the end
}

func newAcceptor(end *endpoint, inner net.Listener) (_ acceptor, err error) {
	if end.host.portable {
		return newPortableListener(end, inner), nil
	}
	l := &socketListener{end: end}
	unixListener, isUnix := inner.(*net.UnixListener)
	if isUnix {
		unixListener.SetUnlinkOnClose(false)
		if name := inner.Addr().String(); !strings.HasPrefix(name, "@") {
			l.file = name
		}
	}
	if l.socket, err = end.takeOver(inner); err == nil && !isUnix {
		err = setTCPDefaults(l.socket.FD)
	}
	if err != nil {
		l.Close()
	}
	return l, err
}

// setTCPDefaults sets the options that package net gives each connection.
// A listener's connections inherit them, which saves five system calls apiece.
func setTCPDefaults(fd int) error {
	for _, o := range []struct{ level, name, value int }{
		{unix.IPPROTO_TCP, unix.TCP_NODELAY, 1},
		{unix.SOL_SOCKET, unix.SO_KEEPALIVE, 1},
		{unix.IPPROTO_TCP, unix.TCP_KEEPIDLE, 15},
		{unix.IPPROTO_TCP, unix.TCP_KEEPINTVL, 15},
		{unix.IPPROTO_TCP, unix.TCP_KEEPCNT, 9},
	} {
		if err := unix.SetsockoptInt(fd, o.level, o.name, o.value); err != nil {
			return os.NewSyscallError("setsockopt", err)
		}
	}
	return nil
}

func (l *socketListener) accept() (*Conn, error) {
	fd, peer, err := l.socket.Accept()
	if err != nil {
		return nil, err
	}
	c := l.end.host.newConn(l.end.local, streamAddr(peer))
	if tcp, ok := l.end.local.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		if local, err := syscall.Getsockname(fd); err == nil {
			c.end.local = streamAddr(local)
		}
	}
	socket, err := c.end.watch(fd)
	if err != nil {
		return nil, err
	}
	return c.open(socketStream{socket}), nil
}

func (l *socketListener) Close() error {
	if l.file != "" {
		os.Remove(l.file) // first, while no other process can have bound the name
	}
	if l.socket == nil {
		return nil
	}
	return l.socket.Close()
}

type socketPackets struct {
	*poll.Socket
	ipv6 bool
}

func newPacketSocket(end *endpoint, conn *net.UDPConn) (packetSocket, error) {
	if end.host.portable {
		return newPortablePackets(end, conn), nil
	}
	socket, err := end.takeOver(conn)
	return socketPackets{socket, end.local.(*net.UDPAddr).IP.To4() == nil}, err
}

func (s socketPackets) receive(p []byte) (int, netip.AddrPort, error) {
	size, from, err := syscall.Recvfrom(s.FD, p, unix.MSG_TRUNC)
	if err != nil {
		return 0, netip.AddrPort{}, poll.Error("recvfrom", err)
	}
	return size, addrPort(from), nil
}

func (s socketPackets) send(_ *aio.Co, p []byte, to netip.AddrPort) error {
	addr, err := sockaddr(to, s.ipv6)
	if err != nil {
		return err
	}
	return poll.Error("sendto", syscall.Sendto(s.FD, p, 0, addr))
}
