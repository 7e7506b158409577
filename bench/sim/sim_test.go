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
	table    = flag.Bool("table", false, "time them, and print a table")
	requests = flag.Int("requests", 1000, "requests of each client in a run")
	rounds   = flag.Int("rounds", 40, "runs of each; the table has the best")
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

func latency() time.Duration { return time.Duration(1+rand.IntN(9)) * time.Millisecond }

// sleeper is the cheapest latency that there is: the sender sleeps. It cannot have two
// messages on their way at once.
func sleeper(c net.Conn) (write func([]byte) error, stop func()) {
	return func(p []byte) error {
		time.Sleep(latency())
		_, err := c.Write(p)
		return err
	}, func() {}
}

// wire lets a write return at once, as TCP and aiosim do. A goroutine delivers it.
func wire(c net.Conn) (write func([]byte) error, stop func()) {
	type message struct {
		due  time.Time
		data []byte
	}
	messages := make(chan message, 64)
	go func() {
		for m := range messages {
			time.Sleep(time.Until(m.due))
			_, _ = c.Write(m.data) // the reader finds out
		}
	}()
	return func(p []byte) error {
		messages <- message{time.Now().Add(latency()), bytes.Clone(p)}
		return nil
	}, func() { close(messages) }
}

func onGoroutines(delay func(net.Conn) (func([]byte) error, func())) func(*testing.T, int) {
	over := func(c net.Conn, do func(line)) {
		defer c.Close()
		in := bufio.NewReader(c)
		write, stop := delay(c)
		defer stop()
		do(line{func() ([]byte, error) { return in.ReadBytes('\n') }, write})
	}
	return func(t *testing.T, requests int) {
		synctest.Test(t, func(t *testing.T) {
			var all sync.WaitGroup
			for range clients {
				client, server := net.Pipe()
				all.Go(func() { over(server, serve) })
				all.Go(func() {
					over(client, func(l line) {
						if err := use(l, requests); err != nil {
							t.Error(err)
						}
					})
				})
			}
			all.Wait()
		})
	}
}

var contenders = [...]func(*testing.T, int){onAiosim, onGoroutines(wire), onGoroutines(sleeper), onBareCoroutines}

func TestAllServe(t *testing.T) {
	for _, run := range contenders {
		run(t, 10)
	}
}

func TestTable(t *testing.T) {
	if !*table {
		t.Skip("run with -table")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	fmt.Println("| messages a second | aiosim | goroutines, with a wire | × | goroutines, sender sleeps | × | bare coroutines |")
	fmt.Println("| --- | ---: | ---: | ---: | ---: | ---: | ---: |")
	for _, cores := range slices.Compact([]int{runtime.GOMAXPROCS(0), 1}) {
		runtime.GOMAXPROCS(cores)
		var rates [len(contenders)]float64
		for range *rounds {
			for i, run := range contenders {
				start := time.Now()
				run(t, *requests)
				rates[i] = max(rates[i], float64(2*clients**requests)/time.Since(start).Seconds())
			}
		}
		fmt.Printf("| GOMAXPROCS=%d | %.0f | %.0f | **%.2f** | %.0f | **%.2f** | %.0f |\n",
			cores, rates[0], rates[1], rates[0]/rates[1], rates[2], rates[0]/rates[2], rates[3])
	}
}
