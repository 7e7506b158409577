package fixes

import (
	"io/fs"
	"time"

	tasks "github.com/aio-go/aio"
)

func sleeps(c *tasks.Co) error {
	time.Sleep(time.Second)       // want `time.Sleep blocks`
	<-time.After(2 * time.Second) // want `a channel receive blocks`
	return c.Timeout(time.Minute, func() error {
		time.Sleep(time.Second) // want `time.Sleep blocks`
		return nil
	})
}

func channels(co *tasks.Co, in <-chan int, out chan<- float64, errs chan error) {
	<-in          // want `a channel receive blocks`
	a := <-in     // want `a channel receive blocks`
	b, ok := <-in // want `a channel receive blocks`
	out <- 1      // want `a channel send blocks`
	errs <- nil   // want `a channel send blocks`
	println(a, b, ok)
}

func captures(co *tasks.Co) {
	co.Go(func(*tasks.Co) error {
		co.Yield() // want `belongs to another task`
		co.Yield() // want `belongs to another task`
		return nil
	})
	co.Go(func(_ *tasks.Co) error {
		co.Yield() // want `belongs to another task`
		return nil
	})
	co.Go(func(child *tasks.Co) error {
		co.Yield() // want `belongs to another task`
		return nil
	})
}

func cancels(co *tasks.Co) error {
	t := co.Go(sleeps)
	co.Yield()
	t.Cancel() // want `nothing waits for t`
	return nil
}

func noMechanicalFix(co *tasks.Co, in <-chan int, errs chan error) {
	println(<-in)                         // want `a channel receive blocks`
	errs <- &fs.PathError{}               // want `a channel send blocks`
	co.After(0, func() { time.Sleep(1) }) // want `time.Sleep blocks`
	defer time.Sleep(1)                   // want `time.Sleep blocks`
	defer func() { <-in }()               // want `a channel receive blocks`
	co.Go(func(*tasks.Co) error {
		time.Sleep(1) // want `time.Sleep blocks`
		return nil
	})
	for co := range 2 {
		time.Sleep(time.Duration(co)) // want `time.Sleep blocks`
	}
}
