package names

import (
	"github.com/aio-go/aio"
	"net"
)

type Item struct{}

var (
	pool  interface{ put(net.Conn, error) }
	conn  net.Conn
	job   interface{ Nack(*aio.Co) error }
	next  func(*aio.Co) Item
	yield func(Item) bool
	task  *aio.Task[int]
	use   func(int)
	flush func() error
)
