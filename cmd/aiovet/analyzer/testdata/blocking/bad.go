package blocking

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiovet/analyzer/testdata/library"
)

func standardLibrary(co *aio.Co, db *sql.DB, wg *sync.WaitGroup, l *aio.Loop) {
	time.Sleep(time.Second)                                                       // want `^time.Sleep blocks the loop; use Co.Sleep$`
	http.Get("/")                                                                 // want `^http.Get blocks the loop; run it in aio.Call$`
	net.Dial("tcp", "")                                                           // want `net.Dial blocks the loop; use package aionet`
	exec.Command("make").Run()                                                    // want `exec.Cmd.Run blocks the loop; use package aioexec`
	os.ReadFile("f")                                                              // want `os.ReadFile blocks`
	db.QueryContext(co.Values(), "")                                              // want `sql.DB.QueryContext blocks`
	wg.Wait()                                                                     // want `sync.WaitGroup.Wait blocks the loop; start tasks with Co.Group`
	aio.Run(context.Background(), nil)                                            // want `aio.Run blocks the loop; call the function directly`
	aio.Do(context.Background(), l, func(*aio.Co) (int, error) { return 0, nil }) // want `aio.Do blocks`
	l.Stop()                                                                      // want `aio.Loop.Stop blocks`
	defer time.Sleep(1)                                                           // want `time.Sleep blocks`
}

func streams(co *aio.Co, conn net.Conn, tcp *net.TCPConn, resp *http.Response, f *os.File) {
	conn.Read(nil)                               // want `net.Conn.Read blocks`
	tcp.Write(nil)                               // want `Write blocks`
	f.WriteString("")                            // want `os.File.WriteString blocks`
	fmt.Fprintln(conn, "hello")                  // want `fmt.Fprintln blocks`
	io.ReadAll(resp.Body)                        // want `io.ReadAll blocks`
	io.Copy(io.Discard, io.LimitReader(conn, 1)) // want `io.Copy blocks`
	json.NewDecoder(resp.Body).Decode(nil)       // want `json.Decoder.Decode blocks`
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() { // want `bufio.Scanner.Scan blocks`
		_ = lines.Text()
	}
}

func channels(co *aio.Co, ctx context.Context, in <-chan int, out chan<- int) {
	out <- 1       // want `^a channel send blocks the loop; use aio.Send$`
	<-ctx.Done()   // want `^a channel receive blocks the loop; use aio.Recv$`
	for range in { // want `a range over a channel blocks the loop; call aio.Recv in a loop`
	}
	select { // want `a select without default blocks`
	case <-in:
	case out <- 1:
	}
	select {
	case out <- <-in: // want `a channel receive blocks`
		<-in // want `a channel receive blocks`
	default:
	}
	unbuffered, small := make(chan int), make(chan int, 2)
	unbuffered <- 1 // want `a channel send blocks`
	for i := range 3 {
		small <- i // want `a channel send blocks`
	}
}

func generic[T any, C ~chan T](co *aio.Co, ch C) {
	for range ch { // want `a range over a channel blocks`
	}
}

func closures(co *aio.Co, t *aio.Task[int], ch chan int) error {
	co.After(time.Second, func() { time.Sleep(1) })               // want `time.Sleep blocks`
	t.OnDone(func() { ch <- 1 })                                  // want `a channel send blocks`
	t.OnDone(nap)                                                 // want `the callback nap blocks the loop in time.Sleep`
	slices.IndexFunc([]int{}, func(int) bool { return <-ch > 0 }) // want `a channel receive blocks`
	retry(func() error { time.Sleep(1); return nil })             // want `time.Sleep blocks`
	library.Retry(func() error { nap(); return nil })             // want `nap blocks`
	sync.OnceFunc(func() { nap() })()                             // want `nap blocks`
	settle := func(error) error { time.Sleep(1); return nil }     // want `time.Sleep blocks`
	return co.Group(func(g *aio.Group) error {
		g.Go(func(*aio.Co) error { time.Sleep(1); return nil }) // want `time.Sleep blocks`
		return co.Finally(func() error {
			return co.Timeout(time.Second, func() error { time.Sleep(1); return nil }) // want `time.Sleep blocks`
		}, time.Second, settle)
	})
}

func closureMadeOutside(ctx context.Context) error {
	wait := func() { time.Sleep(1) } // want `time.Sleep blocks`
	return aio.Run(ctx, func(*aio.Co) error { wait(); return nil })
}

func retry(fn func() error) {
	for fn() != nil {
	}
}

func nap() { time.Sleep(time.Second) }

func even(n int) bool { return n == 0 || odd(n-1) }
func odd(n int) bool  { defer nap(); return n != 0 && even(n-1) }

type store struct {
	co   *aio.Co
	path string
}

func (s *store) save() error { return os.WriteFile(s.path, nil, 0o600) }

func (s *store) viaField() {
	s.co.Yield()
	time.Sleep(1) // want `time.Sleep blocks`
}

func (s *store) helpers(co *aio.Co, c *library.Client, ch chan int) {
	nap()                           // want `^nap blocks the loop in time.Sleep; run it in aio.Call$`
	even(2)                         // want `even blocks the loop in time.Sleep`
	s.save()                        // want `s.save blocks the loop in os.WriteFile`
	co.Timeout(time.Second, s.save) // want `the function passed to co.Timeout blocks the loop in os.WriteFile`
	c.Ping()                        // want `c.Ping blocks the loop in http.Get`
	new(errgroup.Group).Wait()      // want `Wait blocks the loop in sync.WaitGroup.Wait`
	library.Take(ch)                // want `library.Take blocks the loop in a channel receive`

	// These are reported where they block, and not again here.
	s.viaField()
	generic(co, ch)
}

func resolves(*aio.Co) {
	net.LookupHost("db")               // want `net.LookupHost blocks`
	net.ResolveTCPAddr("tcp", "db:80") // want `net.ResolveTCPAddr blocks`
}
