package interop

import (
	"context"
	"database/sql"
	"errors"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosql"
	"github.com/jackc/pgx/v5/pgconn"
)

func exec(co *aio.Co, tx *sql.Tx, statement string, args ...any) error {
	return co.Call(func(ctx context.Context) error {
		_, err := tx.ExecContext(ctx, statement, args...)
		return err
	})
}

// writeParts also suspends between statements, where no driver sees the cancellation.
func writeParts(co *aio.Co, write func() error) error {
	for range parts {
		if err := write(); err != nil {
			return err
		}
		co.Yield()
	}
	return nil
}

func TestTxCommitsAllOrNothingAndSaysWhich(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db *sql.DB) {
		isAtomic(t, db, true, func(co *aio.Co, id int) error {
			return aiosql.Tx(co, db, nil, func(tx *sql.Tx) error {
				return writeParts(co, func() error { return exec(co, tx, insert, id) })
			})
		})
	})
}

//aiovet:ignore this is the idiom of plain Go, as it would be pasted into a task
func TestADeferredCommitDoesNotTakeAnUnwindingForSuccess(t *testing.T) {
	type key struct{}
	onEachDatabase(t, func(t *testing.T, db *sql.DB) {
		isAtomic(t, db, false, func(co *aio.Co, id int) (err error) {
			tx, err := aio.Call(co, func(ctx context.Context) (*sql.Tx, error) {
				return db.BeginTx(context.WithValue(ctx, key{}, id), nil) // as a tracing wrapper does
			})
			if err != nil {
				return err
			}
			defer func() {
				if err == nil {
					err = tx.Commit()
				} else {
					_ = tx.Rollback()
				}
			}()
			return writeParts(co, func() error { return exec(co, tx, insert, id) })
		})
	})
}

func TestRowsAreReadByLaterCallsAndGoToTheirOwnCaller(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db *sql.DB) {
		op := func(co *aio.Co, id int) error {
			rows, err := aio.Call(co, func(ctx context.Context) (*sql.Rows, error) {
				return db.QueryContext(ctx, `SELECT CAST($1 AS integer) + column1 FROM (VALUES (0), (1), (2)) AS v`, id)
			})
			if err != nil {
				return err
			}
			defer rows.Close()
			return readParts(co, id, rows)
		}
		underTimeouts(t, 1000, op)
		stopsCleanly(t, 60, op)
	})
}

type cursor interface {
	Next() bool
	Scan(...any) error
	Err() error
}

// readParts reads id, id+1 and so on, each in a Call of its own.
func readParts(co *aio.Co, id int, rows cursor) error {
	for part := range parts {
		got, err := aio.Call(co, func(context.Context) (got int, err error) {
			if !rows.Next() {
				return 0, errors.Join(errors.New("too few rows"), rows.Err())
			}
			return got, rows.Scan(&got)
		})
		if err != nil {
			return err
		}
		if err := wrongReply(got, id+part); err != nil {
			return err
		}
	}
	return nil
}

func TestTxHasGivenItsConnectionBackWhenItEnds(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db *sql.DB) {
		inTx := 0
		underTimeouts(t, 300, func(co *aio.Co, id int) error {
			inTx++
			defer func() {
				if inTx--; db.Stats().InUse > inTx {
					t.Errorf("%d connections are in use by %d transactions", db.Stats().InUse, inTx)
				}
			}()
			return aiosql.Tx(co, db, nil, func(tx *sql.Tx) error { return exec(co, tx, insert, id) })
		})
	})
}

func TestARefusedCommitIsRolledBackAndIsNoUnknownOutcome(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db *sql.DB) {
		execute(t, db, `CREATE TABLE tree (id integer PRIMARY KEY, parent integer REFERENCES tree DEFERRABLE INITIALLY DEFERRED)`)
		run(t, func(co *aio.Co) error {
			var inBody error
			err := aiosql.Tx(co, db, nil, func(tx *sql.Tx) error {
				inBody = exec(co, tx, `INSERT INTO tree VALUES (1, 2)`)
				return inBody
			})
			if err == nil || errors.Is(err, aiosql.ErrUnknownOutcome) {
				t.Errorf("error = %v, want the database's refusal", err)
			}
			return inBody
		})
		// SQLite itself leaves such a transaction open, and its connection would see the row.
		var rows int
		check(t, db.QueryRow(`SELECT count(*) FROM tree`).Scan(&rows))
		if rows != 0 {
			t.Errorf("the table has %d rows", rows)
		}
	})
}

// atCommit has PostgreSQL run a statement in the commit of each write to the ledger.
func atCommit(t *testing.T, db *sql.DB, statement string) {
	execute(t, db, `CREATE FUNCTION at_commit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN `+statement+`; RETURN NULL; END $$`)
	execute(t, db, `CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON ledger INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION at_commit()`)
}

func TestWhatPostgresDoesInTheCommit(t *testing.T) {
	for name, c := range map[string]struct {
		statement string
		holds     func(err error, committed bool) bool
	}{
		"it outlasts the timeout": {`PERFORM pg_sleep(0.02)`, func(err error, committed bool) bool {
			return err == nil && committed
		}},
		"it asks for a retry": {`RAISE serialization_failure`, func(err error, committed bool) bool {
			refusal, ok := errors.AsType[*pgconn.PgError](err)
			return ok && refusal.Code == "40001" && !errors.Is(err, aiosql.ErrUnknownOutcome) && !committed
		}},
		"it hangs up": {`PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(5)`, func(err error, _ bool) bool {
			return errors.Is(err, aiosql.ErrUnknownOutcome)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			db, _ := openPostgres(t)
			atCommit(t, db, c.statement)
			var err error
			run(t, func(co *aio.Co) error {
				err = co.TimeoutAt(time.Time{}, func(d *aio.Deadline) error {
					return aiosql.Tx(co, db, nil, func(tx *sql.Tx) error {
						defer func() { d.Move(time.Now().Add(time.Millisecond)) }()
						return writeParts(co, func() error { return exec(co, tx, insert, 1) })
					})
				})
				return nil
			})
			if committed := audit(t, db)[1]; !c.holds(err, committed) {
				t.Errorf("error = %v, committed = %v", err, committed)
			}
		})
	}
}
