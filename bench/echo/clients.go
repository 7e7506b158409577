//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// clients is the load: bare epoll on one thread that never sleeps, so that it takes
// as little as it can from the measurement. Each connection has one exchange under
// way, and every byte of every answer is checked.
type clients struct {
	workload
	server           unix.SockaddrInet4
	epoll            int
	all              []client
	question, answer []byte
	buf              []byte
	latencies        []time.Duration
}

type client struct {
	fd        int // or zero
	sent, got int
	began     time.Time
}

func newClients(server netip.AddrPort, w workload) (*clients, error) {
	c := &clients{workload: w, all: make([]client, w.conns), question: make([]byte, w.size), buf: make([]byte, w.size+1)}
	c.server.Addr, c.server.Port = server.Addr().As4(), int(server.Port())
	for i := range c.question {
		c.question[i] = 'a' + rand.N[byte](26)
	}
	c.answer = c.question
	if w.lines > 0 {
		for line := range slices.Chunk(c.question, w.size/w.lines) {
			line[len(line)-1], c.answer = '\n', line
		}
		c.answer[0] = lastLine
	}
	var err error
	c.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	return c, err
}

func (c *clients) close() {
	for i := range c.all {
		c.all[i].hangUp()
	}
	unix.Close(c.epoll)
}

// hangUp resets the connection, or churn would use up the ports in TIME_WAIT.
func (cl *client) hangUp() {
	if cl.fd != 0 {
		_ = unix.SetsockoptLinger(cl.fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1})
		unix.Close(cl.fd)
		cl.fd = 0
	}
}

// drive begins exchanges for d, and returns how long each took.
func (c *clients) drive(d time.Duration) ([]time.Duration, error) {
	c.latencies = c.latencies[:0]
	end := time.Now().Add(d)
	for i := range c.all {
		if err := c.begin(i, time.Now()); err != nil {
			return nil, err
		}
	}
	events := make([]unix.EpollEvent, 64)
	for busy := len(c.all); busy > 0; {
		n, err := unix.EpollWait(c.epoll, events, 0)
		if err != nil {
			return nil, err
		} else if n == 0 && time.Since(end) > 10*time.Second {
			return nil, errors.New("the server has stopped answering")
		}
		for _, e := range events[:n] {
			i := int(e.Fd)
			if done, err := c.advance(&c.all[i], e.Events); err != nil {
				return nil, err
			} else if !done {
				continue
			}
			now := time.Now()
			c.latencies = append(c.latencies, now.Sub(c.all[i].began))
			if c.churn {
				c.all[i].hangUp()
			}
			if now.After(end) {
				busy--
			} else if err := c.begin(i, now); err != nil {
				return nil, err
			}
		}
	}
	return c.latencies, nil
}

func (c *clients) begin(i int, now time.Time) (err error) {
	cl := &c.all[i]
	cl.sent, cl.got, cl.began = 0, 0, now
	if cl.fd == 0 {
		if cl.fd, err = unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0); err != nil {
			return err
		}
		event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLOUT | unix.EPOLLET, Fd: int32(i)}
		if err := errors.Join(
			unix.SetsockoptInt(cl.fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1),
			unix.Connect(cl.fd, &c.server),
			unix.EpollCtl(c.epoll, unix.EPOLL_CTL_ADD, cl.fd, &event),
		); err != nil {
			return fmt.Errorf("connecting: %w", err)
		}
	}
	_, err = c.advance(cl, 0)
	return err
}

// advance reports whether it has completed cl's exchange.
func (c *clients) advance(cl *client, events uint32) (bool, error) {
	if cl.sent < len(c.question) {
		n, err := transfer(unix.SYS_SENDTO, cl.fd, c.question[cl.sent:])
		if err != nil {
			return false, err
		}
		cl.sent += n
	}
	if events&unix.EPOLLIN == 0 {
		return false, nil
	}
	n, err := transfer(unix.SYS_RECVFROM, cl.fd, c.buf)
	if err == nil && !bytes.HasPrefix(c.answer[cl.got:], c.buf[:n]) {
		err = errors.New("the server's answer is wrong")
	}
	cl.got += n
	return n > 0 && cl.got == len(c.answer), err
}

func transfer(trap uintptr, fd int, p []byte) (int, error) {
	n, _, errno := unix.RawSyscall6(trap, uintptr(fd), uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), unix.MSG_DONTWAIT, 0, 0)
	switch errno {
	case 0:
		return int(n), nil
	case unix.EAGAIN:
		return 0, nil
	}
	return 0, errno
}
