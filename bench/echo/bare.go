//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// serveBare shows the kernel's limit: the same system calls with no tasks, timeouts
// or buffering. It is good only for these clients, which never make a write wait
// for long, and send their lines in one piece.
func serveBare(size int, lines bool) error {
	listener, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return err
	}
	epoll, err := unix.EpollCreate1(0)
	watch := func(fd int) error {
		return unix.EpollCtl(epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET, Fd: int32(fd)})
	}
	loopback := [4]byte{127, 0, 0, 1}
	if err := errors.Join(err,
		unix.SetsockoptInt(listener, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1),
		unix.Bind(listener, &unix.SockaddrInet4{Addr: loopback}),
		unix.Listen(listener, 4096),
		watch(listener),
	); err != nil {
		return err
	}
	addr, err := unix.Getsockname(listener)
	if err != nil {
		return err
	}
	fmt.Println(&net.TCPAddr{IP: loopback[:], Port: addr.(*unix.SockaddrInet4).Port})

	buf, events := make([]byte, size), make([]unix.EpollEvent, 256)
	for {
		n, err := unix.EpollWait(epoll, events, -1)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return err
		}
		for _, e := range events[:n] {
			if int(e.Fd) != listener {
				answerBare(int(e.Fd), buf, lines)
				continue
			}
			for fd, _, err := syscall.Accept(listener); err == nil; fd, _, err = syscall.Accept(listener) {
				if err := watch(fd); err != nil {
					return err
				}
			}
		}
	}
}

func answerBare(fd int, buf []byte, lines bool) {
	n, err := transfer(unix.SYS_RECVFROM, fd, buf)
	answer := buf[:n]
	if lines {
		answer = answer[max(0, bytes.IndexByte(answer, lastLine)):]
	}
	for err == nil && len(answer) > 0 {
		n, err = transfer(unix.SYS_SENDTO, fd, answer)
		answer = answer[n:]
	}
	if err != nil { // the clients leave with a reset
		unix.Close(fd)
	}
}
