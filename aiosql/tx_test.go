package aiosql_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosql"
	"github.com/aio-go/aio/aiotest"
)

var (
	errRefused = errors.New("refused")
	second     = step{takes: time.Second}
	whole      = []string{"debit", "credit"}
)

func write(co *aio.Co, tx *sql.Tx) error {
	for _, line := range whole {
		if _, err := aio.Call(co, func(ctx context.Context) (sql.Result, error) { return tx.ExecContext(ctx, line) }); err != nil {
			return err
		}
	}
	return nil
}

func transfer(co *aio.Co, db *sql.DB) error {
	return aiosql.Tx(co, db, nil, func(tx *sql.Tx) error { return write(co, tx) })
}

// settled checks what must hold as soon as Tx has ended.
func settled(t *testing.T, s *store, db *sql.DB, committed bool) {
	t.Helper()
	if got := s.committed(); committed && !slices.Equal(got, whole) || !committed && len(got) > 0 {
		t.Errorf("the store has %q; want a commit: %v", got, committed)
	}
	if n := db.Stats().InUse; n != 0 {
		t.Errorf("%d connections are in use", n)
	}
}

func TestCancelledOrFailedAnywhereItCommitsAllOrNothingAndSaysWhich(t *testing.T) {
	deaf, quick := step{takes: time.Second, deaf: true}, step{takes: time.Millisecond}
	for name, steps := range map[string][4]step{
		"instant": {},
		"quick":   {quick, quick, quick, quick},
		"slow":    {second, second, second, second},
		"deaf":    {quick, deaf, deaf, deaf},
	} {
		t.Run(name, func(t *testing.T) {
			aiotest.SweepFaults(t, func(t *testing.T, co *aio.Co) error {
				s := &store{begin: steps[0], exec: steps[1], commit: steps[2], rollback: steps[3]}
				db := s.open()
				defer db.Close()
				task := aiotest.Target(co, func(co *aio.Co) error { return transfer(co, db) })
				_, err := task.Await(co)
				settled(t, s, db, err == nil)
				if task.Failed() && !errors.Is(err, aiotest.ErrInjected) {
					return err
				}
				return nil
			})
		})
	}
}

func TestEachEnding(t *testing.T) {
	const never = time.Hour
	for name, c := range map[string]struct {
		store   *store
		after   func(*aio.Co, *sql.Tx) error // the end of body
		timeout time.Duration
		want    error
		says    string
		takes   time.Duration
	}{
		"success":            {store: &store{commit: second}, takes: time.Second},
		"a refused begin":    {store: &store{begin: step{err: errRefused}}, want: errRefused, says: "begin"},
		"a failed statement": {store: &store{exec: step{err: errRefused}, rollback: second}, want: errRefused, takes: time.Second},
		"a refused commit":   {store: &store{commit: step{err: errRefused}}, want: errRefused, says: "commit"},
		"only bad connections": {
			store: &store{begin: step{err: driver.ErrBadConn}}, want: driver.ErrBadConn},
		"a panic": {
			store: &store{}, after: func(*aio.Co, *sql.Tx) error { panic(errRefused) }, want: errRefused},
		"a timeout in begin": {
			store: &store{begin: step{takes: never}}, timeout: time.Second, want: aio.ErrTimeout, takes: time.Second + 10*time.Millisecond},
		"a timeout in a statement": {
			store: &store{exec: step{takes: never}}, timeout: time.Second, want: aio.ErrTimeout, takes: time.Second},
		"a timeout in the commit": {
			store: &store{commit: step{takes: 9 * time.Second}}, timeout: time.Second, takes: 9 * time.Second},
		"a timeout that body was shown as an error, and ignored": {
			store: &store{}, timeout: time.Second, want: aio.ErrTimeout, takes: time.Second,
			after: func(co *aio.Co, _ *sql.Tx) error {
				_ = co.Intercept(func() error { co.Sleep(never); return nil })
				return nil
			}},
		"a commit that hangs": {
			store: &store{commit: step{takes: never}}, want: aiosql.ErrUnknownOutcome, says: "within 10s", takes: 10 * time.Second},
		"a commit that hangs under a timeout": {
			store: &store{commit: step{takes: never}}, timeout: time.Second, want: aiosql.ErrUnknownOutcome, takes: 10 * time.Second},
		"a connection lost in the driver's own words": {
			store: &store{commit: step{err: errRefused, hangs: true}}, want: aiosql.ErrUnknownOutcome, says: "refused"},
		"a bad connection in the commit": {
			store: &store{commit: step{err: driver.ErrBadConn}}, want: aiosql.ErrUnknownOutcome},
		"an end of input in the commit": {
			store: &store{commit: step{err: io.ErrUnexpectedEOF}}, want: aiosql.ErrUnknownOutcome},
		"a socket's timeout in the commit": {
			store: &store{commit: step{err: os.ErrDeadlineExceeded}}, want: aiosql.ErrUnknownOutcome},
		"a rollback that hangs": {
			store: &store{exec: step{err: errRefused}, rollback: step{takes: never}}, want: errRefused, takes: 10 * time.Second},
		"a body that rolls back": {
			store: &store{}, want: aiosql.ErrUnknownOutcome, says: "leave to Tx",
			after: func(co *aio.Co, tx *sql.Tx) error {
				return co.Call(func(context.Context) error { return tx.Rollback() })
			}},
	} {
		t.Run(name, func(t *testing.T) {
			aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
				db := c.store.open()
				defer db.Close()
				if c.timeout == 0 {
					c.timeout = never
				}
				start := time.Now()
				err := co.Recover(func() error {
					return co.Timeout(c.timeout, func() error {
						return aiosql.Tx(co, db, nil, func(tx *sql.Tx) error {
							if err := write(co, tx); err != nil || c.after == nil {
								return err
							}
							return c.after(co, tx)
						})
					})
				})
				if !errors.Is(err, c.want) || !strings.Contains(fmt.Sprint(err), c.says) {
					t.Errorf("error = %v, want %v, with %q", err, c.want, c.says)
				}
				for _, other := range []error{aiosql.ErrUnknownOutcome, aio.ErrTimeout, driver.ErrBadConn} {
					if errors.Is(err, other) && !errors.Is(c.want, other) {
						t.Errorf("error = %v, which is also %v", err, other)
					}
				}
				if took := time.Since(start); took != c.takes {
					t.Errorf("took %v, want %v", took, c.takes)
				}
				settled(t, c.store, db, c.want == nil)
				return nil
			})
		})
	}
}

