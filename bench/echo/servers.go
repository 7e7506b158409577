//go:build linux

package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

// Every server gives each read a fresh timeout. It answers each read with the same
// bytes, or, when it reads lines, answers only those that begin with lastLine.
const (
	patience = time.Minute
	lastLine = '.'
)

// runServer prints its address, and serves until it is killed.
func runServer(name string, size int, lines bool) error {
	switch name {
	case "aio":
		return serveAio(size, lines)
	case "net":
		return serveNet(size, lines)
	case "epoll":
		return serveBare(size, lines)
	}
	return fmt.Errorf("no server is called %q", name)
}

func serveAio(size int, lines bool) error {
	return aio.Run(context.Background(), func(co *aio.Co) error {
		l, err := aionet.Listen(co, "tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		fmt.Println(l.Addr())
		return aionet.Serve(co, l, func(co *aio.Co, c *aionet.Conn) error {
			buf := make([]byte, size)
			for {
				var message []byte
				err := co.Timeout(patience, func() (err error) {
					if lines {
						message, err = c.ReadUntil(co, '\n')
						return err
					}
					n, err := c.Read(co, buf)
					message = buf[:n]
					return err
				})
				if err == nil && (!lines || message[0] == lastLine) {
					_, err = c.Write(co, message)
				}
				if err != nil {
					return nil // the client checks what it gets
				}
			}
		})
	})
}

func serveNet(size int, lines bool) error {
	var config net.ListenConfig
	config.SetMultipathTCP(false) // which would cost it time on each accept
	l, err := config.Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Println(l.Addr())
	for {
		c, err := l.Accept()
		if err != nil {
			return err
		}
		go handleNet(c, size, lines)
	}
}

func handleNet(c net.Conn, size int, lines bool) {
	defer c.Close()
	buf := make([]byte, size)
	var reader *bufio.Reader
	if lines {
		reader = bufio.NewReader(c)
	}
	for c.SetReadDeadline(time.Now().Add(patience)) == nil {
		var message []byte
		var err error
		if lines {
			message, err = reader.ReadBytes('\n')
		} else {
			var n int
			n, err = c.Read(buf)
			message = buf[:n]
		}
		if err == nil && (!lines || message[0] == lastLine) {
			_, err = c.Write(message)
		}
		if err != nil {
			return
		}
	}
}
