// Resp is a small server for Redis's protocol. It keeps its data in memory, and has
// PING, GET, SET, LPUSH, BLPOP on one key, SUBSCRIBE and PUBLISH.
//
//	go run ./examples/resp
//	redis-cli -p 6380 blpop jobs 0
//	redis-cli -p 6380 lpush jobs hello
//
// A client that leaves, or ends its stream, while it waits in BLPOP takes no item. As
// with Redis, one that leaves just as its reply is sent can still miss that reply.
//
// A request has at most 1,024 arguments, of 1 MiB in all, and at most 1 MiB of requests
// may wait behind a BLPOP. A subscriber that falls 4 MiB behind is disconnected. There
// is no password, and no limit on what is stored.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

func main() {
	address := flag.String("listen", "localhost:6380", "the address to listen on")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := aio.Run(ctx, func(co *aio.Co) error {
		l, err := aionet.Listen(co, "tcp", *address)
		if err != nil {
			return err
		}
		fmt.Println("listening on", l.Addr())
		return aionet.Serve(co, l, newServer().host)
	})
	stop()
	if err != nil && !aio.IsOnly(err, aio.ErrCancelled) {
		log.Fatal(err)
	}
}
