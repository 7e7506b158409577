package aionet

import (
	"cmp"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

type socketOption struct{ level, name, value int }

var defaultTCPOptions = tcpOptions(new(net.ListenConfig))

// tcpOptions returns the options that package net gives each connection under config.
func tcpOptions(config *net.ListenConfig) []socketOption {
	options := []socketOption{{unix.IPPROTO_TCP, unix.TCP_NODELAY, 1}}
	alive := config.KeepAliveConfig
	if !alive.Enable {
		if config.KeepAlive < 0 {
			return options
		}
		alive = net.KeepAliveConfig{Idle: config.KeepAlive}
	}
	options = append(options, socketOption{unix.SOL_SOCKET, unix.SO_KEEPALIVE, 1})
	for _, o := range []socketOption{
		{unix.IPPROTO_TCP, unix.TCP_KEEPIDLE, probeSeconds(alive.Idle)},
		{unix.IPPROTO_TCP, unix.TCP_KEEPINTVL, probeSeconds(alive.Interval)},
		{unix.IPPROTO_TCP, unix.TCP_KEEPCNT, cmp.Or(alive.Count, 9)},
	} {
		if o.value > 0 { // a negative one asks for the system's own
			options = append(options, o)
		}
	}
	return options
}

func probeSeconds(d time.Duration) int {
	return int((cmp.Or(d, 15*time.Second) + time.Second - 1) / time.Second)
}

// setOptions sets as many as it can. As in package net, no connection fails for want of one.
func setOptions(fd int, options []socketOption) {
	for _, o := range options {
		_ = unix.SetsockoptInt(fd, o.level, o.name, o.value)
	}
}

// isPlainTCP tells TCP from Multipath TCP, which package net listens with by default.
func isPlainTCP(fd int) bool {
	protocol, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_PROTOCOL)
	return err == nil && protocol == unix.IPPROTO_TCP
}

// neverLinger keeps the Close of a socket from elsewhere from holding the loop. A lingering
// close waits even on a non-blocking socket, and the wait is all that it adds: the kernel
// goes on sending after a plain one. A time of zero asks for a reset.
func neverLinger(fd int) error {
	if l, err := unix.GetsockoptLinger(fd, unix.SOL_SOCKET, unix.SO_LINGER); err == nil && l.Onoff != 0 && l.Linger != 0 {
		return os.NewSyscallError("setsockopt", unix.SetsockoptLinger(fd, unix.SOL_SOCKET, unix.SO_LINGER, new(unix.Linger)))
	}
	return nil
}
