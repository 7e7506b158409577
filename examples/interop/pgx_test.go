package interop

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

func openPool(t *testing.T) (*pgxpool.Pool, *sql.DB) {
	db, source := openPostgres(t)
	pool, err := pgxpool.New(context.Background(), source)
	check(t, err)
	t.Cleanup(func() {
		eventually(t, "every connection is back in the pool", func() bool { return pool.Stat().AcquiredConns() == 0 })
		pool.Close()
	})
	return pool, db
}

func writeNative(co *aio.Co, tx pgx.Tx, id int) error {
	return writeParts(co, func() error {
		return co.Call(func(ctx context.Context) error {
			_, err := tx.Exec(ctx, insert, id)
			return err
		})
	})
}

func TestPgxInFinallyCommitsAllOrNothingAndSaysWhich(t *testing.T) {
	pool, db := openPool(t)
	isAtomic(t, db, true, func(co *aio.Co, id int) error {
		tx, err := aio.Call(co, pool.Begin)
		if err != nil {
			return err
		}
		return co.Finally(func() error { return writeNative(co, tx, id) }, 10*time.Second, func(outcome error) error {
			if outcome == nil {
				return co.Call(tx.Commit)
			}
			_ = co.Call(tx.Rollback) // fails if an interrupted statement has closed the connection
			return nil
		})
	})
}

//aiovet:ignore this is the idiom of plain Go, as it would be pasted into a task
func TestPgxRefusesADeferredCommitUnderTheCtxOfBegin(t *testing.T) {
	pool, db := openPool(t)
	isAtomic(t, db, false, func(co *aio.Co, id int) (err error) {
		var scope context.Context
		tx, err := aio.Call(co, func(ctx context.Context) (pgx.Tx, error) {
			scope = ctx
			return pool.Begin(ctx)
		})
		if err != nil {
			return err
		}
		defer func() {
			if err == nil {
				err = tx.Commit(scope)
			} else {
				_ = tx.Rollback(scope)
			}
		}()
		return writeNative(co, tx, id)
	})
}

func TestPgxRowsGoToTheirOwnCaller(t *testing.T) {
	pool, _ := openPool(t)
	op := func(co *aio.Co, id int) error {
		rows, err := aio.Call(co, func(ctx context.Context) (pgx.Rows, error) {
			return pool.Query(ctx, `SELECT generate_series($1::integer, $1 + 2)`, id)
		})
		if err != nil {
			return err
		}
		defer rows.Close()
		return readParts(co, id, rows)
	}
	underTimeouts(t, 1000, op)
	stopsCleanly(t, 60, op)
}
