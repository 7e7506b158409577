package names

import (
	"context"
	"database/sql"
	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
	"io"
	"time"
)

var (
	task     *aio.Task[int]
	tasks    []*aio.Task[int]
	future   *aio.Future[int]
	fetch    func(*aio.Co) (int, error)
	fetchURL func(*aio.Co, string) (int, error)
	urls     []string
	query    func(context.Context) (int, error)
	late     func(int, error)
	release  func(int)
	callback func()
	when     time.Time
	n, v     int
	key      struct{}
	mu       aiosync.Mutex
	cond     aiosync.Cond
	event    aiosync.Event
	q        *aiosync.Queue[int]
	ch       chan int
	db       *sql.DB
	r        io.Reader
	w        io.Writer
)
