// Package aiosql runs a [database/sql] transaction in a task, so that a cancellation
// neither commits half of it nor cuts its commit short.
//
// Everything else in database/sql needs only [aio.Call]. The file docs/sql.md shows how.
package aiosql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/aio-go/aio"
)

// ErrUnknownOutcome is wrapped by the error of a commit that the database did not
// answer. The transaction is either all there or not there at all, and only the
// database can say which. Run it again only if that is safe to do twice.
var ErrUnknownOutcome = errors.New("aiosql: the outcome of the commit is unknown")

const (
	// bound is how long a commit or a rollback may take before the driver is told to stop.
	bound = 10 * time.Second

	// hardBound is when a driver that has not stopped is abandoned.
	hardBound = bound + time.Second
)

// Tx runs body in a transaction on db, and commits only if body returns nil. If body
// fails, panics or is cancelled, Tx rolls back. It suspends to begin and to end the
// transaction. opts may be nil.
//
// body runs in the task, and makes its statements in [aio.Call]. It must leave Commit and
// Rollback to Tx. If a timeout inside body interrupts a statement, body must return that
// error: the database may have ended the transaction, and SQLite then commits each later
// statement by itself.
//
// The commit and the rollback are protected from cancellation, for 10 seconds. If the
// commit takes longer, or loses its connection, the error is [ErrUnknownOutcome] and
// not a timeout. Any other error means that nothing was committed.
//
// Tx gives the connection back to db before it ends. It does not wait for that if the
// driver ignores its ctx, or if an enclosing [aio.Co.Cleanup] has passed its bound.
//
// If cancelled, Tx rolls back and the unwinding goes on. But once body has returned nil,
// Tx returns the commit's result, and the next call that could suspend throws.
func Tx(co *aio.Co, db *sql.DB, opts *sql.TxOptions, body func(*sql.Tx) error) error {
	t := &transaction{co: co}
	defer t.abandon()
	return co.Finally(func() error {
		tx, err := t.begin(db, opts)
		if err != nil {
			return err
		}
		co.Checkpoint()
		return body(tx)
	}, 2*hardBound, func(outcome error) (err error) {
		if outcome == nil {
			err = t.commit()
		}
		for t.open.Load() != nil { // a loop, since aiotest.SweepFaults fails a Call without running it
			err = errors.Join(err, t.rollback())
		}
		return err
	})
}

// A transaction is the task's side of a session.
type transaction struct {
	co *aio.Co
	// Whoever takes the session out ends it. An abandoned Call may race the task for it.
	open atomic.Pointer[session]
}

func (t *transaction) begin(db *sql.DB, opts *sql.TxOptions) (*sql.Tx, error) {
	return aio.Call(t.co, func(ctx context.Context) (*sql.Tx, error) {
		s, err := begin(ctx, db, opts)
		if err != nil {
			return nil, fmt.Errorf("aiosql: begin: %w", err)
		}
		// ctx ends before the task unwinds, so either this sees that or the task sees s.
		if t.open.Store(s); ctx.Err() != nil {
			t.open.Swap(nil).rollback()
			return nil, ctx.Err()
		}
		return s.tx, nil
	})
}

func (t *transaction) commit() error {
	t.co.Checkpoint() // past an enclosing bound no commit is sent, so the outcome is known
	return t.co.Catch(
		func() error { return t.end((*session).commit, errNoAnswer) },
		func(error) error { return fmt.Errorf("%w: an enclosing Cleanup ran out of time", ErrUnknownOutcome) })
}

var errSlowRollback = fmt.Errorf("aiosql: nothing was committed, but the rollback did not end within %v", bound)

func (t *transaction) rollback() error {
	return t.end(func(s *session) error { s.rollback(); return nil }, errSlowRollback)
}

// end ends the session in the given way, and returns late if it had to abandon that.
func (t *transaction) end(how func(*session) error, late error) error {
	err := late
	_ = t.co.Cleanup(hardBound, func() error {
		err = t.co.Call(func(context.Context) error {
			if s := t.open.Swap(nil); s != nil {
				return how(s)
			}
			return sql.ErrTxDone
		})
		return nil
	})
	return err
}

// abandon rolls back for a task that could no longer suspend to do so.
func (t *transaction) abandon() {
	if s := t.open.Swap(nil); s != nil {
		go s.rollback()
	}
}
