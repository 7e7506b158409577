package names

import (
	"database/sql"
	"github.com/aio-go/aio/aiosync"
	"github.com/jackc/pgx/v5/pgxpool"
)

var (
	db     *sql.DB
	id     int
	events *aiosync.Queue[string]
	pool   *pgxpool.Pool
)
