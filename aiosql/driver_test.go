package aiosql_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"slices"
	"sync"
	"time"
)

// A step is how the database treats one kind of statement.
type step struct {
	takes time.Duration
	deaf  bool // to its ctx
	err   error
	hangs bool // the connection up
}

// A store is a database of lines, in memory. A statement's text is the line that it adds.
// Like pgx, it ends a transaction under the ctx of its beginning, and gives up a
// connection on which it was interrupted.
type store struct {
	begin, exec, commit, rollback step

	mu      sync.Mutex
	lines   []string
	epoch   int // connections of an earlier one are dead
	options driver.TxOptions
}

var errClosed = errors.New("store: connection closed")

func (s *store) committed() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.lines)
}

func (s *store) open() *sql.DB         { return sql.OpenDB(s) }
func (s *store) Driver() driver.Driver { return nil }

func (s *store) Connect(context.Context) (driver.Conn, error) {
	return &conn{store: s, born: s.epoch}, nil
}

type conn struct {
	*store
	born    int
	broken  bool
	ctx     context.Context
	pending []string
}

func (c *conn) do(ctx context.Context, s step) error {
	if c.broken {
		return errClosed
	}
	if s.deaf {
		ctx = context.Background()
	}
	select {
	case <-time.After(s.takes):
		c.broken = s.hangs
		return s.err
	case <-ctx.Done():
		c.broken = true
		return errors.New("store: interrupted")
	}
}

func (c *conn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	if c.broken || c.born != c.epoch {
		return nil, driver.ErrBadConn
	}
	c.mu.Lock()
	c.ctx, c.pending, c.options = ctx, nil, options
	c.mu.Unlock()
	return c, c.do(ctx, c.begin)
}

func (c *conn) ExecContext(ctx context.Context, line string, _ []driver.NamedValue) (driver.Result, error) {
	c.pending = append(c.pending, line)
	return driver.RowsAffected(1), c.do(ctx, c.exec)
}

func (c *conn) Commit() error {
	err := c.do(c.ctx, c.commit)
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.lines = append(c.lines, c.pending...)
	}
	return err
}

func (c *conn) Rollback() error                     { return c.do(c.ctx, c.rollback) }
func (c *conn) Ping(ctx context.Context) error      { return c.do(ctx, step{}) }
func (c *conn) Close() error                        { return nil }
func (c *conn) Begin() (driver.Tx, error)           { return nil, errors.ErrUnsupported }
func (c *conn) Prepare(string) (driver.Stmt, error) { return nil, errors.ErrUnsupported }
