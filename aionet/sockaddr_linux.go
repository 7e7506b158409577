package aionet

import (
	"net"
	"net/netip"
	"strconv"
	"syscall"
)

func streamAddr(sa syscall.Sockaddr) net.Addr {
	if sa, ok := sa.(*syscall.SockaddrUnix); ok {
		return &net.UnixAddr{Net: "unix", Name: sa.Name}
	}
	return net.TCPAddrFromAddrPort(addrPort(sa))
}

// addrPort gives an IPv6 zone as a number, which needs no look-up.
func addrPort(sa syscall.Sockaddr) netip.AddrPort {
	switch sa := sa.(type) {
	case *syscall.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(sa.Addr), uint16(sa.Port))
	case *syscall.SockaddrInet6:
		addr := netip.AddrFrom16(sa.Addr)
		if sa.ZoneId != 0 {
			addr = addr.WithZone(strconv.FormatUint(uint64(sa.ZoneId), 10))
		}
		return netip.AddrPortFrom(addr, uint16(sa.Port))
	}
	return netip.AddrPort{}
}

func sockaddr(a netip.AddrPort, ipv6 bool) (syscall.Sockaddr, error) {
	addr, port := a.Addr(), int(a.Port())
	if ipv6 {
		zone, err := zoneIndex(addr.Zone())
		return &syscall.SockaddrInet6{Addr: addr.As16(), Port: port, ZoneId: zone}, err
	}
	if !addr.Is4() {
		return nil, &net.AddrError{Err: "non-IPv4 address", Addr: addr.String()}
	}
	return &syscall.SockaddrInet4{Addr: addr.As4(), Port: port}, nil
}

func zoneIndex(zone string) (uint32, error) {
	if zone == "" {
		return 0, nil
	}
	if index, err := strconv.ParseUint(zone, 10, 32); err == nil {
		return uint32(index), nil
	}
	device, err := net.InterfaceByName(zone)
	if err != nil {
		return 0, err
	}
	return uint32(device.Index), nil
}