func TestTheWaitForAConnectionCanBeCancelled(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		s := new(store)
		db := s.open()
		defer db.Close()
		db.SetMaxOpenConns(1)
		err := aiosql.Tx(co, db, nil, func(tx *sql.Tx) error {
			if err := co.Timeout(time.Second, func() error { return transfer(co, db) }); !errors.Is(err, aio.ErrTimeout) {
				t.Errorf("the second transaction: %v", err)
			}
			return write(co, tx)
		})
		settled(t, s, db, true)
		return err
	})
}

func TestConnectionsThatDiedInThePoolArePassedOver(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		s := &store{begin: second}
		db := s.open()
		defer db.Close()
		db.SetMaxIdleConns(8)
		if _, err := aio.Map(co, 0, make([]int, 8), func(co *aio.Co, _ int) (int, error) { return 0, transfer(co, db) }); err != nil {
			return err
		}
		s.epoch, s.lines = 1, nil
		err := transfer(co, db)
		settled(t, s, db, true)
		return err
	})
}

func TestOptionsReachTheDriver(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		s := new(store)
		db := s.open()
		defer db.Close()
		err := aiosql.Tx(co, db, &sql.TxOptions{ReadOnly: true}, func(*sql.Tx) error { return nil })
		if !s.options.ReadOnly {
			t.Error("the transaction was not read-only")
		}
		return err
	})
}

// A Call is abandoned in most of these, which aiotest would not allow.
func TestPastAHardBoundTheConnectionStillComesBack(t *testing.T) {
	stuck := step{takes: time.Minute, deaf: true}
	for name, c := range map[string]struct {
		store              *store
		outer, takes       time.Duration
		unknown, committed bool
	}{
		"its own, in the commit":       {&store{commit: stuck}, time.Hour, 11 * time.Second, true, true},
		"its own, in the rollback":     {&store{exec: step{err: errRefused}, rollback: stuck}, time.Hour, 11 * time.Second, false, false},
		"an outer one, in begin":       {&store{begin: stuck, rollback: step{deaf: true}}, time.Second, time.Second, false, false},
		"an outer one, in a statement": {&store{exec: step{takes: time.Minute}}, time.Second, time.Second, false, false},
		"an outer one, in the commit":  {&store{commit: step{takes: 2 * time.Second}}, time.Second, time.Second, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				db := c.store.open()
				defer db.Close()
				err := aio.Run(t.Context(), func(co *aio.Co) error {
					start := time.Now()
					err := co.Cleanup(c.outer, func() error { return transfer(co, db) })
					if took := time.Since(start); err == nil || errors.Is(err, aiosql.ErrUnknownOutcome) != c.unknown || took != c.takes {
						t.Errorf("after %v: %v", took, err)
					}
					co.Sleep(time.Hour)
					return nil
				}, aio.WithLogger(slog.New(slog.DiscardHandler)))
				if err != nil {
					t.Error(err)
				}
				settled(t, c.store, db, c.committed)
			})
		})
	}
}
