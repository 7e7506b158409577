package sim

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiosim"
)

const clients = 16

var (
	table    = flag.Bool("table", false, "time both, and print a table")
	requests = flag.Int("requests", 2000, "requests of each client in a run")
	rounds   = flag.Int("rounds", 9, "runs of each; the table has the median")
)

// A line is a connection, as the service sees it.
type line struct {
	read  func() ([]byte, error)
	write func([]byte) error
}

// serve adds each number that it reads to a sum, and answers with that.
func serve(l line) {
	var answer []byte
	for sum := 0; ; {
		request, err := l.read()
		if err != nil {
			return
		}
		n, _ := strconv.Atoi(string(bytes.TrimSpace(request)))
		sum += n
		if answer = append(strconv.AppendInt(answer[:0], int64(sum), 10), '\n'); l.write(answer) != nil {
			return
		}
	}
}

func use(l line, requests int) error {
	request := []byte("1000\n")
	for i := range requests {
		if err := l.write(request); err != nil {
			return err
		}
		answer, err := l.read()
		if sum, _ := strconv.Atoi(string(bytes.TrimSpace(answer))); err != nil || sum != 1000*(i+1) {
			return fmt.Errorf("answer %d is %q: %w", i, answer, err)
		}
	}
	return nil
}

func onAiosim(t *testing.T, requests int) {
	over := func(co *aio.Co, c *aionet.Conn) line {
		return line{
			func() ([]byte, error) { return c.ReadUntil(co, '\n') },
			func(p []byte) error { _, err := c.Write(co, p); return err },
		}
	}
	aiosim.Run(t, 1, func(_ testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		sim.Host("server", func(co *aio.Co) error {
			l, err := aionet.Listen(co, "tcp", ":7000")
			if err != nil {
				return err
			}
			return aionet.Serve(co, l, func(co *aio.Co, c *aionet.Conn) error {
				serve(over(co, c))
				return nil
			})
		})
		var hosts []*aiosim.Host
		for i := range clients {
			hosts = append(hosts, sim.Host(fmt.Sprint("client", i), func(co *aio.Co) error {
				c, err := aionet.Dial(co, "tcp", "server:7000")
				if err != nil {
					return err
				}
				return use(over(co, c), requests)
			}))
		}
		for _, h := range hosts {
			h.Wait(co)
		}
		return nil
	})
}

// onGoroutines has the cheapest latency that there is: the sender sleeps. That needs no
// goroutine for the wire, though it could not carry two messages at once.
func onGoroutines(t *testing.T, requests int) {
	over := func(c net.Conn) line {
		in := bufio.NewReader(c)
		return line{
			func() ([]byte, error) { return in.ReadBytes('\n') },
			func(p []byte) error {
				time.Sleep(time.Duration(1+rand.IntN(9)) * time.Millisecond)
				_, err := c.Write(p)
				return err
			},
		}
	}
	synctest.Test(t, func(t *testing.T) {
		var all sync.WaitGroup
		for range clients {
			client, server := net.Pipe()
			all.Go(func() { serve(over(server)) })
			all.Go(func() {
				defer client.Close()
				if err := use(over(client), requests); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
	})
}

func TestBothServe(t *testing.T) {
	onAiosim(t, 10)
	onGoroutines(t, 10)
}

func TestTable(t *testing.T) {
	if !*table {
		t.Skip("run with -table")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	fmt.Println("| messages a second | aiosim | goroutines | × goroutines |\n| --- | ---: | ---: | ---: |")
	for _, cores := range slices.Compact([]int{runtime.GOMAXPROCS(0), 1}) {
		runtime.GOMAXPROCS(cores)
		var rates [2][]float64
		for range *rounds {
			for i, run := range []func(*testing.T, int){onAiosim, onGoroutines} {
				start := time.Now()
				run(t, *requests)
				rates[i] = append(rates[i], float64(2*clients**requests)/time.Since(start).Seconds())
			}
		}
		own, theirs := median(rates[0]), median(rates[1])
		fmt.Printf("| GOMAXPROCS=%d | %.0f | %.0f | **%.2f** |\n", cores, own, theirs, own/theirs)
	}
}

func median(all []float64) float64 { return slices.Sorted(slices.Values(all))[len(all)/2] }
