package aio_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aio-go/aio"
)

// must runs main, and prints what Run returns if that is not nil.
func must(main func(*aio.Co) error) {
	if err := aio.Run(context.Background(), main); err != nil {
		fmt.Println("Run:", err)
	}
}

// A future leaves PENDING once.
func ExampleFuture() {
	must(func(co *aio.Co) error {
		answer, unwanted := aio.NewFuture[int](co), aio.NewFuture[int](co)
		fmt.Println(answer.State())

		fmt.Println(answer.SetResult(42), answer.State())
		fmt.Println(errors.Is(answer.SetResult(43), aio.ErrInvalidState))
		fmt.Println(answer.Cancel())
		fmt.Println(answer.Await(co))

		fmt.Println(unwanted.Cancel(), unwanted.State())
		return nil
	})
	// Output:
	// PENDING
	// <nil> FINISHED
	// true
	// false
	// 42 <nil>
	// true CANCELLED
}

// Cancel only asks. The worker unwinds on a later turn.
func ExampleTask_Cancel() {
	must(func(co *aio.Co) error {
		worker := co.Go(func(co *aio.Co) error {
			defer fmt.Println("worker: deferred call")
			return co.Catch(func() error {
				co.Sleep(time.Second)
				return nil
			}, func(error) error {
				fmt.Println("worker: handler")
				return nil // the unwinding goes on by itself
			})
		})
		co.Sleep(100 * time.Millisecond)
		worker.Cancel()
		fmt.Println("done after Cancel:", worker.Done())

		_, err := worker.Await(co)
		fmt.Println("awaiter:", worker.State(), errors.Is(err, aio.ErrCancelled))
		return nil
	})
	// Output:
	// done after Cancel: false
	// worker: handler
	// worker: deferred call
	// awaiter: CANCELLED true
}

// The waiter gives up, and the work goes on.
func ExampleShield() {
	must(func(co *aio.Co) error {
		task := aio.Spawn(co, func(co *aio.Co) (string, error) {
			co.Sleep(300 * time.Millisecond)
			return "ok", nil
		})
		_, err := aio.WaitFor(co, 100*time.Millisecond, aio.Shield(task))
		fmt.Println(err, task.State())
		fmt.Println(task.Await(co))
		return nil
	})
	// Output:
	// aio: timed out PENDING
	// ok <nil>
}

// A handler can refuse a cancellation, and the task then ends normally.
func ExampleCo_Uncancel() {
	must(func(co *aio.Co) error {
		task := aio.Spawn(co, func(co *aio.Co) (string, error) {
			result := "finished"
			err := co.Catch(func() error {
				co.Sleep(time.Hour)
				return nil
			}, func(error) error {
				fmt.Println("cancelling:", co.Cancelling())
				co.Uncancel()
				result = "cleaned"
				return nil
			})
			return result, err
		})
		co.Yield()
		task.Cancel()
		result, err := task.Await(co)
		fmt.Println(result, task.Cancelled())
		return err
	})
	// Output:
	// cancelling: 1
	// cleaned false
}

// Only a real suspension delivers a cancellation.
func ExampleCo_Yield() {
	must(func(co *aio.Co) error {
		done := aio.NewFuture[string](co)
		_ = done.SetResult("a done future is no cancellation point")

		var task *aio.Task[struct{}]
		task = co.Go(func(co *aio.Co) error {
			task.Cancel()
			text, _ := done.Await(co)
			fmt.Println(text)
			for i := 1; ; i++ {
				if i%1000 == 0 {
					fmt.Println("but Yield is, after step", i)
					co.Yield()
				}
			}
		})
		_, err := task.Await(co)
		fmt.Println(err)
		return nil
	})
	// Output:
	// a done future is no cancellation point
	// but Yield is, after step 1000
	// aio: cancelled
}

// cancelTwice starts fn, cancels it on two turns, and returns its error.
func cancelTwice(co *aio.Co, fn func(*aio.Co) error) error {
	task := co.Go(fn)
	for range 2 {
		co.Yield()
		task.Cancel()
	}
	_, err := task.Await(co)
	return err
}

// nack hands a job back to a broker that never answers.
func nack(co *aio.Co) error {
	fmt.Println("nack sent")
	_, err := aio.NewFuture[struct{}](co).Await(co)
	return err
}

// The trap: a plain deferred call is neither protected nor bounded. It would wait
// for the dead broker forever, and a second request cuts it off without a trace.
func Example_doubleCancel() {
	must(func(co *aio.Co) error {
		fmt.Println(cancelTwice(co, func(co *aio.Co) error {
			defer func() { fmt.Println("nack returned:", nack(co)) }() //aiovet:ignore this shows the trap
			co.Sleep(time.Hour)
			return nil
		}))
		return nil
	})
	// Output:
	// nack sent
	// aio: cancelled
}

