package aio_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/aio-go/aio"
)

// runExample stands for the main function of each example's program.
func runExample(main func(*aio.Co) error) {
	if err := aio.Run(context.Background(), main); err != nil {
		fmt.Println("error:", err)
	}
}

func ExampleGather() {
	runExample(func(co *aio.Co) error {
		slow := func(co *aio.Co) (string, error) {
			co.Sleep(time.Millisecond)
			return "profile", nil
		}
		fast := func(*aio.Co) (string, error) { return "orders", nil }

		parts, err := aio.Gather(co, slow, fast)
		fmt.Println(parts)
		return err
	})
	// Output: [profile orders]
}

func ExampleMap() {
	runExample(func(co *aio.Co) error {
		running, most := 0, 0 // no lock: one task runs at a time
		loud, err := aio.Map(co, 2, []string{"a", "b", "c", "d"}, func(co *aio.Co, s string) (string, error) {
			running++
			defer func() { running-- }()
			most = max(most, running)
			co.Sleep(time.Millisecond)
			return strings.ToUpper(s), nil
		})
		fmt.Println(loud, "with", most, "at a time")
		return err
	})
	// Output: [A B C D] with 2 at a time
}

func ExampleFirst() {
	runExample(func(co *aio.Co) error {
		dial := func(host string, delay time.Duration) func(*aio.Co) (string, error) {
			return func(co *aio.Co) (string, error) {
				defer fmt.Println("done with", host)
				co.Sleep(delay)
				return "connection to " + host, nil
			}
		}
		hangUp := func(conn string) { fmt.Println("closed a spare", conn) }

		conn, err := aio.First(co, hangUp, dial("far", time.Hour), dial("near", time.Millisecond))
		fmt.Println(conn)
		return err
	})
	// Output:
	// done with near
	// done with far
	// connection to near
}

func ExampleAsCompleted() {
	runExample(func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error {
			var tasks []*aio.Task[int]
			for _, steps := range []int{30, 10, 20} {
				tasks = append(tasks, aio.Spawn(g, func(co *aio.Co) (int, error) {
					for range steps {
						co.Yield()
					}
					return steps, nil
				}))
			}
			for task := range aio.AsCompleted(co, tasks...) {
				fmt.Println(task.Result())
			}
			return nil
		})
	})
	// Output:
	// 10 <nil>
	// 20 <nil>
	// 30 <nil>
}

func ExampleWait() {
	runExample(func(co *aio.Co) error {
		reply, hangUp := aio.NewFuture[string](co), aio.NewFuture[struct{}](co)
		co.After(time.Millisecond, func() { _ = reply.SetResult("pong") })

		// Handles of different types are waited for as aio.Handle.
		aio.Wait[aio.Handle](co, aio.FirstDone, reply, hangUp)
		fmt.Println(reply.State(), hangUp.State())
		return nil
	})
	// Output: FINISHED PENDING
}

func ExampleGroup_Submit() {
	runExample(func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error {
			g.SetLimit(2)
			for job := range 3 {
				g.Submit(co, func(*aio.Co) error {
					fmt.Println("ran", job)
					return nil
				})
				fmt.Println("submitted", job)
			}
			return nil
		})
	})
	// Output:
	// submitted 0
	// submitted 1
	// ran 0
	// ran 1
	// submitted 2
	// ran 2
}

func ExampleGroup_Start() {
	runExample(func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error {
			server, err := g.Start(co, func(co *aio.Co, ready func()) error {
				co.Sleep(time.Millisecond)
				fmt.Println("listening")
				ready()
				co.Sleep(time.Hour)
				return nil
			})
			if err != nil {
				return err
			}
			fmt.Println("clients may connect")
			server.Cancel()
			return nil
		})
	})
	// Output:
	// listening
	// clients may connect
}

func ExampleGroup_Background() {
	runExample(func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error {
			g.Background(func(co *aio.Co) error {
				defer fmt.Println("heartbeat stopped")
				for range co.Every(time.Minute) {
					fmt.Println("still working")
				}
				return nil
			})
			co.Sleep(time.Millisecond)
			fmt.Println("job done")
			return nil
		})
	})
	// Output:
	// job done
	// heartbeat stopped
}

func ExampleGroup_KeepGoing() {
	runExample(func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error {
			g.KeepGoing()
			g.Go(func(*aio.Co) error { return errors.New("mail bounced") })
			g.Go(func(co *aio.Co) error {
				co.Sleep(time.Millisecond)
				fmt.Println("text sent")
				return nil
			})
			return nil
		})
	})
	// Output:
	// text sent
	// error: mail bounced
}

