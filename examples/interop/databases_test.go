package interop

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"
)

// A transaction writes its id to the ledger once for each part.
const (
	parts  = 3
	insert = `INSERT INTO ledger (id) VALUES ($1)`
)

func onEachDatabase(t *testing.T, test func(t *testing.T, db *sql.DB)) {
	t.Run("sqlite", func(t *testing.T) { test(t, openSQLite(t)) })
	t.Run("postgres", func(t *testing.T) {
		db, _ := openPostgres(t)
		test(t, db)
	})
}

func openSQLite(t *testing.T) *sql.DB {
	db := open(t, "sqlite", filepath.Join(t.TempDir(), "db")+
		"?_pragma=busy_timeout(30000)&_pragma=journal_mode(wal)&_pragma=synchronous(off)&_pragma=foreign_keys(on)")
	db.SetMaxOpenConns(1) // SQLite has one writer
	execute(t, db, `CREATE TABLE ledger (id integer)`)
	return db
}

// openPostgres also returns the URL of the test's own schema.
func openPostgres(t *testing.T) (*sql.DB, string) {
	server := os.Getenv("AIO_TEST_POSTGRES")
	if server == "" {
		t.Skip("AIO_TEST_POSTGRES is not set")
	}
	u, err := url.Parse(server)
	check(t, err)
	schema, query := "aio_"+strings.ToLower(rand.Text()), u.Query()
	query.Set("search_path", schema)
	query.Set("application_name", schema)
	u.RawQuery = query.Encode()

	admin := open(t, "pgx", server)
	execute(t, admin, `CREATE SCHEMA `+schema)
	t.Cleanup(func() {
		eventually(t, "the server has no connection left", func() bool {
			var n int
			check(t, admin.QueryRow(`SELECT count(*) FROM pg_stat_activity WHERE application_name = $1`, schema).Scan(&n))
			return n == 0
		})
		execute(t, admin, `DROP SCHEMA `+schema+` CASCADE`)
	})
	db := open(t, "pgx", u.String())
	db.SetMaxIdleConns(workers)
	execute(t, db, `CREATE TABLE ledger (id integer)`)
	return db, u.String()
}

func open(t *testing.T, driver, source string) *sql.DB {
	db, err := sql.Open(driver, source)
	check(t, err)
	t.Cleanup(func() {
		eventually(t, "every connection is back in the pool", func() bool { return db.Stats().InUse == 0 })
		check(t, db.Close())
	})
	return db
}

func execute(t *testing.T, db *sql.DB, statement string) {
	t.Helper()
	_, err := db.Exec(statement)
	check(t, err)
}

// audit returns the ids in the ledger, and fails the test if one has only some parts.
func audit(t *testing.T, db *sql.DB) map[int]bool {
	t.Helper()
	rows, err := db.Query(`SELECT id, count(*) FROM ledger GROUP BY id`)
	check(t, err)
	defer rows.Close()
	committed := map[int]bool{}
	for rows.Next() {
		var id, n int
		check(t, rows.Scan(&id, &n))
		if committed[id] = true; n != parts {
			t.Errorf("transaction %d was committed with %d of its %d parts", id, n, parts)
		}
	}
	check(t, rows.Err())
	return committed
}

// isAtomic checks that op commits all of its parts or none. If exact, a transaction is
// there only if op said so; without a protected commit, one may be there all the same.
func isAtomic(t *testing.T, db *sql.DB, exact bool, op operation) {
	t.Helper()
	const n = 1000
	succeeded := underTimeouts(t, n, op)
	stopsCleanly(t, 60, op)
	committed := audit(t, db)
	for id := range n {
		if succeeded[id] != committed[id] && (exact || succeeded[id]) {
			t.Errorf("transaction %d: succeeded = %v, but committed = %v", id, succeeded[id], committed[id])
		}
	}
}
