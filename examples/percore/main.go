// Percore is a server with a loop for each core, all on one port. The kernel deals the
// clients out among the loops, which share nothing. Each line is answered with the number
// of its loop and the line itself.
//
//	go run ./examples/percore
//	nc localhost 7000
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

func main() {
	address := flag.String("listen", "localhost:7000", "the address to listen on")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	loops := usableLoops()
	err := serve(ctx, *address, loops, func(address string) { log.Printf("%d loops listen on %s", loops, address) })
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// serve runs the loops until ctx ends or one of them fails. It calls ready when all listen.
func serve(ctx context.Context, address string, loops int, ready func(address string)) error {
	g, ctx := errgroup.WithContext(ctx)
	for id := range loops {
		// Each loop is given the address of the one before, in case the port was 0.
		asked, bound := address, make(chan string, 1)
		g.Go(func() error { return runLoop(ctx, id, asked, bound) })
		select {
		case address = <-bound:
		case <-ctx.Done():
			return g.Wait()
		}
	}
	ready(address)
	return g.Wait()
}

func runLoop(ctx context.Context, id int, address string, bound chan<- string) error {
	err := aio.Run(ctx, func(co *aio.Co) error {
		l, err := aionet.ListenWith(co, sharedPort, "tcp", address)
		if err != nil {
			return err
		}
		aio.Send(co, bound, l.Addr().String())
		return aionet.Serve(co, l, func(co *aio.Co, c *aionet.Conn) error { return answer(co, c, id) })
	})
	if aio.IsOnly(err, aio.ErrCancelled) {
		return nil
	}
	return err
}

// answer sends the replies to lines that came together in one system call.
func answer(co *aio.Co, c *aionet.Conn, loop int) error {
	var replies []byte
	for {
		line, err := c.ReadUntil(co, '\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		replies = fmt.Appendf(replies, "%d %s", loop, line)
		if bytes.IndexByte(c.Buffered(), '\n') >= 0 {
			continue
		}
		if _, err := c.Write(co, replies); err != nil {
			return err
		}
		replies = replies[:0]
	}
}
