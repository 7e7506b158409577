package main

import (
	"errors"
	"net"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

func usableLoops() int { return runtime.GOMAXPROCS(0) }

// sharedPort lets several sockets listen on one port. Those of another process of the same
// user can join them, which is also how a new version takes over from an old one.
var sharedPort = &net.ListenConfig{Control: func(_, _ string, socket syscall.RawConn) error {
	var refusal error
	err := socket.Control(func(fd uintptr) { refusal = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEPORT, 1) })
	return errors.Join(err, os.NewSyscallError("setsockopt", refusal))
}}
