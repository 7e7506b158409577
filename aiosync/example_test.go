package aiosync_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

// runGroup stands for the main function of each example's program.
func runGroup(body func(*aio.Co, *aio.Group) error) {
	err := aio.Run(context.Background(), func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error { return body(co, g) })
	})
	if err != nil {
		fmt.Println("error:", err)
	}
}

func ExampleQueue() {
	runGroup(func(co *aio.Co, g *aio.Group) error {
		jobs := aiosync.NewQueue[string](1)
		defer jobs.Close()
		g.Go(func(co *aio.Co) error {
			for {
				job, err := jobs.Get(co)
				if err != nil {
					fmt.Println(err)
					return nil
				}
				fmt.Println("got", job)
			}
		})
		for _, job := range []string{"resize", "upload"} {
			if err := jobs.Put(co, job); err != nil {
				return err
			}
		}
		return nil
	})
	// Output:
	// got resize
	// got upload
	// aiosync: the queue is closed
}

// Join suits work that makes more work, where no producer knows when to Close.
func ExampleQueue_Join() {
	links := map[string][]string{"/": {"/docs", "/blog"}, "/docs": {"/docs/api"}}

	runGroup(func(co *aio.Co, g *aio.Group) error {
		pages := aiosync.NewQueue[string](aiosync.Unbounded)
		_ = pages.TryPut("/") // it is never full or closed, so no call on it fails
		g.Background(func(co *aio.Co) error {
			for {
				page, _ := pages.Get(co)
				fmt.Println("visited", page)
				for _, link := range links[page] {
					_ = pages.TryPut(link)
				}
				pages.TaskDone()
			}
		})
		pages.Join(co)
		return nil
	})
	// Output:
	// visited /
	// visited /docs
	// visited /blog
	// visited /docs/api
}

func ExampleNewPriorityQueue() {
	shortest := func(a, b string) int { return cmp.Compare(len(a), len(b)) }
	q := aiosync.NewPriorityQueue(aiosync.Unbounded, shortest)
	for _, word := range []string{"three", "one", "four", "two"} {
		_ = q.TryPut(word)
	}
	fmt.Println(q.Drain())
	// Output: [one two four three]
}

func ExampleMutex() {
	runGroup(func(_ *aio.Co, g *aio.Group) error {
		var wire aiosync.Mutex
		for _, name := range []string{"a", "b"} {
			g.Go(func(co *aio.Co) error {
				wire.Lock(co)
				defer wire.Unlock()
				fmt.Println("request", name)
				co.Sleep(time.Millisecond) // without this suspension, no lock would be needed
				fmt.Println("reply", name)
				return nil
			})
		}
		return nil
	})
	// Output:
	// request a
	// reply a
	// request b
	// reply b
}

func ExampleSemaphore() {
	runGroup(func(_ *aio.Co, g *aio.Group) error {
		slots := aiosync.NewSemaphore(2)
		for i := range 3 {
			g.Go(func(co *aio.Co) error {
				slots.Acquire(co)
				defer slots.Release()
				fmt.Println("begin", i)
				co.Yield()
				fmt.Println("end", i)
				return nil
			})
		}
		return nil
	})
	// Output:
	// begin 0
	// begin 1
	// end 0
	// end 1
	// begin 2
	// end 2
}

func ExampleEvent() {
	runGroup(func(co *aio.Co, g *aio.Group) error {
		var loaded aiosync.Event
		g.Go(func(co *aio.Co) error {
			loaded.Wait(co)
			fmt.Println("serving")
			return nil
		})
		co.Sleep(time.Millisecond)
		fmt.Println("settings loaded")
		loaded.Set()
		return nil
	})
	// Output:
	// settings loaded
	// serving
}

func ExampleCond() {
	runGroup(func(co *aio.Co, g *aio.Group) error {
		var changed aiosync.Cond
		votes := 0
		g.Go(func(co *aio.Co) error {
			changed.Wait(co, func() bool { return votes >= 2 })
			fmt.Println("quorum")
			return nil
		})
		for range 3 {
			votes++
			fmt.Println("vote", votes)
			changed.Broadcast()
			co.Yield()
		}
		return nil
	})
	// Output:
	// vote 1
	// vote 2
	// quorum
	// vote 3
}

func ExampleBarrier() {
	runGroup(func(_ *aio.Co, g *aio.Group) error {
		prepared := aiosync.NewBarrier(2)
		for _, shard := range []string{"a", "b"} {
			g.Go(func(co *aio.Co) error {
				fmt.Println("prepare", shard)
				if prepared.Wait(co) == 0 {
					fmt.Println("all are prepared")
				}
				fmt.Println("commit", shard)
				return nil
			})
		}
		return nil
	})
	// Output:
	// prepare a
	// prepare b
	// all are prepared
	// commit b
	// commit a
}

func ExampleQueue_All() {
	runGroup(func(co *aio.Co, g *aio.Group) error {
		lines := aiosync.NewQueue[string](1)
		g.Go(func(co *aio.Co) error {
			defer lines.Close()
			return errors.Join(lines.Put(co, "one"), lines.Put(co, "two"))
		})
		for line := range lines.All(co) {
			fmt.Println(line)
		}
		return nil
	})
	// Output:
	// one
	// two
}

func ExampleSelect() {
	runGroup(func(co *aio.Co, g *aio.Group) error {
		jobs := aiosync.NewQueue[string](1)
		var stop aiosync.Event
		g.Go(func(co *aio.Co) error { return jobs.Put(co, "resize") })
		for {
			var job string
			switch i, err := aiosync.Select(co, aiosync.OnItem(jobs, &job), aiosync.OnSet(&stop)); {
			case err != nil:
				return err
			case i == 0:
				fmt.Println("got", job)
				stop.Set()
			default:
				fmt.Println("stopped")
				return nil
			}
		}
	})
	// Output:
	// got resize
	// stopped
}

// The connection on which a request timed out is not used for the next.
func ExamplePool() {
	runGroup(func(co *aio.Co, _ *aio.Group) error {
		opened := 0
		pool := aiosync.NewPool(4,
			func(*aio.Co) (int, error) { opened++; return opened, nil },
			func(conn int) { fmt.Println("closed", conn) })
		defer pool.Close()

		ask := func(conn int) error { fmt.Println("asked on", conn); return nil }
		hang := func(int) error { co.Sleep(time.Hour); return nil }
		fmt.Println(pool.Use(co, ask))
		fmt.Println(co.Timeout(time.Millisecond, func() error { return pool.Use(co, hang) }))
		return pool.Use(co, ask)
	})
	// Output:
	// asked on 1
	// <nil>
	// closed 1
	// aio: timed out
	// asked on 2
	// closed 2
}
