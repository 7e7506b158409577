package names

import (
	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiosync"
)

type Job struct{}

var (
	jobs   *aiosync.Queue[Job]
	stop   aiosync.Event
	handle func(*aio.Co, Job)
	addr   string
	ask    func(*aio.Co, *aionet.Conn) error
)