// The cleanup outlasts the second request, ends at its bound, and is known to
// have failed.
func ExampleCo_Finally() {
	must(func(co *aio.Co) error {
		fmt.Println(cancelTwice(co, func(co *aio.Co) error {
			work := func() error { co.Sleep(time.Hour); return nil }
			return co.Finally(work, 50*time.Millisecond, func(outcome error) error {
				fmt.Println("outcome:", outcome)
				return nack(co)
			})
		}))
		return nil
	})
	// Output:
	// outcome: aio: cancelled
	// nack sent
	// aio: cancelled
	// aio: timed out
}

// A group takes back its own cancellation, and lets one from outside pass.
func ExampleCo_Group() {
	must(func(co *aio.Co) error {
		task := co.Go(func(co *aio.Co) error {
			err := co.Group(func(g *aio.Group) error {
				g.Go(func(*aio.Co) error { return errors.New("child failed") })
				co.Sleep(time.Hour) // the failure cancels this
				return nil
			})
			fmt.Printf("its own: %v, cancelling %d\n", err, co.Cancelling())

			defer func() { fmt.Println("from outside: cancelling", co.Cancelling()) }()
			return co.Group(func(g *aio.Group) error {
				g.Go(func(co *aio.Co) error { co.Sleep(time.Hour); return nil })
				return nil
			})
		})
		for range 10 {
			co.Yield() // until the task is in its second group
		}
		err := co.CancelAndWait(task)
		fmt.Println(task.State())
		return err
	})
	// Output:
	// its own: child failed, cancelling 0
	// from outside: cancelling 1
	// CANCELLED
}

func ExampleCo_Timeout() {
	must(func(co *aio.Co) error {
		err := co.Timeout(10*time.Millisecond, func() error {
			defer fmt.Println("unwinding")
			co.Sleep(time.Hour)
			return nil
		})
		fmt.Println(errors.Is(err, aio.ErrTimeout))
		return nil
	})
	// Output:
	// unwinding
	// true
}

// The timeout waits for the protected stretch, and is thrown after it.
func ExampleCo_Cleanup() {
	must(func(co *aio.Co) error {
		fmt.Println(co.Timeout(0, func() error {
			if err := co.Cleanup(time.Minute, func() error {
				co.Sleep(10 * time.Millisecond)
				fmt.Println("flushed")
				return nil
			}); err != nil {
				return err
			}
			co.Yield()
			return errors.New("not reached")
		}))
		return nil
	})
	// Output:
	// flushed
	// aio: timed out
}

func ExampleIsOnly() {
	for _, flushed := range []error{nil, errors.New("the disk is full")} {
		ctx, interrupt := context.WithCancel(context.Background())
		err := aio.Run(ctx, func(co *aio.Co) error {
			serve := func() error {
				interrupt() // as signal.NotifyContext would
				co.Sleep(time.Hour)
				return nil
			}
			return co.Finally(serve, time.Second, func(error) error { return flushed })
		})
		fmt.Println("Is:", errors.Is(err, aio.ErrCancelled), "IsOnly:", aio.IsOnly(err, aio.ErrCancelled))
	}
	// Output:
	// Is: true IsOnly: true
	// Is: true IsOnly: false
}

func ExampleCo_Recover() {
	must(func(co *aio.Co) error {
		err := co.Recover(func() error { panic("bad input") })
		if p, ok := errors.AsType[*aio.PanicError](err); ok {
			fmt.Println("recovered:", p.Value)
		}
		fmt.Println(co.Timeout(0, func() error {
			return co.Recover(func() error { co.Sleep(time.Hour); return nil })
		}))
		return nil
	})
	// Output:
	// recovered: bad input
	// aio: timed out
}

// A cancellation becomes the end of the goroutine's ctx.
func ExampleCall() {
	must(func(co *aio.Co) error {
		fmt.Println(co.Timeout(0, func() error {
			_, err := aio.Call(co, func(ctx context.Context) (int, error) {
				<-ctx.Done()
				return 0, errors.New("rollback failed")
			})
			return err
		}))
		return nil
	})
	// Output:
	// aio: timed out
	// rollback failed
}

// A gate that lets one task through for each Open. A task that is woken and
// cancelled on the same turn passes its place on.
func ExampleWaitQueue() {
	must(func(co *aio.Co) error {
		var gate aio.WaitQueue
		open := func() { gate.WakeOne() }
		pass := func(co *aio.Co) error {
			gate.Wait(co, open)
			fmt.Println(co.Name(), "passed")
			return nil
		}
		return co.Group(func(g *aio.Group) error {
			first := g.Go(pass).Named("first")
			g.Go(pass).Named("second")
			co.Yield()
			open()
			first.Cancel()
			return nil
		})
	})
	// Output: second passed
}
