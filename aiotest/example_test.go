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

// testTransfer is the body of TestTransfer.
func testTransfer(t *testing.T) {
	aiotest.Sweep(t, moneyIsKept)
	aiotest.Shuffle(t, 2, moneyIsKept)
}

// Each way to disturb the transfer is a subtest.
func Example() {
	goTest("TestTransfer") // runs go test -v -run TestTransfer, and prints the verdicts
	// Output:
	// --- PASS: TestTransfer
	// --- PASS: TestTransfer/task1-start
	// --- PASS: TestTransfer/task1-wait1-parked
	// --- PASS: TestTransfer/task1-wait1-parked/task1-wait2-parked
	// --- PASS: TestTransfer/task1-wait1-parked/task1-wait2-woken
	// --- PASS: TestTransfer/task1-wait1-woken
	// --- PASS: TestTransfer/task1-wait1-woken/task1-wait2-parked
	// --- PASS: TestTransfer/task1-wait1-woken/task1-wait2-woken
	// --- PASS: TestTransfer/seed-1
	// --- PASS: TestTransfer/seed-2
}
