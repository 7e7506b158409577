package aionet_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

func ExampleServe() {
	err := aio.Run(context.Background(), func(co *aio.Co) error {
		l, err := aionet.Listen(co, "tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		return co.Group(func(g *aio.Group) error {
			g.Background(func(co *aio.Co) error {
				return aionet.Serve(co, l, func(co *aio.Co, c *aionet.Conn) error {
					defer fmt.Println("the handler has ended")
					stream := c.IO(co)
					_, err := io.Copy(stream, stream)
					return err
				})
			})

			c, err := aionet.Dial(co, "tcp", l.Addr().String())
			if err != nil {
				return err
			}
			defer c.Close()
			if _, err := c.Write(co, []byte("hello\n")); err != nil {
				return err
			}
			line, err := c.ReadUntil(co, '\n')
			fmt.Printf("%q\n", line)
			return err
		})
	})
	fmt.Println(err)
	// Output:
	// "hello\n"
	// the handler has ended
	// <nil>
}

// A read that times out has taken nothing.
func ExampleConn_ReadUntil() {
	_ = aio.Run(context.Background(), func(co *aio.Co) error {
		near, far := aionet.Pipe(co)
		for _, piece := range []string{"half ", "a line\n"} {
			fmt.Fprint(far.IO(co), piece)
			var line []byte
			err := co.Timeout(time.Millisecond, func() (err error) {
				line, err = near.ReadUntil(co, '\n')
				return err
			})
			fmt.Printf("%q %v\n", line, err)
		}
		return nil
	})
	// Output:
	// "" aio: timed out
	// "half a line\n" <nil>
}

// Nothing can be written after a fragment.
func ExampleConn_Write() {
	_ = aio.Run(context.Background(), func(co *aio.Co) error {
		c, _ := aionet.Pipe(co) // nobody reads the other end
		fmt.Println(co.Timeout(time.Millisecond, func() error {
			_, err := c.Write(co, make([]byte, 1<<20))
			return err
		}))
		_, err := c.Write(co, []byte("the next message"))
		fmt.Println(errors.Is(err, aionet.ErrTorn))
		return nil
	})
	// Output:
	// aio: timed out
	// true
}

func ExampleConn_IO() {
	err := aio.Run(context.Background(), func(co *aio.Co) error {
		near, far := aionet.Pipe(co)
		co.Go(func(co *aio.Co) error { return json.NewEncoder(far.IO(co)).Encode([]int{1, 2, 3}) })

		var numbers []int
		err := json.NewDecoder(near.IO(co)).Decode(&numbers)
		fmt.Println(numbers)
		return err
	})
	fmt.Println(err)
	// Output:
	// [1 2 3]
	// <nil>
}

func ExampleConn_ServerTLS() {
	err := aio.Run(context.Background(), func(co *aio.Co) error {
		l, err := aionet.Listen(co, "memory", "localhost")
		if err != nil {
			return err
		}
		co.Go(func(co *aio.Co) error {
			return aionet.Serve(co, l, func(co *aio.Co, c *aionet.Conn) error {
				if err := co.Timeout(time.Minute, func() error { return c.ServerTLS(co, serverConfig) }); err != nil {
					return err
				}
				_, err := c.Write(co, []byte("hello, "+c.TLS().ServerName))
				return err
			})
		})

		c, err := aionet.DialTLS(co, "memory", "localhost", clientConfig)
		if err != nil {
			return err
		}
		defer c.Close()
		greeting, err := c.ReadAll(co, 100)
		fmt.Printf("%s\n", greeting)
		return err
	})
	fmt.Println(err)
	// Output:
	// hello, localhost
	// <nil>
}

func ExampleListenPacket() {
	err := aio.Run(context.Background(), func(co *aio.Co) error {
		c, err := aionet.ListenPacket(co, "udp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		defer c.Close()
		if err := c.WriteTo(co, []byte("to myself"), c.LocalAddr()); err != nil {
			return err
		}
		p := make([]byte, 1500)
		n, from, err := c.ReadFrom(co, p)
		fmt.Printf("%s, from %v\n", p[:n], from.Addr())
		return err
	})
	fmt.Println(err)
	// Output:
	// to myself, from 127.0.0.1
	// <nil>
}

// The reply to a request that timed out is not taken for the next one's.
func ExampleConn_AllowLateReplies() {
	_ = aio.Run(context.Background(), func(co *aio.Co) error {
		if _, err := aionet.Listen(co, "memory", "silent"); err != nil {
			return err
		}
		for _, tagged := range []bool{false, true} {
			c, err := aionet.Dial(co, "memory", "silent")
			if err != nil {
				return err
			}
			if tagged {
				c.AllowLateReplies()
			}
			ask := func() error {
				if _, err := c.Write(co, []byte("anyone there?\n")); err != nil {
					return err
				}
				_, err := c.ReadUntil(co, '\n')
				return err
			}
			first, second := co.Timeout(time.Millisecond, ask), co.Timeout(time.Millisecond, ask)
			fmt.Println(first, errors.Is(second, aionet.ErrOutOfStep))
		}
		return nil
	})
	// Output:
	// aio: timed out true
	// aio: timed out false
}

func ExampleConn_Buffered() {
	_ = aio.Run(context.Background(), func(co *aio.Co) error {
		c, peer := aionet.Pipe(co)
		fmt.Fprint(peer.IO(co), "one\ntwo\nthr")
		var replies []byte
		for more := true; more; more = bytes.IndexByte(c.Buffered(), '\n') >= 0 {
			line, err := c.ReadUntil(co, '\n')
			if err != nil {
				return err
			}
			replies = append(replies, bytes.ToUpper(line)...)
		}
		fmt.Printf("sending %q, with %q left\n", replies, c.Buffered())
		_, err := c.Write(co, replies)
		return err
	})
	// Output: sending "ONE\nTWO\n", with "thr" left
}

func ExampleAdoptListener() {
	// Under systemd, this would be net.FileListener(os.NewFile(3, "socket")).
	inherited, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	err = aio.Run(context.Background(), func(co *aio.Co) error {
		l, err := aionet.AdoptListener(co, inherited)
		if err != nil {
			return err
		}
		client, err := aionet.Dial(co, "tcp", l.Addr().String())
		if err != nil {
			return err
		}
		server, err := l.Accept(co)
		if err != nil {
			return err
		}
		fmt.Println(server.RemoteAddr().String() == client.LocalAddr().String())
		return nil
	})
	fmt.Println(err)
	// Output:
	// true
	// <nil>
}
