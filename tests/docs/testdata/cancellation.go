package names

import (
	"github.com/aio-go/aio"
	"net"
)

type Item struct{}

var (
	pool      interface{ put(net.Conn, error) }
	conn      net.Conn
	job       interface{ Nack(*aio.Co) error }
	next      func(*aio.Co) Item
	yield     func(Item) bool
	handshake func(*aio.Co, net.Conn) error
)
