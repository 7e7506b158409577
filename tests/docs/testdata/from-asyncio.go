package names

import (
	"context"
	"crypto/tls"
	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioflow"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiosync"
	"log/slog"
	"os"
	"os/exec"
	"time"
)

var (
	task           *aio.Task[int]
	tasks          []*aio.Task[int]
	future         *aio.Future[int]
	fetch          func(*aio.Co) (int, error)
	fetchURL       func(*aio.Co, string) (int, error)
	urls           []string
	query          func(context.Context) (int, error)
	late           func(int, error)
	release        func(int)
	callback, wake func()
	when           time.Time
	n, v           int
	key            struct{}
	mu             aiosync.Mutex
	cond           aiosync.Cond
	event          aiosync.Event
	q              *aiosync.Queue[int]
	f              func(*aio.Co) error
	file           *os.File
	deadline       *aio.Deadline
	sem            *aiosync.Semaphore
	barrier        *aiosync.Barrier
	flow           aioflow.Flow[int]
	logger         *slog.Logger
	address        string
	config         *tls.Config
	listener       *aionet.Listener
	handler        func(*aio.Co, *aionet.Conn) error
	conn           *aionet.Conn
	buf            []byte
	limit          int
	cmd            *exec.Cmd
)
