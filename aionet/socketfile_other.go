//go:build !(linux || darwin || dragonfly || freebsd || netbsd || openbsd)

package aionet

import (
	"context"
	"errors"
	"syscall"
)

// Windows has no Unix sockets of another type to probe with.
const probeNetwork = "unix"

func refused(err error) bool {
	const wsaECONNREFUSED = syscall.Errno(10061)
	return errors.Is(err, wsaECONNREFUSED) || errors.Is(err, syscall.ECONNREFUSED)
}

func lockFolderOf(context.Context, string) (unlock func()) { return func() {} }
