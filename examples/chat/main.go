// Chat is a chat server: each line that a client sends goes to all the others.
// On SIGINT or SIGTERM it sends what is queued, says goodbye and exits.
//
//	go run ./examples/chat
//	nc localhost 7000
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
	address := flag.String("listen", "localhost:7000", "the address to listen on")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := aio.Run(ctx, func(co *aio.Co) error {
		l, err := aionet.Listen(co, "tcp", *address)
		if err != nil {
			return err
		}
		fmt.Println("listening on", l.Addr())
		return aionet.Serve(co, l, newRoom().host)
	})
	stop()
	if err != nil && !aio.IsOnly(err, aio.ErrCancelled) {
		log.Fatal(err)
	}
}
