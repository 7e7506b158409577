package outcome

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/aio-go/aio"
)

type transaction interface {
	Commit() error
	Rollback() error
	RecordError(error)
}

func commits(co *aio.Co, tx transaction) (err error) {
	defer func() {
		if err == nil { // want `a cancellation unwinds with err still nil, .* use Co.Finally`
			err = tx.Commit()
		}
	}()
	co.Yield()
	return nil
}

func commitsAfterAnEarlyReturn(co *aio.Co, tx transaction) (err error) {
	defer func() {
		if err != nil { // want `err still nil`
			return
		}
		tx.Commit()
	}()
	co.Yield()
	return nil
}

func skipsTheUndo(co *aio.Co, conn io.Closer) (_ io.Closer, failure error) {
	defer func() {
		if conn != nil && failure != nil { // want `failure still nil`
			conn.Close()
		}
	}()
	co.Yield()
	return conn, nil
}

func localVariable(co *aio.Co, tx transaction, work func(*aio.Co) error) {
	var err error
	defer func() {
		switch {
		case err != nil: // want `err still nil`
			tx.Rollback()
		default:
			tx.Commit()
		}
	}()
	err = work(co)
}

func settle(tx transaction, err *error) {
	if *err != nil {
		tx.Rollback()
	} else {
		*err = tx.Commit()
	}
}

func throughAPointer(co *aio.Co, tx transaction) (err error) {
	defer settle(tx, &err) // want `err still nil`
	co.Yield()
	return nil
}

// The rest is correct.

func onlyReports(co *aio.Co, tx transaction, f io.Closer) (err error) {
	defer func() {
		if err != nil {
			tx.RecordError(err)
			err = fmt.Errorf("saving: %w", err)
		} else {
			slog.Info("saved")
		}
	}()
	defer func() {
		if closeErr := f.Close(); err == nil {
			err = closeErr
		}
	}()
	defer func() {
		if err := tx.Rollback(); err == nil {
			f.Close()
		}
	}()
	co.Yield()
	return nil
}

func seesThePanic(co *aio.Co, tx transaction) (err error) {
	defer func() {
		if r := recover(); r != nil {
			tx.Rollback()
			panic(r)
		} else if err == nil {
			err = tx.Commit()
		}
	}()
	co.Yield()
	return nil
}

func failsUnlessFinished(co *aio.Co, tx transaction) (err error) {
	err = errors.New("unfinished")
	defer settle(tx, &err)
	co.Yield()
	return nil
}

func usesAFlag(co *aio.Co, tx transaction) (err error) {
	finished := false
	defer func() {
		if finished && err == nil {
			tx.Commit()
		}
		if !finished || err != nil {
			tx.Rollback()
		}
	}()
	co.Yield()
	finished = true
	return nil
}

func neverSuspendsAfterwards(co *aio.Co, tx transaction) (err error) {
	co.Yield()
	defer settle(tx, &err)
	return nil
}

func safeForm(co *aio.Co, tx transaction) error {
	return co.Finally(func() error { co.Yield(); return nil }, time.Second, func(outcome error) error {
		if outcome == nil {
			return tx.Commit()
		}
		return tx.Rollback()
	})
}

func sameEitherWay(co *aio.Co, f io.Closer, logger interface{ Infow(...any) }) (err error) {
	defer func() {
		if err == nil {
			logger.Infow("done", co.Name())
			err = f.Close()
		} else {
			f.Close()
		}
	}()
	co.Yield()
	return nil
}
