// Retry repeats a failing call, with a timeout for each attempt and a growing,
// jittered pause between them.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	"github.com/aio-go/aio"
)

// errPermanent marks a failure that another attempt would not cure.
var errPermanent = errors.New("permanent failure")

type policy struct {
	attempts        int
	timeout         time.Duration // for each attempt
	pause, maxPause time.Duration // the pause doubles, up to maxPause
}

// retry calls fn until it succeeds, fails for good or has had its attempts.
//
// If cancelled, retry unwinds from the attempt or the pause. It has no code for
// that: an attempt's own timeout comes back as an error, and the caller's does not,
// so the two cannot be confused.
func (p policy) retry(co *aio.Co, fn func() error) error {
	for attempt, pause := 1, p.pause; ; attempt, pause = attempt+1, min(2*pause, p.maxPause) {
		err := co.Timeout(p.timeout, fn)
		if err == nil {
			return nil
		}
		if attempt >= p.attempts || errors.Is(err, errPermanent) {
			return fmt.Errorf("attempt %d: %w", attempt, err)
		}
		co.Sleep(pause - rand.N(pause/2+1)) // so that clients do not all return at once
	}
}

func main() {
	p := policy{attempts: 5, timeout: 100 * time.Millisecond, pause: 20 * time.Millisecond, maxPause: time.Second}
	err := aio.Run(context.Background(), func(co *aio.Co) error {
		calls := 0
		return p.retry(co, func() error {
			switch calls++; calls {
			case 1:
				fmt.Println("the server refuses")
				return errors.New("connection refused")
			case 2:
				fmt.Println("the server hangs")
				co.Sleep(time.Hour)
			}
			fmt.Println("the server answers call", calls)
			return nil
		})
	})
	if err != nil {
		log.Fatal(err)
	}
}
