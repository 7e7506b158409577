package aionet

import (
	"context"
	"io"
	"net"
	"slices"
	"sync/atomic"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/driver"
)

var (
	streamNetworks = []string{"tcp", "tcp4", "tcp6", "unix"}
	packetNetworks = []string{"udp", "udp4", "udp6"}
)

func checkNetwork(op, network string, known []string) error {
	if slices.Contains(known, network) {
		return nil
	}
	return &net.OpError{Op: op, Net: network, Err: net.UnknownNetworkError(network)}
}

// checkStream refuses to adopt what carries messages. Any other network may be a user's own.
func checkStream(addr net.Addr) error {
	if network := networkOf(addr); slices.Contains([]string{"udp", "ip", "unixgram", "unixpacket"}, network) {
		return checkNetwork("adopt", network, streamNetworks)
	}
	return nil
}

// openingFault returns the fault that a test has for a call that opens something on the
// loop. One that goes through openOffLoop gets its fault from aio.Call instead.
func openingFault(co *aio.Co, op, network string) error {
	if err := driver.Begin(co, nil); err != nil {
		return &net.OpError{Op: op, Net: network, Err: err}
	}
	return nil
}

// openOffLoop is aio.Call for a socket, which it closes if the task is cancelled.
//
// The result goes round the Call, whose function always says that it was cancelled. So
// aio has nothing to report if the Call is interrupted or abandoned, whichever side wins.
func openOffLoop[T io.Closer](co *aio.Co, op, network string, open func(context.Context) (T, error)) (T, error) {
	var (
		socket   T
		err      error
		opened   io.Closer   // the socket, if there is one
		oneDone  atomic.Bool // of the goroutine and an unwinding task, the second closes the socket
		returned bool
	)
	leave := func() {
		if oneDone.Swap(true) && opened != nil {
			opened.Close()
		}
	}
	defer func() {
		if !returned {
			leave()
		}
	}()
	fault := co.Call(func(ctx context.Context) error {
		if socket, err = open(ctx); err == nil {
			opened = socket
		}
		leave()
		return context.Canceled
	})
	if returned = true; !oneDone.Load() {
		return socket, &net.OpError{Op: op, Net: network, Err: fault}
	}
	return socket, err
}
