//go:build !linux

package aionet

import (
	"net"

	"github.com/aio-go/aio"
)

// kernel is a poller with nothing to watch: the portable back end does all the work.
type kernel struct{}

func (kernel) Waiting() bool { return false }
func (kernel) Poll(bool)     {}
func (kernel) Wake()         {}
func (kernel) release()      {}

func (*host) dialOnLoop(*aio.Co, string, string) (*Conn, error) { return nil, nil }

func newTransport(end *endpoint, g given) (transport, error) { return newPortableStream(end, g), nil }

func newAcceptor(end *endpoint, inner net.Listener, _ *net.ListenConfig, prompt bool) (acceptor, error) {
	return newPortableListener(end, inner, prompt), nil
}

func newPacketSocket(end *endpoint, conn net.PacketConn) (packetSocket, error) {
	return newPortablePackets(end, conn), nil
}
