package aiosql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"time"
)

// beginPatience is how long a BEGIN that has been sent may go on after a cancellation.
// It is one round trip, and most drivers can interrupt it only by closing the connection.
const beginPatience = 10 * time.Millisecond

var errNoAnswer = fmt.Errorf("%w: no answer within %v", ErrUnknownOutcome, bound)

// A session is an open transaction and its connection. Its methods block.
type session struct {
	// Holding the connection lets a rollback by database/sql itself be waited for, and a
	// failed commit be followed by a ping.
	conn *sql.Conn
	tx   *sql.Tx

	// database/sql rolls back when the ctx of BeginTx ends, and drivers commit under it.
	// So that ctx is not the task's.
	life      context.Context
	interrupt context.CancelFunc
}

// begin passes over connections that have died in the pool, as [sql.DB.BeginTx] does.
func begin(ctx context.Context, db *sql.DB, opts *sql.TxOptions) (*session, error) {
	for spare := db.Stats().Idle + 1; ; spare-- {
		conn, err := db.Conn(ctx)
		if err != nil {
			return nil, err
		}
		s, err := beginOn(ctx, conn, opts)
		if spare == 0 || !errors.Is(err, driver.ErrBadConn) {
			return s, err
		}
	}
}

func beginOn(ctx context.Context, conn *sql.Conn, opts *sql.TxOptions) (s *session, err error) {
	life, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	returned := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		select {
		case <-returned:
		case <-time.After(beginPatience):
			interrupt()
		}
	})
	s = &session{conn: conn, life: life, interrupt: interrupt}
	s.tx, err = conn.BeginTx(life, opts)
	stop()
	close(returned)
	if err == nil {
		return s, nil
	}
	if life.Err() != nil {
		err = ctx.Err()
	}
	s.close()
	return nil, err
}

func (s *session) commit() error {
	defer time.AfterFunc(bound, s.interrupt).Stop()
	err := s.tx.Commit()
	switch {
	case err == nil:
	case errors.Is(err, sql.ErrTxDone):
		err = fmt.Errorf("%w: body has called Commit or Rollback, which it must leave to Tx", ErrUnknownOutcome)
	case s.life.Err() != nil:
		err = errNoAnswer
	case !s.answered(err):
		// Not wrapped: a timeout or a bad connection would invite a retry.
		err = fmt.Errorf("%w: the connection was lost: %s", ErrUnknownOutcome, err.Error())
	default:
		err = fmt.Errorf("aiosql: commit: %w", err)
	}
	s.close()
	return err
}

// answered reports whether err is the database's own refusal. Each driver has its own
// words for a lost connection, but none can use one again.
func (s *session) answered(err error) bool {
	var network net.Error
	if errors.As(err, &network) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return false // a driver need not implement Ping
	}
	return s.conn.PingContext(s.life) == nil
}

// rollback does nothing if s is nil. It has no error: drivers refuse to roll back what
// an interrupted statement has ended already, and in no case is anything committed.
func (s *session) rollback() {
	if s == nil {
		return
	}
	defer time.AfterFunc(bound, s.interrupt).Stop()
	_ = s.tx.Rollback()
	s.close()
}

func (s *session) close() {
	_ = s.conn.Close() // fails only if the driver has had it closed already
	s.interrupt()
}
