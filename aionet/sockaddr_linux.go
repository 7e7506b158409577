package aionet

import (
	"net"
	"net/netip"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// Each function is given a socket, through which it asks about that socket's own
// interfaces. Package net would fetch the whole table of them.

func streamAddr(fd int, sa syscall.Sockaddr) net.Addr {
	if sa, ok := sa.(*syscall.SockaddrUnix); ok {
		return &net.UnixAddr{Net: "unix", Name: sa.Name}
	}
	return net.TCPAddrFromAddrPort(addrPort(fd, sa))
}

func addrPort(fd int, sa syscall.Sockaddr) netip.AddrPort {
	switch sa := sa.(type) {
	case *syscall.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(sa.Addr), uint16(sa.Port))
	case *syscall.SockaddrInet6:
		addr := netip.AddrFrom16(sa.Addr)
		if sa.ZoneId != 0 {
			addr = addr.WithZone(zoneName(fd, sa.ZoneId))
		}
		return netip.AddrPortFrom(addr, uint16(sa.Port))
	}
	return netip.AddrPort{}
}

func sockaddr(fd int, a netip.AddrPort, ipv6 bool) (syscall.Sockaddr, error) {
	addr, port := a.Addr(), int(a.Port())
	if ipv6 {
		zone, err := zoneIndex(fd, addr.Zone())
		return &syscall.SockaddrInet6{Addr: addr.As16(), Port: port, ZoneId: zone}, err
	}
	if !addr.Is4() {
		return nil, &net.AddrError{Err: "non-IPv4 address", Addr: addr.String()}
	}
	return &syscall.SockaddrInet4{Addr: addr.As4(), Port: port}, nil
}

func zoneName(fd int, index uint32) string {
	var request unix.Ifreq
	request.SetUint32(index)
	if unix.IoctlIfreq(fd, unix.SIOCGIFNAME, &request) != nil {
		return strconv.FormatUint(uint64(index), 10)
	}
	return request.Name()
}

func zoneIndex(fd int, zone string) (uint32, error) {
	if zone == "" {
		return 0, nil
	}
	if request, err := unix.NewIfreq(zone); err == nil && unix.IoctlIfreq(fd, unix.SIOCGIFINDEX, request) == nil {
		return request.Uint32(), nil
	}
	index, err := strconv.ParseUint(zone, 10, 32)
	if err != nil {
		return 0, &net.AddrError{Err: "no such network interface", Addr: zone}
	}
	return uint32(index), nil
}
