package aiosql_test

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosql"
)

func ExampleTx() {
	ledger := new(store) // stands for any driver
	db := ledger.open()
	defer db.Close()

	transfer := func(co *aio.Co, pause time.Duration) error {
		return aiosql.Tx(co, db, nil, func(tx *sql.Tx) error {
			for _, statement := range []string{"debit", "credit"} {
				err := co.Call(func(ctx context.Context) error {
					_, err := tx.ExecContext(ctx, statement)
					return err
				})
				if err != nil {
					return err
				}
				co.Sleep(pause)
			}
			return nil
		})
	}
	_ = aio.Run(context.Background(), func(co *aio.Co) error {
		err := co.Timeout(10*time.Millisecond, func() error { return transfer(co, time.Hour) })
		fmt.Println(err, ledger.committed())
		err = transfer(co, 0)
		fmt.Println(err, ledger.committed())
		return nil
	})
	// Output:
	// aio: timed out []
	// <nil> [debit credit]
}
