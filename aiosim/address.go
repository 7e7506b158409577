package aiosim

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"syscall"
)

// The ports that a host assigns.
const (
	firstPort = 32768
	lastPort  = 60999
)

var (
	loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

	errNoIPv6 = errors.New("aiosim: the simulated network has only IPv4")
	errNoUnix = errors.New(`aiosim: a Unix socket is real, and a simulation cannot use one; use "tcp", or "memory" within a host`)
)

// resolve returns the host that an address means to l's, and the address in numbers. One that
// stands for any of l's own becomes its main one.
func (l *life) resolve(network, address string) (*Host, netip.AddrPort, error) {
	name, service, err := net.SplitHostPort(address)
	switch {
	case l.unplugged:
		err = syscall.ENETDOWN
	case network == "unix":
		err = errNoUnix
	case strings.HasSuffix(network, "6"):
		err = errNoIPv6
	}
	if err != nil {
		return nil, netip.AddrPort{}, err
	}
	port, err := (&net.Resolver{PreferGo: true}).LookupPort(context.Background(), network, service)
	if err != nil {
		return nil, netip.AddrPort{}, err
	}
	ip, notIP := netip.ParseAddr(name)
	switch key := strings.ToLower(strings.TrimSuffix(name, ".")); {
	case notIP == nil:
	case key == "":
		ip = l.host.addr
	case key == "localhost":
		ip = loopback
	case l.host.sim.hosts[key] != nil:
		ip = l.host.sim.hosts[key].addr
	default:
		return nil, netip.AddrPort{}, &net.DNSError{Name: name, IsNotFound: true,
			Err: "aiosim: no such host in the simulation, which cannot reach a real one; start it with Sim.Host"}
	}
	return l.route(netip.AddrPortFrom(ip, uint16(port)))
}

// route is resolve for an address in numbers.
func (l *life) route(to netip.AddrPort) (*Host, netip.AddrPort, error) {
	switch ip := to.Addr().Unmap(); {
	case ip.IsLoopback():
		return l.host, netip.AddrPortFrom(loopback, to.Port()), nil
	case ip.IsUnspecified():
		return l.host, netip.AddrPortFrom(l.host.addr, to.Port()), nil
	case ip.Is4():
		b, hosts := ip.As4(), l.host.sim.byAge
		if i := int(b[2])<<8 + int(b[3]) - 1; i >= 0 && i < len(hosts) && hosts[i].addr == ip {
			return hosts[i], netip.AddrPortFrom(ip, to.Port()), nil
		}
	}
	return nil, to, fmt.Errorf("aiosim: %v is a real address, which a simulation cannot use; use the name of a host: %w", to.Addr(), syscall.ENETUNREACH)
}

// bind returns the address that a new socket is to have.
func bind[S any](l *life, bound map[uint16]*S, network, address string) (netip.AddrPort, error) {
	if address == "" {
		address = ":0"
	}
	h, at, err := l.resolve(network, address)
	switch {
	case err != nil:
		return at, err
	case h != l.host:
		return at, fmt.Errorf("aiosim: host %q cannot listen at an address of host %q: %w", l.host.name, h.name, syscall.EADDRNOTAVAIL)
	}
	for tries := lastPort - firstPort; at.Port() == 0 && tries >= 0; tries-- {
		if port := h.nextPort(); bound[port] == nil {
			at = netip.AddrPortFrom(at.Addr(), port)
		}
	}
	if at.Port() == 0 || bound[at.Port()] != nil {
		return at, syscall.EADDRINUSE
	}
	return at, nil
}

func (h *Host) nextPort() uint16 {
	if h.port++; h.port < firstPort || h.port > lastPort {
		h.port = firstPort
	}
	return h.port
}

// source returns the IP address from which h sends to another.
func (h *Host) source(to netip.AddrPort) netip.Addr {
	if to.Addr() == loopback {
		return loopback
	}
	return h.addr
}

// refuse describes the failure to open a socket. It is logged too, since a loop that retries
// would hide it.
func (l *life) refuse(op, network, address string, err error) error {
	l.host.sim.journal.report(l.host, fmt.Sprintf("%s %s %s: %v", op, network, address, err), false)
	return &net.OpError{Op: op, Net: network, Addr: rawAddr{network, address}, Err: err}
}

type rawAddr struct{ network, address string }

func (a rawAddr) Network() string { return a.network }
func (a rawAddr) String() string  { return a.address }

// socketDice returns the dice of l's next socket.
func (l *life) socketDice() dice {
	l.sockets++
	return l.host.sim.dice(forSocket, l.host.number, l.host.lives, l.sockets)
}

// unplug does what a kernel does with the sockets of a process that has died.
func (l *life) unplug() {
	l.unplugged = true
	clear(l.listeners)
	clear(l.mailboxes)
	for !l.ends.Empty() {
		l.ends.Front().Value.abort()
	}
}
