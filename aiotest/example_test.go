package aiotest_test

import (
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiotest"
)

// transfer would lose the money, if cancelled in its Sleep, without Finally.
func transfer(co *aio.Co, from, to *int, amount int) error {
	*from -= amount
	return co.Finally(func() error {
		co.Sleep(time.Second)
		*to += amount
		return nil
	}, time.Minute, func(outcome error) error {
		if outcome != nil {
			co.Sleep(time.Second)
			*from += amount
		}
		return nil
	})
}

func moneyIsKept(t *testing.T, co *aio.Co) error {
	a, b := 100, 0
	task := aiotest.Target(co, func(co *aio.Co) error { return transfer(co, &a, &b, 30) })
	aio.Wait(co, aio.AllDone, task)
	if a+b != 100 {
		t.Errorf("the accounts hold %d and %d", a, b)
	}
	return nil
}

func testTransfer(t *testing.T) {
	aiotest.Run(t, moneyIsKept)
	aiotest.Sweep(t, moneyIsKept)
	aiotest.Shuffle(t, 20, moneyIsKept)
}

func Example() {
	_ = testTransfer // name it TestTransfer, and go test runs it
}
