// Package crawltest holds the tests that both crawlers must pass. They run a crawler as
// a process, against a site on loopback.
package crawltest

import (
	"bufio"
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aio-go/aio/examples/crawler/site"
)

const asCrawler = "CRAWLTEST_MAIN"

// Main runs the tests, or main if they have started this process as the crawler.
func Main(m *testing.M, main func()) {
	if os.Getenv(asCrawler) == "" {
		m.Run()
	} else {
		main()
	}
}

// A scene is a site, and the database of its crawl.
type scene struct {
	*testing.T
	*http.ServeMux
	url, file string
	db        *sql.DB

	mu       sync.Mutex
	requests map[string][]time.Time
}

func newScene(t *testing.T) *scene {
	s := &scene{T: t, ServeMux: http.NewServeMux(), file: filepath.Join(t.TempDir(), "crawl.db"), requests: map[string][]time.Time{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests[r.URL.Path] = append(s.requests[r.URL.Path], time.Now())
		s.mu.Unlock()
		s.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	db, err := site.Open(s.file)
	s.must(err)
	t.Cleanup(func() { db.Close() })
	s.url, s.db = server.URL, db
	return s
}

func (s *scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// visits returns when path was requested.
func (s *scene) visits(path string) []time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests[path])
}

// send sends links at once, as a part of a page.
func send(w http.ResponseWriter, links ...string) {
	w.Header().Set("Content-Type", "text/html")
	for _, link := range links {
		fmt.Fprintf(w, "<a href=%q>link</a>", link)
	}
	_ = http.NewResponseController(w).Flush()
}

func (s *scene) page(pattern string, links ...string) {
	s.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { send(w, links...) })
}

// slowPage sends a link to /first, and one to /second only once finish is closed.
func (s *scene) slowPage(pattern string) (begun <-chan struct{}, finish chan<- struct{}) {
	began, finished := make(chan struct{}, 100), make(chan struct{})
	s.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		send(w, "/first")
		began <- struct{}{}
		select {
		case <-finished:
			send(w, "/second")
		case <-r.Context().Done():
			panic(http.ErrAbortHandler)
		}
	})
	return began, finished
}

// has checks the pages, each as its path, the first word of its result or else
// "pending", and the number of its links.
func (s *scene) has(want ...string) {
	s.Helper()
	rows, err := s.db.Query(`SELECT url, coalesce(result, 'pending'), (SELECT count(*) FROM links WHERE source = url) FROM pages ORDER BY url`)
	s.must(err)
	defer rows.Close()
	var got []string
	for rows.Next() {
		var address, result, links string
		s.must(rows.Scan(&address, &result, &links))
		got = append(got, strings.TrimPrefix(address, s.url)+" "+strings.Fields(result)[0]+" "+links)
	}
	s.must(rows.Err())
	if !slices.Equal(got, want) {
		s.Errorf("pages = %q, want %q", got, want)
	}
}

type process struct {
	*scene
	cmd *exec.Cmd
	log *bufio.Scanner
}

func (s *scene) start(flags ...string) process {
	args := slices.Concat([]string{"-db", s.file, "-rate", "1000", "-pause", "1ms", "-timeout", "1m", "-grace", "1m"}, flags, []string{s.url})
	cmd := exec.CommandContext(s.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), asCrawler+"=1", "GORACE=atexit_sleep_ms=0")
	stderr, err := cmd.StderrPipe()
	s.must(err)
	s.must(cmd.Start())
	return process{s, cmd, bufio.NewScanner(stderr)}
}

func (p process) says(text string) {
	p.Helper()
	for p.log.Scan() {
		if p.Log(p.log.Text()); strings.Contains(p.log.Text(), text) {
			return
		}
	}
	p.Errorf("the crawler never said %q", text)
}

func (p process) interrupt() {
	if runtime.GOOS == "windows" {
		p.Skip("one process cannot interrupt another")
	}
	p.must(p.cmd.Process.Signal(os.Interrupt))
}

func (p process) exits(want int) {
	p.Helper()
	for p.log.Scan() {
		p.Log(p.log.Text())
	}
	if err := p.cmd.Wait(); p.cmd.ProcessState.ExitCode() != want {
		p.Errorf("the crawler ended with %v, want status %d", err, want)
	}
}
