package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosql"
)

var databases = []workload{transactions("Tx-1-statement", 1, 32_000), transactions("Tx-100-statements", 100, 1600)}

func transactions(name string, statements, ops int) workload {
	const callers = 8
	open := func() *sql.DB {
		db := sql.OpenDB(nullDatabase{})
		db.SetMaxIdleConns(callers)
		return db
	}
	return contended(name, callers, ops,
		func(*aio.Co) func(*aio.Co) error {
			db := open()
			return func(co *aio.Co) error {
				return aiosql.Tx(co, db, nil, func(tx *sql.Tx) (err error) {
					for i := 0; i < statements && err == nil; i++ {
						err = co.Call(func(ctx context.Context) error { return errOf(tx.ExecContext(ctx, "update")) })
					}
					return err
				})
			}
		},
		func() func(context.Context) error {
			db := open()
			return func(ctx context.Context) error {
				tx, err := db.BeginTx(ctx, nil)
				if err != nil {
					return err
				}
				defer tx.Rollback() //nolint:errcheck // it follows an error or the commit
				for range statements {
					if _, err := tx.ExecContext(ctx, "update"); err != nil {
						return err
					}
				}
				return tx.Commit()
			}
		})
}

// A nullDatabase is a driver, connection and transaction that do nothing, so that
// only the way to them is timed.
type nullDatabase struct{}

func (d nullDatabase) Connect(context.Context) (driver.Conn, error) { return d, nil }
func (d nullDatabase) Driver() driver.Driver                        { return d }
func (d nullDatabase) Open(string) (driver.Conn, error)             { return d, nil }
func (d nullDatabase) Begin() (driver.Tx, error)                    { return d, nil }
func (nullDatabase) Prepare(string) (driver.Stmt, error)            { return nil, errors.ErrUnsupported }
func (nullDatabase) Close() error                                   { return nil }
func (nullDatabase) Commit() error                                  { return nil }
func (nullDatabase) Rollback() error                                { return nil }

func (nullDatabase) ExecContext(context.Context, string, []driver.NamedValue) (driver.Result, error) {
	return driver.ResultNoRows, nil
}
