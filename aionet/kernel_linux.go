package aionet

// The Linux back end. Package net opens most sockets, and so addresses mean what
// they do there; the loop then takes the descriptor for its own epoll.

import (
	"cmp"
	"net"
	"net/netip"
	"os"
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
func (e *endpoint) watch(fd int, plainTCP bool) (_ *poll.Socket, err error) {
	k := &e.host.kernel
	if k.poller == nil {
		if k.poller, err = poll.New(); err != nil {
			unix.Close(fd)
			return nil, err
		}
	}
	e.source = k.poller
	return k.poller.Watch(fd, plainTCP, e)
}

// watchCopy gives the loop a descriptor of its own for a socket of package net.
func (e *endpoint) watchCopy(of syscall.Conn) (*poll.Socket, error) {
	raw, err := of.SyscallConn()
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
	if err := cmp.Or(neverLinger(fd), os.NewSyscallError("fcntl", unix.SetNonblock(fd, true))); err != nil {
		unix.Close(fd)
		return nil, err
	}
	return e.watch(fd, isPlainTCP(fd))
}

type socketStream struct {
	*poll.Socket
	host *host
}

func newTransport(end *endpoint, g given) (transport, error) {
	switch g.conn.(type) {
	case *net.TCPConn, *net.UnixConn:
		if !end.host.portable {
			defer g.conn.Close()
			socket, err := end.watchCopy(g.conn.(syscall.Conn))
			return socketStream{socket, end.host}, err
		}
	}
	return newPortableStream(end, g), nil
}

func (s socketStream) flush() error { return nil }

func (s socketStream) closeWrite() error {
	return os.NewSyscallError("shutdown", unix.Shutdown(s.FD, unix.SHUT_WR))
}

func (s socketStream) close(policy resetPolicy, goodbye []byte) error {
	if policy == resetAlways {
		_ = unix.SetsockoptLinger(s.FD, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1})
	}
	if len(goodbye) == 0 {
		return s.Close()
	}
	file := os.NewFile(uintptr(s.Release()), "socket")
	s.host.helpers.Go(func() {
		defer file.Close()
		s.host.sayGoodbye(func() { _, _ = file.Write(goodbye) })
	})
	return nil
}

type socketListener struct {
	end     *endpoint
	socket  *poll.Socket
	file    net.Listener   // a Unix socket's, kept open since its Close sees to the file
	options []socketOption // for TCP
}

func newAcceptor(end *endpoint, inner net.Listener, config *net.ListenConfig, prompt bool) (_ acceptor, err error) {
	tcp, isTCP := inner.(*net.TCPListener)
	file, isUnix := inner.(fileListener)
	l := &socketListener{end: end}
	switch {
	case end.host.portable || !isTCP && !isUnix:
		return newPortableListener(end, inner, prompt), nil
	case isTCP:
		defer inner.Close()
		l.options = tcpOptions(config)
		l.socket, err = end.watchCopy(tcp)
	default:
		l.file = inner
		if l.socket, err = end.watchCopy(file); err != nil {
			inner.Close()
		}
	}
	return l, err
}

func (l *socketListener) accept() (*Conn, error) {
	fd, peer, err := l.socket.Accept()
	if err != nil {
		return nil, err
	}
	c := l.end.host.newConn(l.end.local, streamAddr(fd, peer))
	tcp, plainTCP := l.end.local.(*net.TCPAddr)
	if tcp != nil && tcp.IP.IsUnspecified() {
		if local, err := syscall.Getsockname(fd); err == nil {
			c.end.local = streamAddr(fd, local)
		}
	}
	if tcp != nil {
		setOptions(fd, l.options)
		_ = neverLinger(fd) // it may have come before the listener was adopted
		plainTCP = isPlainTCP(fd)
	}
	socket, err := c.end.watch(fd, plainTCP)
	if err != nil {
		return nil, err
	}
	return c.open(socketStream{socket, l.end.host}), nil
}

func (l *socketListener) Close() error {
	if l.file != nil {
		l.file.Close() // first, while no other server can take the file for a dead one's
	}
	return l.socket.Close()
}

type socketPackets struct {
	*poll.Socket
	ipv6 bool
}

func newPacketSocket(end *endpoint, conn net.PacketConn) (packetSocket, error) {
	udp, ok := conn.(*net.UDPConn)
	if end.host.portable || !ok {
		return newPortablePackets(end, conn), nil
	}
	defer conn.Close()
	socket, err := end.watchCopy(udp)
	if err != nil {
		return nil, err
	}
	family, _ := unix.GetsockoptInt(socket.FD, unix.SOL_SOCKET, unix.SO_DOMAIN) // every socket has one
	return socketPackets{socket, family == unix.AF_INET6}, nil
}

func (s socketPackets) receive(p []byte) (int, netip.AddrPort, error) {
	size, from, err := syscall.Recvfrom(s.FD, p, unix.MSG_TRUNC|unix.MSG_DONTWAIT)
	if err != nil {
		return 0, netip.AddrPort{}, poll.Error("recvfrom", err)
	}
	return size, addrPort(s.FD, from), nil
}

func (s socketPackets) send(_ *aio.Co, p []byte, to netip.AddrPort) error {
	addr, err := sockaddr(s.FD, to, s.ipv6)
	if err != nil {
		return err
	}
	return poll.Error("sendto", syscall.Sendto(s.FD, p, unix.MSG_DONTWAIT, addr))
}
