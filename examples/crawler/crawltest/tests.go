package crawltest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio/examples/crawler/site"
)

// Run runs the tests on the program that was given to [Main].
func Run(t *testing.T) {
	for name, test := range map[string]func(*scene){
		"visits each page of the site once":       visitsOnce,
		"retries what may go better":              retries,
		"times out a body that stalls":            timesOut,
		"keeps to its rate":                       keepsToRate,
		"drains on a signal and resumes":          drains,
		"does not wait out a pause on a signal":   leavesPause,
		"drops a download on a second signal":     func(s *scene) { drops(s, "1m", 2, "a second signal") },
		"drops a download when the grace is over": func(s *scene) { drops(s, "1ms", 1, "still running") },
		"stops when the database fails":           stopsOnFailure,
		"refuses bad flags":                       refusesBadFlags,
	} {
		t.Run(name, func(t *testing.T) { test(newScene(t)) })
	}
}

func visitsOnce(s *scene) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { s.Error("the crawler left the site") }))
	defer other.Close()
	s.page("/{$}", "/a", "a#part", "/away", "/huge", "/missing", "/moved", other.URL, "mailto:someone")
	s.page("/a", "/", "/b")
	s.page("/b", "/a")
	s.Handle("/moved", http.RedirectHandler("/b", http.StatusFound))
	s.Handle("/away", http.RedirectHandler(other.URL, http.StatusFound))
	s.page("/huge", "/unseen", strings.Repeat("x", 9<<20))
	s.start().exits(0)
	s.has("/ 200 5", "/a 200 2", "/away 302 0", "/b 200 1", "/huge larger 0", "/missing 404 0", "/moved 302 1")
	for _, path := range []string{"/", "/a", "/b", "/huge", "/missing"} {
		if n := len(s.visits(path)); n != 1 {
			s.Errorf("%s was requested %d times", path, n)
		}
	}
}

func unavailable(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusServiceUnavailable)
}

func retries(s *scene) {
	s.page("/{$}", "/down", "/flaky")
	s.HandleFunc("/down", unavailable)
	s.HandleFunc("/flaky", func(w http.ResponseWriter, _ *http.Request) {
		if len(s.visits("/flaky")) < 3 {
			send(w, "/half")
			panic(http.ErrAbortHandler)
		}
		send(w, "/")
	})
	s.start("-pause", "20ms").exits(0)
	s.has("/ 200 2", "/down failed: 0", "/flaky 200 1")
	if at := s.visits("/down"); len(at) != 3 || at[1].Sub(at[0]) < 20*time.Millisecond || at[2].Sub(at[1]) < 40*time.Millisecond {
		s.Errorf("the attempts came at %v, want three, with growing pauses", at)
	}
}

func timesOut(s *scene) {
	s.slowPage("/")
	s.start("-timeout", "50ms").exits(0)
	s.has("/ failed: 0")
}

func keepsToRate(s *scene) {
	s.page("/", "/a", "/b", "/c", "/d", "/e")
	start := time.Now()
	s.start("-rate", "20").exits(0)
	if took := time.Since(start); took < 5*time.Second/20 {
		s.Errorf("six requests took only %v", took)
	}
}

func drains(s *scene) {
	s.page("/{$}", "/slow/1", "/slow/2")
	begun, finish := s.slowPage("/slow/")
	p := s.start("-workers", "1")
	<-begun
	p.interrupt()
	p.says("stopping")
	close(finish)
	p.exits(0)
	if len(s.visits("/slow/1")) > 0 {
		s.has("/ 200 2", "/first pending 0", "/second pending 0", "/slow/1 200 2", "/slow/2 pending 0")
	} else {
		s.has("/ 200 2", "/first pending 0", "/second pending 0", "/slow/1 pending 0", "/slow/2 200 2")
	}

	s.start().exits(0)
	s.has("/ 200 2", "/first 404 0", "/second 404 0", "/slow/1 200 2", "/slow/2 200 2")
	if n := len(s.visits("/")) + len(begun); n != 2 {
		s.Error("the second run repeated a page")
	}
}

func leavesPause(s *scene) {
	asked := make(chan struct{}, 100)
	s.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { unavailable(w, r); asked <- struct{}{} })
	p := s.start("-pause", "1h")
	<-asked
	p.interrupt()
	p.exits(0)
	s.has("/ pending 0")
}

func drops(s *scene, grace string, signals int, reason string) {
	begun, _ := s.slowPage("/")
	p := s.start("-grace", grace, "-attempts", "1")
	<-begun
	p.interrupt()
	if signals > 1 {
		p.says("stopping")
		p.interrupt()
	}
	p.says(reason)
	p.exits(1)
	s.has("/ pending 0")
}

func stopsOnFailure(s *scene) {
	_, err := site.Pending(s.Context(), s.db, s.url+"/")
	s.must(err)
	_, err = s.db.Exec(`CREATE TRIGGER refuse BEFORE INSERT ON links WHEN new.target LIKE '%/poison'
		BEGIN SELECT raise(ABORT, 'the disk is full'); END`)
	s.must(err)
	s.page("/{$}", "/bad", "/slow")
	s.page("/bad", "/fine", "/poison")
	s.slowPage("/slow")
	p := s.start("-attempts", "1")
	p.says("the disk is full")
	p.exits(1)
	s.has("/ 200 2", "/bad pending 0", "/slow pending 0")
}

func refusesBadFlags(s *scene) {
	p := s.start("-workers", "0")
	p.says("must be positive")
	p.exits(2)
	s.url = "localhost"
	p = s.start()
	p.says("http or https URL")
	p.exits(2)
}
