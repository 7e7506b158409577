package aiodebug_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiodebug"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/aiotest"
)

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func dump(t *testing.T, m *aiodebug.Monitor) string {
	var b strings.Builder
	if err := m.Dump(&b); err != nil {
		t.Error(err)
	}
	return b.String()
}

func dumpFromTask(t *testing.T, co *aio.Co, m *aiodebug.Monitor) string {
	text, _ := aio.Call(co, func(context.Context) (string, error) { return dump(t, m), nil })
	return text
}

var frameLines = regexp.MustCompile(`(?m)^ *\| at .*\n`)

func withoutFrames(text string) string { return frameLines.ReplaceAllString(text, "") }

func idle(co *aio.Co) error {
	new(aiosync.Event).Wait(co)
	return nil
}

func slowToStop(co *aio.Co) error {
	return co.Finally(func() error { return idle(co) }, time.Minute, func(error) error { co.Sleep(10 * time.Second); return nil })
}

func TestDumpShowsTheTreeWithTimeoutsAndRequests(t *testing.T) {
	var m aiodebug.Monitor
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		server := co.Go(func(co *aio.Co) error {
			return co.Timeout(time.Hour, func() error {
				return co.Group(func(g *aio.Group) error {
					g.Go(slowToStop).Named("line\nbreak")
					return nil
				})
			})
		}).Named("server")
		late := co.Go(func(co *aio.Co) error {
			_ = co.Timeout(time.Second, func() error { return slowToStop(co) })
			return nil
		}).Named("late")
		co.Sleep(time.Second)
		server.CancelCause(errors.New("deploy"))
		co.Sleep(time.Second)

		text := dumpFromTask(t, co, &m)
		contains(t, text, "loop 1: 4 tasks\n", `- "main" waits for Call of aiodebug_test.dumpFromTask`, "aiodebug_test.slowToStop  ", "monitor_test.go:")
		contains(t, withoutFrames(text), `
- "server" waits for its group's children
  | inside a Timeout with 59m58s left
  | cancel requested by task "main" with cause "deploy": thrown
    - "line\nbreak" waits for a timer (9s left)
      | inside a Cleanup with 59s left
      | cancel requested by task "server" with cause "deploy": thrown
- "late" waits for a timer (9s left)
  | inside a Cleanup with 59s left
  | cancel requested by its Timeout with cause "aio: timed out": thrown
`)
		late.Cancel()
		late.Cancel()
		contains(t, dumpFromTask(t, co, &m), `cancel requested 2 times, first by task "main": held until its Cleanup ends`)
		aio.Wait(co, aio.AllDone, server, late)
		return nil
	}, m.Option())
	contains(t, dump(t, &m), "no loop is running")
}

func TestDumpListsEveryLoopAndBoundsEach(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m aiodebug.Monitor
		option := m.Option()
		small, large := aio.Start(t.Context(), option), aio.Start(t.Context(), option)
		_, _ = aio.Do(t.Context(), large, func(co *aio.Co) (int, error) {
			for range 10_004 {
				co.Go(idle)
			}
			return 0, nil
		})
		synctest.Wait()
		text := dump(t, &m)
		if !strings.HasPrefix(text, "loop 1: 1 task\n") || !strings.Contains(text, "loop 2: 10005 tasks\n") || !strings.HasSuffix(text, "and 5 more\n") {
			t.Errorf("the dump is %.300s…%s", text, text[len(text)-100:])
		}
		if err := errors.Join(small.Stop(), large.Stop()); err != nil {
			t.Error(err)
		}
	})
}

func block(entered chan<- struct{}, release <-chan struct{}) {
	close(entered)
	<-release
}

func TestHandlerAnswersWhileTheLoopIsStuck(t *testing.T) {
	var m aiodebug.Monitor
	server := httptest.NewServer(&m)
	defer server.Close()
	entered, release, ended := make(chan struct{}), make(chan struct{}), make(chan error)
	go func() {
		ended <- aio.Run(t.Context(), func(co *aio.Co) error {
			return co.Group(func(g *aio.Group) error {
				g.Background(idle).Named("<b>idle</b>")
				g.Go(func(*aio.Co) error {
					g.Background(idle)
					//aiovet:ignore this test needs a stuck loop
					block(entered, release)
					return nil
				}).Named("hog")
				return nil
			})
		}, m.Option())
	}()
	<-entered
	response, err := http.Get(server.URL)
	close(release)
	if err := errors.Join(err, <-ended); err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	contains(t, response.Header.Get("Content-Type"), "text/plain")
	contains(t, string(body), "STUCK", `task "hog" has run for`, "aiodebug_test.block\n", "aiodebug_test.idle  ")
	contains(t, withoutFrames(string(body)), `
- "main" is suspended
    - "<b>idle</b>" is suspended
    - "hog" is RUNNING
    - "aiodebug_test.idle" has not started
`)
}

func TestDumpNamesAStuckCallbackAndThenRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m aiodebug.Monitor
		entered, release := make(chan struct{}), make(chan struct{})
		loop := aio.Start(t.Context(), m.Option())
		_, _ = aio.Do(t.Context(), loop, func(co *aio.Co) (int, error) {
			//aiovet:ignore this test needs a stuck loop
			co.After(time.Second, func() { block(entered, release) })
			return 0, nil
		})
		<-entered
		contains(t, dump(t, &m), "a callback has run for 1s", "aiodebug_test.block\n")
		contains(t, dump(t, &m), "a callback has run for 2s")
		close(release)
		contains(t, dump(t, &m), "loop 1: 1 task\n")
		if err := loop.Stop(); err != nil {
			t.Error(err)
		}
	})
}
