package blocking

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiovet/analyzer/testdata/library"
)

func noTask(ctx context.Context, ch chan int) error {
	time.Sleep(time.Second)
	<-ch
	return aio.Run(ctx, func(*aio.Co) error { return nil })
}

func offTheLoop(co *aio.Co, s *store, wg *sync.WaitGroup, ch chan int) {
	aio.Call(co, func(context.Context) (int, error) {
		func() { nap() }()
		return <-ch, s.save()
	})
	aio.CallOrAbandon(co, func(context.Context) (int, error) { return <-ch, nil }, func(int, error) { nap() })
	fetch := func(context.Context) (int, error) { return <-ch, nil }
	aio.Call(co, fetch)
	blocking(co, func() { nap() })
	blocking(co, nap)
	go nap()
	go func() { ch <- 1 }()
	go retry(func() error { return s.save() })
	new(errgroup.Group).Go(s.save)
	wg.Go(func() { nap() })
	time.AfterFunc(time.Second, nap)
	http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { w.Write(nil) })
	_ = &http.Server{ConnState: func(net.Conn, http.ConnState) { ch <- 1 }}
	library.InBackground()
	library.Brief()
	library.Detach(func() { nap() })
	once := sync.OnceFunc(func() { nap() })
	go once()
}

func blocking(co *aio.Co, fn func()) {
	aio.Call(co, func(context.Context) (struct{}, error) { fn(); return struct{}{}, nil })
}

func returnsABlockingFunction(*aio.Co) func() { return func() { nap() } }

func prompt(co *aio.Co, t *testing.T, w io.Writer, conn net.Conn, mu *sync.Mutex, f *os.File) {
	var buf bytes.Buffer
	var text strings.Builder
	buf.WriteString("a")
	fmt.Fprintln(&text, conn, f)
	fmt.Fprintln(w, "unknown")
	fmt.Fprintln(os.Stderr, "a")
	fmt.Println("a")
	os.Stdout.WriteString("a")
	json.NewEncoder(os.Stdout).Encode(1)
	json.NewDecoder(&buf).Decode(nil)
	bufio.NewScanner(strings.NewReader("")).Scan()
	io.ReadAll(httptest.NewRecorder().Result().Body)
	log.Print("a")
	slog.InfoContext(co.Values(), "a")
	t.Log("a")
	t.Cleanup(func() { nap() })
	conn.SetDeadline(time.Now())
	conn.Close()
	exec.Command("make")
	os.Getenv("HOME")
	mu.Lock()
	mu.Unlock()
}

type request struct{ reply chan error }

func newRequest() request { return request{reply: make(chan error, 1)} }

func channelsThatDoNotWait(co *aio.Co, ch chan int, items []int, requests []request) {
	select {
	case v := <-ch:
		_ = v
	case (<-ch):
	case ch <- 1:
	default:
	}
	aio.Recv(co, ch)
	close(ch)

	result := make(chan int, 1)
	co.Go(func(*aio.Co) error { result <- 1; return nil })
	for len(result) > 0 {
		<-result
	}
	all := make(chan int, len(items))
	for _, item := range items {
		co.Go(func(*aio.Co) error { all <- item; return nil })
	}
	three := make(chan int, 3)
	for i := 0; i < 3; i++ {
		three <- i
	}
	close(three)
	for range three {
	}
	for _, r := range requests {
		r.reply <- nil
	}
	for {
		if co.Cancelling() > 0 {
			result <- 0
			return
		}
	}
}