// An idle timeout is a deadline that each message moves.
func ExampleCo_TimeoutAt() {
	runExample(func(co *aio.Co) error {
		const idle = 10 * time.Millisecond
		messages := make(chan string, 2)
		messages <- "hello"
		messages <- "anyone there?"

		return co.TimeoutAt(time.Now().Add(idle), func(deadline *aio.Deadline) error {
			for {
				message, _ := aio.Recv(co, messages)
				deadline.Move(time.Now().Add(idle))
				fmt.Println(message)
			}
		})
	})
	// Output:
	// hello
	// anyone there?
	// error: aio: timed out
}

func ExampleCo_CancelAndWait() {
	runExample(func(co *aio.Co) error {
		poller := co.Go(func(co *aio.Co) error {
			defer fmt.Println("poller stopped")
			co.Sleep(time.Hour)
			return nil
		})
		co.Yield() // lets it start

		err := co.CancelAndWait(poller)
		fmt.Println(poller.State(), err)
		return err
	})
	// Output:
	// poller stopped
	// CANCELLED <nil>
}

func ExampleCo_After() {
	runExample(func(co *aio.Co) error {
		stopWarning := co.After(time.Minute, func() { fmt.Println("this is taking long") })
		co.After(0, func() { fmt.Println("on the next turn") })
		co.Sleep(time.Millisecond)
		fmt.Println("warning stopped in time:", stopWarning())
		return nil
	})
	// Output:
	// on the next turn
	// warning stopped in time: true
}

func ExampleCo_Every() {
	runExample(func(co *aio.Co) error {
		left := 3
		for range co.Every(time.Millisecond) {
			fmt.Println(left)
			if left--; left == 0 {
				break
			}
		}
		return nil
	})
	// Output:
	// 3
	// 2
	// 1
}

func ExampleSend() {
	words, loud := make(chan string), make(chan string)
	go func() { loud <- strings.ToUpper(<-words) }()

	runExample(func(co *aio.Co) error {
		aio.Send(co, words, "hello")
		fmt.Println(aio.Recv(co, loud))
		return nil
	})
	// Output: HELLO true
}

func ExampleCallOrAbandon() {
	mounted := make(chan struct{})
	open := func(context.Context) (string, error) {
		<-mounted // like a system call, this cannot be interrupted
		return "the file", nil
	}
	closeLate := func(file string, _ error) { fmt.Println("closed", file) }

	runExample(func(co *aio.Co) error {
		err := co.Timeout(time.Millisecond, func() error {
			_, err := aio.CallOrAbandon(co, open, closeLate)
			return err
		})
		fmt.Println(err)
		close(mounted)
		return nil
	})
	// Output:
	// aio: timed out
	// closed the file
}

// A loop can serve one component of an ordinary Go program.
func ExampleStart() {
	ctx := context.Background()
	loop := aio.Start(ctx)
	visits := 0 // only tasks touch it, so it needs no lock
	visit := func(*aio.Co) (int, error) {
		visits++
		return visits, nil
	}

	fmt.Println(aio.Do(ctx, loop, visit))
	fmt.Println(aio.Do(ctx, loop, visit))
	if err := loop.Stop(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(aio.Do(ctx, loop, visit))
	// Output:
	// 1 <nil>
	// 2 <nil>
	// 0 aio: the loop has stopped
}

func ExampleCo_WithValues() {
	type traceID struct{}
	query := func(ctx context.Context) (any, error) { return ctx.Value(traceID{}), nil }

	runExample(func(co *aio.Co) error {
		return co.WithValues(context.WithValue(co.Values(), traceID{}, "4bf9"), func() error {
			child := aio.Spawn(co, func(co *aio.Co) (any, error) { return aio.Call(co, query) })
			id, err := child.Await(co)
			fmt.Println("the child's query has trace", id)
			return err
		})
	})
	// Output: the child's query has trace 4bf9
}

func ExampleCo_Graceful() {
	runExample(func(co *aio.Co) error {
		return co.Graceful(30*time.Second, func(drain aio.Awaitable[os.Signal]) error {
			// After a first Ctrl-C the job in hand is finished; a second cancels it.
			for job := 1; job <= 2 && !drain.Done(); job++ {
				co.Sleep(time.Millisecond)
				fmt.Println("finished job", job)
			}
			return nil
		})
	})
	// Output:
	// finished job 1
	// finished job 2
}
